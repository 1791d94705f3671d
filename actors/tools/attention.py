"""How a bot directs its own attention."""

from typing import Annotated

from msgspec import Struct

from actors.tools.call import Call, EndsTurn, EndTurn, ending_if
from actors.tools.tool import Tool
from actors.tools.toolsets import Toolset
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
from harness.attention.rules import Scope
from harness.groups import membership
from harness.messaging import channels
from harness.orchestration import decisions
from harness.settings import values as settings
from harness.signatures import about
from harness.store.transaction import Tx

_Items = Annotated[
    tuple[str | int, ...], about("Each message_id or id. By default, what caused this turn.")
]
_Delivery = Annotated[
    Delivery | None, about("steer joins a turn under way; turn waits for its end.")
]


class _Decided(Struct):
    items: int


def group_attention_get(tx: Tx, call: Call, *, channel_id: str) -> Rule:
    """See how a group's ordinary messages reach you."""
    return rules.effective(tx, call.session.bot_id, _group(tx, call, channel_id))


def group_attention_set(
    tx: Tx,
    call: Call,
    *,
    channel_id: str,
    mode: Mode,
    count: DigestCount | None = None,
    seconds: DigestSeconds | None = None,
    delivery: _Delivery = None,
) -> Rule:
    """Choose how a group's ordinary messages reach you from now on. all: each wakes you. digest:
    after count messages or seconds. mentions: only as context for a mention. silent: only if you
    read the group. A mention always wakes you."""
    scope = _group(tx, call, channel_id)
    return rules.edit(tx, call.session.bot_id, scope, Editor.BOT, mode, count, seconds, delivery)


def source_attention_get(tx: Tx, call: Call) -> dict[SourceClass, Rule]:
    """See your rule for each source class that has a choice."""
    return {each: rules.effective(tx, call.session.bot_id, Scope(each)) for each in policy.CHOICES}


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
    """Change a source class's rule. assignment-report: conditional, or all to be woken by progress
    too. group-ordinary: as for one group. DMs and mentions: only the delivery."""
    scope = Scope(source_class)
    return rules.edit(tx, call.session.bot_id, scope, Editor.BOT, mode, count, seconds, delivery)


def source_attention_reset(
    tx: Tx, call: Call, *, source_class: SourceClass = SourceClass.ASSIGNMENT_REPORT
) -> Rule:
    """Go back to a source class's default rule. Rules for single groups stay."""
    return rules.reset(tx, call.session.bot_id, Scope(source_class), Editor.BOT)


def inbox_ignore(
    tx: Tx, call: Call, *, items: _Items = (), end_turn: EndsTurn = False
) -> _Decided | EndTurn:
    """Mark Inbox items that you have read as ignored on purpose."""
    count = decisions.ignore(tx, call.session.bot_id, list(map(str, items)))
    return ending_if(end_turn, _Decided(count))


def inbox_defer(
    tx: Tx,
    call: Call,
    *,
    until: Annotated[str, about("An ISO time.")],
    items: _Items = (),
    end_turn: EndsTurn = False,
) -> _Decided | EndTurn:
    """Put Inbox items off. A reminder of each will wake you."""
    due_at = times.parse(until, settings.zone(tx))
    count = decisions.defer(tx, call.session.bot_id, list(map(str, items)), due_at)
    return ending_if(end_turn, _Decided(count))


def _group(tx: Tx, call: Call, name: str) -> Scope:
    group = membership.joined(tx, channels.as_author(call.session.bot_id), name)
    return rules.of_group(group.channel_id)


_CHANGING = (group_attention_set, source_attention_set, source_attention_reset)

TOOLS = [
    Tool(function, toolset=Toolset.ATTENTION, privileged=function in _CHANGING)
    for function in (
        group_attention_get,
        source_attention_get,
        *_CHANGING,
        inbox_ignore,
        inbox_defer,
    )
]
