from enum import StrEnum

from msgspec import Struct

from harness.ids import BotId, ChannelId, SessionId, SourceEventId


class SourceClass(StrEnum):
    HUMAN_DM = "human-dm"
    ASSIGNMENT_REPORT = "assignment-report"
    ASSIGNMENT_LIFECYCLE = "assignment-lifecycle"
    ASSIGNMENT_CAPACITY = "assignment-capacity"


class Wake(StrEnum):
    NOW = "wake-now"
    NONE = "no-auto-wake"  # It rides along with the next harvest.


class Delivery(StrEnum):
    STEER = "steer"
    TURN = "turn"


class AdmissionState(StrEnum):
    PENDING = "pending"
    OBSERVED = "observed"
    HANDLED = "handled"
    RETRYABLE = "retryable"
    NEEDS_REPAIR = "needs-repair"
    IGNORED = "ignored"


class Admission(Struct, frozen=True):
    """One bot's relation to one Source Event. It holds no content."""

    bot_id: BotId
    source_event_id: SourceEventId
    source_class: SourceClass
    channel_id: ChannelId  # Where an answer belongs.
    root_id: SourceEventId  # The first Source Event in its chain of causes.
    subject: str | None  # What it is about, where several Admissions can share that.
    wake: Wake
    delivery: Delivery
    state: AdmissionState
    waking: bool  # Whether it starts a turn by itself now.
    session_id: SessionId | None  # The Session and turn that observed it last,
    turn: int | None
    turn_root_id: SourceEventId | None  # and the root that this turn handed on.
