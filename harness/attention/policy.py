"""Wake Policy and Delivery Policy.

Both are pure, and both run outside the Orchestrator, which cannot decide whether to wake while it
sleeps. Wake Policy runs once, as an Admission is made, and its verdict is frozen there. Delivery
Policy turns a verdict into a boundary, given what the Orchestrator is doing at that moment.
"""

from collections.abc import Iterable
from enum import Enum, auto

from harness.attention.records import Delivery, Lane, Mode, Rule, SourceClass, Trigger, Wake

_ADDRESSED = Rule(mode=Mode.ALL, delivery=Delivery.STEER)
_ALWAYS = Rule(mode=Mode.ALL)
_IF_NEWS = Rule(mode=Mode.CONDITIONAL)

DEFAULTS = {
    SourceClass.HUMAN_DM: _ADDRESSED,
    SourceClass.BOT_DM: _ADDRESSED,
    SourceClass.GROUP_MENTION: _ADDRESSED,
    SourceClass.GROUP_ORDINARY: Rule(mode=Mode.DIGEST),
    SourceClass.EXTERNAL_DM: _ADDRESSED,
    SourceClass.EXTERNAL_MENTION: _ADDRESSED,
    SourceClass.EXTERNAL_ALERT: _ALWAYS,
    SourceClass.GROUP_INVITE: _IF_NEWS,
    SourceClass.GROUP_JOIN_REQUEST: _ALWAYS,
    SourceClass.GROUP_JOIN_DECISION: _ALWAYS,
    SourceClass.GROUP_MEMBERSHIP: _IF_NEWS,
    SourceClass.ASSIGNMENT_REPORT: _IF_NEWS,
    SourceClass.ASSIGNMENT_LIFECYCLE: _IF_NEWS,
    SourceClass.ASSIGNMENT_CAPACITY: _ALWAYS,
    SourceClass.TOOL_OUTCOME: _IF_NEWS,
    SourceClass.MEMORY_CHANGE: _IF_NEWS,
    SourceClass.SCHEDULE: _ALWAYS,
    SourceClass.DEFERRAL: _ALWAYS,
}

# The modes that an edit may choose. No other source class could be put off safely.
CHOICES = {
    SourceClass.HUMAN_DM: (Mode.ALL,),
    SourceClass.BOT_DM: (Mode.ALL,),
    SourceClass.GROUP_MENTION: (Mode.ALL,),
    SourceClass.GROUP_ORDINARY: (Mode.ALL, Mode.DIGEST, Mode.MENTIONS, Mode.SILENT),
    SourceClass.EXTERNAL_DM: (Mode.ALL,),
    SourceClass.EXTERNAL_MENTION: (Mode.ALL,),
    SourceClass.ASSIGNMENT_REPORT: (Mode.CONDITIONAL, Mode.ALL),
}

_WAKES = {
    Mode.ALL: Wake.NOW,
    Mode.DIGEST: Wake.DIGEST,
    Mode.CONDITIONAL: Wake.RIDE,
    Mode.MENTIONS: Wake.CONTEXT,
    Mode.SILENT: Wake.SILENT,
}
_STRENGTH = {wake: -rank for rank, wake in enumerate(Wake)}
_QUIET_LANES = {
    Wake.DIGEST: Lane.DIGEST,
    Wake.RIDE: Lane.RIDE,
    Wake.CONTEXT: Lane.CONTEXT,
    Wake.SILENT: Lane.SILENT,
}


class Boundary(Enum):
    NEW_TURN = auto()
    NEXT_STEP = auto()
    NEXT_TURN = auto()


def wake(rule: Rule, matched: Iterable[Trigger], *, news: bool) -> tuple[Wake, Delivery]:
    """The strongest of what the rule and the matching Inbox Triggers ask for."""
    own = Wake.NOW if news and rule.mode is Mode.CONDITIONAL else _WAKES[rule.mode]
    asks = [(own, rule.delivery), *((_WAKES[each.mode], each.delivery) for each in matched)]
    return max(asks, key=lambda ask: (_STRENGTH[ask[0]], ask[1] is Delivery.STEER))


def lane(wake: Wake, delivery: Delivery, source_class: SourceClass) -> Lane:
    if wake is not Wake.NOW:
        return _QUIET_LANES[wake]
    if delivery is Delivery.STEER:
        return Lane.STEER
    return Lane.READY if source_class is SourceClass.GROUP_ORDINARY else Lane.DIRECT


def boundary(delivery: Delivery, *, busy: bool) -> Boundary:
    """No ordinary input cancels a model call or a tool that is under way."""
    if not busy:
        return Boundary.NEW_TURN
    return Boundary.NEXT_STEP if delivery is Delivery.STEER else Boundary.NEXT_TURN
