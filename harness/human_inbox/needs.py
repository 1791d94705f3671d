"""What waits for the Human's action. Each kind is projected from the module that owns the fact."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import NamedTuple

from msgspec import structs

from harness import cursors
from harness.access import approvals, cards, prefixes
from harness.access.records import Approval, CardKind, Remember
from harness.assignments import directory
from harness.assignments.records import Assignment, ReportState
from harness.attention import inbox, loop_guard
from harness.audiences import registry as audiences
from harness.audiences.records import Audience, Via
from harness.bot_inbox import items
from harness.bot_inbox.records import Repair
from harness.bots import registry as bots
from harness.bots.records import Pause
from harness.errors import Refusal
from harness.groups import membership, requests
from harness.groups.records import RequestKind
from harness.human_inbox import mcp_needs, provider_needs
from harness.human_inbox.records import HumanItem
from harness.ids import BotId, ChannelId, SourceEventId
from harness.memory import publications
from harness.messaging import channels, posting, sources, timeline
from harness.messaging.records import HUMAN, ChannelKind, Links
from harness.messaging.sources import SourceEvent
from harness.orchestration import pauses
from harness.providers import outbox, places
from harness.quoting import clip, visible
from harness.sessions import ownership
from harness.store.transaction import Db, Tx, as_json

EXCERPT_CHARACTERS = 300

_QUESTION = "assignment-question"
_PAUSES = {
    Pause.BUDGET: "has spent today's token budget",
    Pause.MODEL_UNAVAILABLE: "cannot use its model",
    Pause.CONTEXT_FULL: "has filled its model's context",
    Pause.CRASHED: "keeps running into an internal error",
}


class NeedKind(NamedTuple):
    find: Callable[[Db], Iterator[HumanItem]]
    act: Callable[[Tx, HumanItem, str, str | None], object]  # With the action and any text.


def about_event(
    db: Db,
    kind: str,
    key: object,
    bot_id: BotId | None,
    channel_id: ChannelId | None,
    event_id: SourceEventId,
    title: str,
    *actions: str,
) -> HumanItem:
    event = sources.excerpts(db, [event_id], EXCERPT_CHARACTERS)[event_id]
    return about(kind, key, bot_id, _local(db, bot_id, channel_id), event, title, *actions)


def _local(db: Db, bot_id: BotId | None, channel_id: ChannelId | None) -> ChannelId | None:
    """The Human can only read a conversation on another platform, so its items are in the DM."""
    if bot_id and channel_id and places.is_place(channel_id):
        return bots.get(db, bot_id).dm_channel_id
    return channel_id


def about(
    kind: str,
    key: object,
    bot_id: BotId | None,
    channel_id: ChannelId | None,
    event: SourceEvent,
    title: str,
    *actions: str,
) -> HumanItem:
    return HumanItem(
        item_id=f"{kind}:{key}",
        kind=kind,
        bot_id=bot_id,
        channel_id=channel_id,
        title=title,
        excerpt=event.text,
        at=event.created_at,
        actions=actions,
        source_event_id=event.source_event_id,
        message_id=timeline.decode_posted(event.about).message_id if event.channel_id else None,
        via=timeline.via_of(event),
    )


def of_assignment(db: Db, item: HumanItem, assignment: Assignment) -> HumanItem:
    via = audiences.via(db, Audience(assignment.bot_id, assignment.audience_id))
    return structs.replace(item, subject=assignment.purpose, via=via)


def undecided(db: Db, kind: str, ids: Sequence[SourceEventId]) -> list[SourceEventId]:
    """Questions and reports stay open in their own module, so only a decision closes their item."""
    return db.column(
        """SELECT value FROM json_each(?) WHERE NOT EXISTS (
               SELECT 1 FROM human_decisions WHERE item_id = ? || ':' || value)""",
        as_json(ids),
        kind,
    )


def recalled(db: Db, item: HumanItem) -> HumanItem:
    """A handled item, with the start of what it was about."""
    if item.kind == "approval":
        approval = approvals.get(db, int(_key(item)))
        excerpt = clip(visible(prefixes.shown(approval.input)), EXCERPT_CHARACTERS)
        return structs.replace(
            item, excerpt=excerpt, subject=approval.title, via=_asker(db, approval)
        )
    if item.source_event_id is None:
        return item
    event = sources.get(db, item.source_event_id)
    is_card = item.kind in tuple(CardKind)
    text = cards.wording(db, event.source_event_id) if is_card else event.text
    message_id = timeline.decode_posted(event.about).message_id if event.channel_id else None
    heard = item.bot_id and inbox.history(db, item.bot_id, event.source_event_id)
    via = audiences.via(db, heard.audience) if heard else timeline.via_of(event)
    excerpt = clip(text, EXCERPT_CHARACTERS)
    return structs.replace(item, excerpt=excerpt, message_id=message_id, via=via)


def require_text(text: str | None) -> str:
    if not text:
        raise Refusal("invalid-params", "Give the text of your answer.")
    return text


def _paused_loops(db: Db) -> Iterator[HumanItem]:
    for loop in loop_guard.paused(db):
        name = bots.get(db, loop.bot_id).name
        title = f"A chain of bot messages reached its limit, so {name} was not woken again."
        where = (loop.bot_id, loop.channel_id, loop.source_event_id)
        yield about_event(db, "loop-paused", loop.root_id, *where, title, "continue", "dismiss")


def _settle_loop(tx: Tx, item: HumanItem, action: str, _: str | None) -> None:
    settle = loop_guard.carry_on if action == "continue" else loop_guard.let_rest
    settle(tx, SourceEventId(int(_key(item))))


def _repairs(db: Db) -> Iterator[HumanItem]:
    for each in inbox.needing_repair(db):
        name = bots.get(db, each.bot_id).name
        title = f"A restart cut {name} off in the middle of an action. Check whether it happened."
        key, where = f"{each.bot_id}:{each.source_event_id}", (each.bot_id, each.channel_id)
        item = about_event(db, "needs-repair", key, *where, each.source_event_id, title, *Repair)
        yield structs.replace(item, via=audiences.via(db, each.audience))


def _repair(tx: Tx, item: HumanItem, action: str, _: str | None) -> None:
    assert item.bot_id and item.source_event_id
    items.repair(tx, item.bot_id, item.source_event_id, Repair(action))


def _join_requests(db: Db) -> Iterator[HumanItem]:
    for request in requests.pending(db):
        if request.kind is RequestKind.JOIN:
            group = membership.joined(db, HUMAN, request.channel_id)
            yield HumanItem(
                item_id=f"join-request:{request.request_id}",
                kind="join-request",
                bot_id=request.bot_id,
                channel_id=request.channel_id,
                title=f"{bots.get(db, request.bot_id).name} asks to join {group.name}.",
                at=request.created_at,
                actions=("accept", "decline"),
            )


def _decide_join(tx: Tx, item: HumanItem, action: str, _: str | None) -> None:
    requests.decide_join(tx, membership.THE_HUMAN, _key(item), action == "accept")


def asking(db: Db, bot_id: BotId | None = None) -> Iterator[tuple[Assignment, SourceEventId]]:
    """The Assignments that wait for the Human, each with its question."""
    asks = undecided(db, _QUESTION, directory.open_asks(db, bot_id))
    for assignment in directory.asking(db, asks):
        report, ask = assignment.latest_report, assignment.open_ask
        if ask and report and report.state in (ReportState.BLOCKED, ReportState.WAITING_HUMAN):
            yield assignment, ask


def _questions(db: Db) -> Iterator[HumanItem]:
    for assignment, ask in asking(db):
        name = bots.get(db, assignment.bot_id).name
        title = f"{name}'s Assignment “{assignment.purpose}” is waiting for an answer."
        channel_id = _local(db, assignment.bot_id, assignment.channel_id)
        where = (assignment.bot_id, channel_id, sources.get(db, ask))
        item = about(_QUESTION, ask, *where, title, "answer", "dismiss")
        yield of_assignment(db, item, assignment)


def _answer(tx: Tx, item: HumanItem, action: str, text: str | None) -> None:
    """The answer goes to the bot, which alone directs its Assignments."""
    assert item.bot_id
    tx.publish(directory.AsksChanged(item.bot_id))
    if action == "answer":
        links = Links(answer_to=item.source_event_id)
        posting.answer(tx, item.bot_id, require_text(text), links, item.source_event_id)


def _paused_bots(db: Db) -> Iterator[HumanItem]:
    for bot in bots.paused(db):
        if bot.paused in _PAUSES:
            yield HumanItem(
                item_id=f"bot-paused:{bot.bot_id}",
                kind="bot-paused",
                bot_id=bot.bot_id,
                channel_id=bot.dm_channel_id,
                title=f"{bot.name} {_PAUSES[bot.paused]}, and is paused. Its DM says what to do.",
                at=bots.paused_at(db, bot.bot_id),
                actions=() if bot.paused is Pause.BUDGET else ("resume",),
            )


def _resume(tx: Tx, item: HumanItem, _action: str, _: str | None) -> None:
    pauses.resume(tx, bots.get(tx, _key(item)))


def _approvals(db: Db) -> Iterator[HumanItem]:
    for approval in approvals.pending(db):
        bot, work = bots.get(db, approval.bot_id), directory.find(db, approval.root_id)
        yield HumanItem(
            item_id=approvals.item_id(approval),
            kind="approval",
            bot_id=bot.bot_id,
            channel_id=bot.dm_channel_id,
            title=f"{bot.name} wants to {approval.title}.",
            # Whole: nobody should approve what they cannot see.
            excerpt=visible(prefixes.shown(approval.input)),
            subject=approval.title,
            at=approval.asked_at,
            actions=("allow", "deny", *(f"allow-{each}" for each in Remember)),
            via=_asker(db, approval),
            group_id=_group(db, work.channel_id if work else approval.asked_in),
        )


def _group(db: Db, channel_id: ChannelId | None) -> ChannelId | None:
    channel = channels.find(db, HUMAN, channel_id) if channel_id else None
    return channel_id if channel and channel.kind is ChannelKind.GROUP else None


def _asker(db: Db, approval: Approval) -> Via | None:
    if not ownership.exists(db, approval.session_id):
        return None
    return audiences.via(db, ownership.get(db, approval.session_id).audience)


def _decide_approval(tx: Tx, item: HumanItem, action: str, _: str | None) -> None:
    verb, _, remember = action.partition("-")
    approvals.decide(tx, int(_key(item)), verb == "allow", Remember(remember) if remember else None)


def _cards(kind: CardKind, what: str, *actions: str) -> Callable[[Db], Iterator[HumanItem]]:
    """A folder is given with `workspace.grant`, which has to look at the disk first."""

    def find(db: Db) -> Iterator[HumanItem]:
        for card in cards.open_cards(db):
            if card.kind is kind:
                bot = bots.get(db, card.bot_id)
                where = (bot.bot_id, bot.dm_channel_id, card.card_id)
                item = about_event(db, kind, card.card_id, *where, f"{bot.name} {what}.", *actions)
                asked = cards.wording(db, card.card_id)
                yield structs.replace(
                    item,
                    excerpt=asked,
                    options=card.options,
                    path=card.path,
                    group_id=_group(db, cards.asked_in(db, card.card_id)),
                )

    return find


def _answer_card(tx: Tx, item: HumanItem, action: str, text: str | None) -> None:
    card = cards.get(tx, int(_key(item)))
    if action == "dismiss":
        cards.close(tx, card)
    else:
        cards.answer(tx, card, require_text(text) if action == "answer" else text or "Not granted.")


def _unpublished(db: Db) -> Iterator[HumanItem]:
    """`memory.publish` says yes, since that has to look at the disk. Each change is a new item."""
    for bot_id, group in groupby(publications.awaiting(db), lambda each: each.bot_id):
        bot, held = bots.get(db, bot_id), list(group)
        yield HumanItem(
            item_id=f"{publications.KIND}:{cursors.digest(held)}",
            kind=publications.KIND,
            bot_id=bot_id,
            channel_id=bot.dm_channel_id,
            title=f"{bot.name} changed files for its guests and members after outside text.",
            excerpt=clip(", ".join(each.path for each in held), EXCERPT_CHARACTERS),
            at=min(each.held_at for each in held),
            actions=("dismiss",),
        )


def _keep_unpublished(tx: Tx, item: HumanItem, _action: str, _: str | None) -> None:
    assert item.bot_id
    publications.dismiss(tx, item.bot_id)


def _key(item: HumanItem) -> str:
    return item.item_id.partition(":")[2]


NEEDS: dict[str, NeedKind] = {
    "approval": NeedKind(_approvals, _decide_approval),
    "question": NeedKind(
        _cards(CardKind.QUESTION, "has a question", "answer", "dismiss"), _answer_card
    ),
    "grant-request": NeedKind(
        _cards(CardKind.GRANT_REQUEST, "asks for a folder", "decline"), _answer_card
    ),
    "search-request": NeedKind(
        _cards(CardKind.SEARCH_REQUEST, "asks for web search", "decline"), _answer_card
    ),
    "secret-request": NeedKind(
        _cards(CardKind.SECRET_REQUEST, "asks for a secret", "decline"), _answer_card
    ),
    publications.KIND: NeedKind(_unpublished, _keep_unpublished),
    "loop-paused": NeedKind(_paused_loops, _settle_loop),
    "needs-repair": NeedKind(_repairs, _repair),
    "join-request": NeedKind(_join_requests, _decide_join),
    _QUESTION: NeedKind(_questions, _answer),
    "bot-paused": NeedKind(_paused_bots, _resume),
    mcp_needs.KIND: NeedKind(mcp_needs.sign_ins, mcp_needs.dismiss),
    "conversation-request": NeedKind(provider_needs.requests, provider_needs.decide_request),
    "account-stopped": NeedKind(provider_needs.problems, provider_needs.retry_account),
    **{
        kind: NeedKind(partial(provider_needs.sends, state), provider_needs.settle_send)
        for state, kind in outbox.ITEM_KINDS.items()
    },
}
