"""How a bot directs its own attention."""

from typing import Annotated, Literal

from msgspec import Struct

from actors.agent.call import Call, EndsTurn, EndTurn, ending_if
from actors.toolbox.tool import Tool
from actors.toolbox.toolsets import Toolset
from harness import times
from harness.attention import policy, rules
from harness.attention.records import (
    Delivery,
    DigestCount,
    DigestSeconds,
    Editor,
    Mode,
    Rule,
    SourceClass,
)
from harness.attention.rules import RuleScope
from harness.audiences.records import Access
from harness.groups import membership
from harness.messaging import channels
from harness.orchestration import decisions
from harness.sessions.events import Gives
from harness.settings import values as settings
from harness.signatures import about
from harness.store.transaction import Tx

GroupMode = Literal["all", "digest", "mentions", "silent"]
_Items = Annotated[
    tuple[str | int, ...], about("The message_id or id of each. By default, what woke you.")
]
_Delivery = Annotated[
    Delivery | None, about("If you are busy: steer shows it at once, turn when you have finished.")
]


class _Decided(Struct):
    items: int


def group_attention_get(tx: Tx, call: Call, *, channel_id: str) -> Rule:
    """See when a group's messages wake you, if they do not mention you."""
    return rules.effective(tx, call.session.bot_id, _group(tx, call, channel_id))


def group_attention_set(
    tx: Tx,
    call: Call,
    *,
    channel_id: str,
    mode: GroupMode,
    count: DigestCount | None = None,
    seconds: DigestSeconds | None = None,
    delivery: _Delivery = None,
) -> Rule:
    """Choose when a group's messages wake you. all: each one. digest: after `count` messages or
    `seconds`. mentions: never, but you see them with the next mention. silent: never, and you see
    them only with channel_read. A mention always wakes you."""
    scope = _group(tx, call, channel_id)
    return rules.edit(
        tx, call.session.bot_id, scope, Editor.BOT, Mode(mode), count, seconds, delivery
    )


def source_attention_get(tx: Tx, call: Call) -> dict[SourceClass, Rule]:
    """See when each kind of message (source_class) wakes you."""
    return {
        each: rules.effective(tx, call.session.bot_id, RuleScope(each)) for each in policy.CHOICES
    }


def source_attention_set(
    tx: Tx,
    call: Call,
    *,
    source_class: SourceClass = SourceClass.ASSIGNMENT_REPORT,
    mode: Mode | None = None,
    count: DigestCount | None = None,
    seconds: DigestSeconds | None = None,
    delivery: _Delivery = None,
) -> Rule:
    """Change when a kind of message wakes you. assignment-report: mode conditional for results and
    questions, all for progress too. group-ordinary: the default of your groups, with the modes of
    group_attention_set. DMs and mentions: only delivery. No other kind can be changed."""
    scope = RuleScope(source_class)
    return rules.edit(tx, call.session.bot_id, scope, Editor.BOT, mode, count, seconds, delivery)


def source_attention_reset(
    tx: Tx, call: Call, *, source_class: SourceClass = SourceClass.ASSIGNMENT_REPORT
) -> Rule:
    """Undo source_attention_set. Rules for single groups stay."""
    return rules.reset(tx, call.session.bot_id, RuleScope(source_class), Editor.BOT)


def inbox_ignore(
    tx: Tx, call: Call, *, items: _Items = (), end_turn: EndsTurn = False
) -> _Decided | EndTurn:
    """Record that you choose not to act on messages of this turn."""
    count = decisions.ignore(tx, call.audience, list(map(str, items)))
    return ending_if(end_turn, _Decided(count))


def inbox_defer(
    tx: Tx,
    call: Call,
    *,
    until: Annotated[str, about("Local time, as 18:00 or 2030-01-31T09:00.")],
    items: _Items = (),
    end_turn: EndsTurn = False,
) -> _Decided | EndTurn:
    """Put off messages of this turn. A reminder of each will wake you at that time."""
    due_at = times.upcoming(until, settings.zone(tx), tx.now)
    count = decisions.defer(tx, call.audience, list(map(str, items)), due_at)
    return ending_if(end_turn, _Decided(count))


def _group(tx: Tx, call: Call, name: str) -> RuleScope:
    group = membership.joined(tx, channels.as_author(call.session.bot_id), name)
    return rules.of_group(group.channel_id)


_RULES = (
    group_attention_get, source_attention_get, group_attention_set, source_attention_set,
    source_attention_reset,
)  # fmt: skip

TOOLS = [
    tool.in_toolset(Toolset.ATTENTION)
    for tool in (
        *(Tool(function) for function in _RULES),
        *(
            Tool(function, gives=Gives.PROMISE, open_to=Access.GUEST)
            for function in (inbox_ignore, inbox_defer)
        ),
    )
]
