from enum import StrEnum

from msgspec import Struct

from harness.audiences.records import HOME, Audience
from harness.ids import AudienceId, BotId, ChannelId, SessionId, SourceEventId
from harness.sessions.events import Outcome


class Activity(StrEnum):
    """What the Host knows about execution, as opposed to what the Assignment reports."""

    RUNNING = "running"
    IDLE = "idle"
    STOPPING = "stopping"
    STOPPED = "stopped"


class ReportState(StrEnum):
    PROGRESS = "progress"
    COMPLETED = "completed"
    BLOCKED = "blocked"
    WAITING_HUMAN = "waiting-human"
    FAILED = "failed"


class RequestMode(StrEnum):
    CONTEXT_UPDATE = "context-update"
    NEXT_STEP = "next-step"
    NEXT_TURN = "next-turn"


class Scope(StrEnum):
    CURRENT = "current"  # At work, asking, or with news that its Orchestrator has not seen.
    ALL = "all"


class Order(StrEnum):
    NEWEST = "newest"
    OLDEST = "oldest"


class Report(Struct, frozen=True, omit_defaults=True):
    report_id: SourceEventId
    state: ReportState
    summary: str
    full_characters: int | None = None  # Set when `summary` is only the start of a spilled report.


class Assignment(Struct, frozen=True, omit_defaults=True, kw_only=True):
    """A row of the Assignment Directory."""

    assignment_id: SessionId
    bot_id: BotId
    purpose: str
    activity: Activity
    channel_id: ChannelId  # The Channel that caused it.
    created_at: float
    updated_at: float
    continuity_key: str | None = None
    last_run: Outcome | None = None
    latest_report: Report | None = None
    open_ask: SourceEventId | None = None  # The report that awaits an answer.
    audience_id: AudienceId = HOME

    @property
    def audience(self) -> Audience:
        return Audience(self.bot_id, self.audience_id)

    @property
    def is_over(self) -> bool:
        """Whether its work has ended, well or badly, and it waits for nothing."""
        if self.activity is not Activity.IDLE or self.open_ask:
            return self.activity is Activity.STOPPED
        state = self.latest_report and self.latest_report.state
        return self.last_run is Outcome.FAILED or (
            self.last_run is Outcome.COMPLETED
            and state not in (ReportState.BLOCKED, ReportState.WAITING_HUMAN)
        )


class AssignmentPage(Struct, frozen=True):
    assignments: list[Assignment]
    cursor: str | None


class WorkFolder(Struct, frozen=True):
    # A Grant's, revoked or not. Empty stands for all that have a folder of their own. On a Machine,
    # `NAME:` comes first.
    path: str
    assignments: int


class WorkFolders(Struct, frozen=True):
    folders: list[WorkFolder]


class ReportPage(Struct, frozen=True):
    report_id: SourceEventId
    text: str
    next_offset: int | None


class Accepted(Struct, frozen=True, omit_defaults=True):
    assignment_id: SessionId
    activity: Activity
    reused: bool = False  # Its Continuity Key named an existing Assignment.
