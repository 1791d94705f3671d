"""Wake Policy and Delivery Policy.

Both are pure, and both run outside the Orchestrator, which cannot decide whether to wake while it
sleeps. Wake Policy runs once, as an Admission is made, and its verdict is frozen there. Delivery
Policy turns that verdict into a boundary, given what the Orchestrator is doing at that moment.
"""

from enum import Enum, auto

from msgspec import Struct

from harness.attention.records import Delivery, SourceClass, Wake


class Rule(Struct, frozen=True):
    delivery: Delivery
    conditional: bool = False  # Only what its producer marks as news wakes the bot.


RULES = {
    SourceClass.HUMAN_DM: Rule(Delivery.STEER),
    SourceClass.ASSIGNMENT_REPORT: Rule(Delivery.TURN, conditional=True),
    SourceClass.ASSIGNMENT_LIFECYCLE: Rule(Delivery.TURN, conditional=True),
    SourceClass.ASSIGNMENT_CAPACITY: Rule(Delivery.TURN),
}


class Boundary(Enum):
    NEVER = auto()  # It waits for a harvest that something else starts.
    NEW_TURN = auto()
    NEXT_STEP = auto()
    NEXT_TURN = auto()


def wake(rule: Rule, *, news: bool) -> Wake:
    return Wake.NOW if news or not rule.conditional else Wake.NONE


def boundary(wake: Wake, delivery: Delivery, *, busy: bool) -> Boundary:
    """No ordinary input cancels a model call or a tool that is under way."""
    if wake is Wake.NONE:
        return Boundary.NEVER
    if not busy:
        return Boundary.NEW_TURN
    return Boundary.NEXT_STEP if delivery is Delivery.STEER else Boundary.NEXT_TURN
