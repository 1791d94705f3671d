from typing import Annotated

from gateway.protocol import AttentionAudit, AttentionPolicy, Done, GroupRule, MemberRules
from gateway.rpc.peer import Peer
from gateway.rpc.registry import BotRef, ChannelRef, Limit, Methods
from harness.attention import rules, triggers
from harness.attention.records import (
    Delivery,
    DigestCount,
    DigestSeconds,
    Editor,
    Mode,
    Rule,
    SourceClass,
    Trigger,
)
from harness.attention.rules import RuleScope
from harness.bot_inbox import reprocessing, why
from harness.bot_inbox.records import Reprocessing, Why
from harness.bots import registry as bots
from harness.bots.records import Bot
from harness.errors import Refusal
from harness.groups import membership
from harness.ids import ChannelId
from harness.messaging import channels
from harness.messaging.records import HUMAN, ChannelKind
from harness.providers import places
from harness.signatures import Natural, about
from harness.store.transaction import Db, Tx

methods = Methods()

_Group = Annotated[str | None, about("A group that the bot is in, for its ordinary messages.")]
_Class = Annotated[SourceClass | None, about("In place of a group.")]


@methods.add("attention.get")
def attention_get(db: Db, *, bot_id: BotRef) -> AttentionPolicy:
    """The rule in effect for each source class and each of a bot's groups, and its triggers."""
    bot = bots.get(db, bot_id).bot_id
    return AttentionPolicy(
        sources={each: rules.effective(db, bot, RuleScope(each)) for each in SourceClass},
        groups=[
            GroupRule(
                each.channel_id,
                each.name,
                rules.effective(db, bot, rules.of_group(each.channel_id)),
            )
            for each in channels.joined(db, channels.as_author(bot), ChannelKind.GROUP)
        ],
        triggers=triggers.every(db, bot),
    )


@methods.add("attention.members")
def attention_members(db: Db, *, channel_id: ChannelRef) -> MemberRules:
    """The rule in effect for a group's ordinary messages, for each bot in it."""
    group = membership.joined(db, HUMAN, channel_id).channel_id
    scope = rules.of_group(group)
    return MemberRules({b: rules.effective(db, b, scope) for b in channels.bots_in(db, group)})


@methods.add("attention.set")
def attention_set(
    tx: Tx,
    *,
    bot_id: BotRef,
    channel_id: _Group = None,
    source_class: _Class = None,
    mode: Mode | None = None,
    count: DigestCount | None = None,
    seconds: DigestSeconds | None = None,
    delivery: Delivery | None = None,
) -> Rule:
    """Set a rule for what arrives from now on. What is left out keeps its value.

    The bot cannot change a rule that you set until you reset it.
    """
    bot = bots.get(tx, bot_id)
    scope = _scope(tx, bot, channel_id, source_class)
    return rules.edit(tx, bot.bot_id, scope, Editor.HUMAN, mode, count, seconds, delivery)


@methods.add("attention.reset")
def attention_reset(
    tx: Tx, *, bot_id: BotRef, channel_id: _Group = None, source_class: _Class = None
) -> Rule:
    """Drop a rule, so that the next wider one applies and the bot may choose again."""
    bot = bots.get(tx, bot_id)
    return rules.reset(tx, bot.bot_id, _scope(tx, bot, channel_id, source_class), Editor.HUMAN)


@methods.add("attention.audit")
def attention_audit(db: Db, *, bot_id: BotRef, limit: Limit = 50) -> AttentionAudit:
    """Who changed a bot's rules and when, newest first."""
    return AttentionAudit(rules.audit(db, bots.get(db, bot_id).bot_id, limit))


@methods.add("attention.reprocess")
async def attention_reprocess(
    peer: Peer,
    *,
    bot_id: BotRef,
    channel_id: ChannelRef,
    trigger: Annotated[str | None, about("Only what this trigger matches.")] = None,
    after_revision: Annotated[Natural | None, about("By default, the newest.")] = None,
    wake: Annotated[bool, about("Otherwise they come along with its next turn.")] = False,
    preview_id: Annotated[str | None, about("From a call with the same params.")] = None,
) -> Reprocessing:
    """Give a bot the messages that it has never seen, out of 1,000 in one of its groups.

    Without `preview_id` this only previews.
    """

    def request(db: Db) -> reprocessing.ReprocessRequest:
        bot = bots.get(db, bot_id)
        chosen = triggers.get(db, bot.bot_id, trigger) if trigger else None
        group = _group_of(db, bot, channel_id)
        return reprocessing.ReprocessRequest(bot.bot_id, group, after_revision, chosen, wake)

    database = peer.runtime.database
    plan = await database.query(lambda db: reprocessing.plan(db, request(db)))
    if preview_id is None:
        return plan.summary
    return await database.write(lambda tx: reprocessing.apply(tx, request(tx), plan, preview_id))


@methods.add("trigger.set")
def trigger_set(
    tx: Tx,
    *,
    bot_id: BotRef,
    name: str,
    source_class: SourceClass | None = None,
    channel_id: ChannelRef | None = None,
    author_id: Annotated[str | None, about("A bot's id or name, or `local` for you.")] = None,
    keywords: Annotated[tuple[str, ...], about("Whole words or phrases; one is enough.")] = (),
    mode: Mode = Mode.ALL,
    delivery: Delivery = Delivery.TURN,
) -> Trigger:
    """Add an Inbox Trigger, or replace the one of that name. It affects later arrivals only."""
    trigger = Trigger(
        name=name,
        source_class=source_class,
        channel_id=channels.get(tx, HUMAN, channel_id).channel_id if channel_id else None,
        author_id=author_id
        if author_id in (None, HUMAN.id)
        else bots.get(tx, author_id or "").bot_id,
        keywords=keywords,
        mode=mode,
        delivery=delivery,
    )
    return triggers.put(tx, bots.get(tx, bot_id).bot_id, trigger)


@methods.add("trigger.remove")
def trigger_remove(tx: Tx, *, bot_id: BotRef, name: str) -> Done:
    """Remove an Inbox Trigger."""
    triggers.remove(tx, bots.get(tx, bot_id).bot_id, name)
    return Done()


def _scope(db: Db, bot: Bot, group: str | None, source_class: SourceClass | None) -> RuleScope:
    if group is not None and source_class is None:
        return rules.of_group(_group_of(db, bot, group))
    if group is None and source_class is not None:
        return RuleScope(source_class)
    raise Refusal("invalid-params", "Give either a group or a source class.")


def _group_of(db: Db, bot: Bot, name: str) -> ChannelId:
    if places.is_place(name):
        return places.get(db, name).place_id
    group = membership.joined(db, HUMAN, name)
    membership.require_member(db, group, bot)
    return group.channel_id


@methods.add("message.why")
def message_why(
    db: Db,
    *,
    message_id: str,
    channel_id: Annotated[ChannelRef | None, about("Needed only if the id is in several.")] = None,
) -> Why:
    """For each bot: whether and by which rule it got a message, and what came of it."""
    channel = channels.get(db, HUMAN, channel_id).channel_id if channel_id else None
    return why.explain(db, message_id, channel)
