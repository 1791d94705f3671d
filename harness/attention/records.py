from enum import StrEnum
from typing import Annotated

from msgspec import Meta, Struct

from harness.audiences.records import HOME, Audience
from harness.ids import AudienceId, BotId, ChannelId, SessionId, SourceEventId

DigestCount = Annotated[int, Meta(ge=1, le=100)]
DigestSeconds = Annotated[float, Meta(gt=0, le=3600)]


class SourceClass(StrEnum):
    HUMAN_DM = "human-dm"
    BOT_DM = "bot-dm"
    GROUP_MENTION = "group-mention"
    GROUP_ORDINARY = "group-ordinary"
    EXTERNAL_DM = "external-dm"
    EXTERNAL_MENTION = "external-mention"
    EXTERNAL_ALERT = "external-alert"
    GROUP_INVITE = "group-invite"
    GROUP_JOIN_REQUEST = "group-join-request"
    GROUP_JOIN_DECISION = "group-join-decision"
    GROUP_MEMBERSHIP = "group-membership"
    ASSIGNMENT_REPORT = "assignment-report"
    ASSIGNMENT_LIFECYCLE = "assignment-lifecycle"
    ASSIGNMENT_CAPACITY = "assignment-capacity"
    TOOL_OUTCOME = "tool-outcome"
    MEMORY_CHANGE = "memory-change"
    SCHEDULE = "schedule"
    DEFERRAL = "deferral"


MESSAGES = (
    SourceClass.HUMAN_DM,
    SourceClass.BOT_DM,
    SourceClass.GROUP_MENTION,
    SourceClass.GROUP_ORDINARY,
)


class Mode(StrEnum):
    ALL = "all"
    DIGEST = "digest"
    MENTIONS = "mentions"
    SILENT = "silent"
    CONDITIONAL = "conditional"  # For sources that mark their own news.


class Wake(StrEnum):
    """A verdict of Wake Policy. The strongest comes first."""

    NOW = "wake-now"
    DIGEST = "digest"
    RIDE = "next-harvest"  # With whatever harvest comes next.
    CONTEXT = "context-only"  # Only with something else from its Channel.
    SILENT = "silent"  # Only if the bot reads the Channel.


class Delivery(StrEnum):
    STEER = "steer"
    TURN = "turn"


class Lane(StrEnum):
    """Where an Admission waits now. The first three start a turn."""

    STEER = "steer"
    DIRECT = "direct"
    READY = "ready"
    RIDE = "ride"
    DIGEST = "digest"
    HELD = "held"  # By the loop guard.
    CONTEXT = "context"
    SILENT = "silent"


WAKING = (Lane.STEER, Lane.DIRECT, Lane.READY)


class Origin(StrEnum):
    """Whose doing a Source Event is, as far as loops go."""

    HUMAN = "human"
    PERSON = "person"  # Somebody on another platform, or a webhook.
    CLOCK = "clock"
    BOT = "bot"  # Another bot's.
    OWN = "own"  # The outcome of the recipient's own work.


class Editor(StrEnum):
    HUMAN = "human"
    BOT = "bot"


class AdmissionState(StrEnum):
    PENDING = "pending"
    OBSERVED = "observed"
    HANDLED = "handled"
    DEFERRED = "deferred"
    RETRYABLE = "retryable"
    NEEDS_REPAIR = "needs-repair"
    IGNORED = "ignored"


class Rule(Struct, frozen=True, kw_only=True):
    """The policy in effect for a source class, or for one group's ordinary messages."""

    mode: Mode
    count: int = 5
    seconds: float = 30
    delivery: Delivery = Delivery.TURN
    scope: str = "default"  # Or the source class or Channel id that it was set for.
    revision: int = 0
    editor: Editor | None = None
    edited_at: float | None = None


class RuleEdit(Struct, frozen=True):
    scope: str
    revision: int
    mode: Mode | None  # Null where the scope was reset.
    count: int | None
    seconds: float | None
    delivery: Delivery | None
    editor: Editor
    edited_at: float


class Trigger(Struct, frozen=True, kw_only=True):
    """Strengthens the wake of what meets all of its conditions. It never weakens one."""

    name: str
    revision: int = 0
    source_class: SourceClass | None = None
    channel_id: ChannelId | None = None
    author_id: str | None = None
    keywords: tuple[str, ...] = ()  # Any one of them is enough.
    mode: Mode = Mode.ALL
    delivery: Delivery = Delivery.TURN


class Grounds(Struct, frozen=True, omit_defaults=True):
    """Why an Admission got its wake, frozen when it was made."""

    mode: Mode
    scope: str = "default"
    revision: int = 0
    count: int | None = None
    seconds: float | None = None
    triggers: tuple[tuple[str, int], ...] = ()  # The name and revision of each that matched.
    held_by: str | None = None  # The setting whose limit it was past.
    reprocessed_at: float | None = None


class Cause(Struct, frozen=True):
    """What work goes back to."""

    channel_id: ChannelId  # Where its outcome is awaited.
    root_id: SourceEventId  # The first Source Event of its chain.
    hop: int = 0  # How many bot messages the chain has.
    audience_id: AudienceId = HOME  # Who hears of it.


class Admission(Struct, frozen=True):
    """One bot's relation to one Source Event. It holds no content."""

    bot_id: BotId
    audience_id: AudienceId
    source_event_id: SourceEventId
    source_class: SourceClass
    origin: Origin
    channel_id: ChannelId
    root_id: SourceEventId
    hop: int
    size: int  # The characters of its text.
    subject: str | None  # What it is about, where several Admissions can share that.
    state: AdmissionState
    lane: Lane | None
    ready_at: float | None  # When it first asked for a turn; null if it only ever rode along.

    @property
    def cause(self) -> Cause:
        return Cause(self.channel_id, self.root_id, self.hop, self.audience_id)

    @property
    def audience(self) -> Audience:
        return Audience(self.bot_id, self.audience_id)


class AdmissionHistory(Admission, frozen=True):
    wake: Wake
    grounds: Grounds
    session_id: SessionId | None  # The Session and turn that observed it last,
    turn: int | None
    turn_root_id: SourceEventId | None  # and the root that this turn handed on.
    observed_at: float | None
    settled_at: float | None
    deferred_until: float | None
