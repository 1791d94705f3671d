from enum import StrEnum

from msgspec import Struct

from harness.audiences.records import HOME, Access, Audience
from harness.ids import AudienceId, BotId, SessionId
from harness.sessions.events import Event


class Role(StrEnum):
    ORCHESTRATOR = "orchestrator"
    ASSIGNMENT = "assignment"
    SUBAGENT = "subagent"
    STORY = "story"


class Session(Struct, frozen=True):
    session_id: SessionId
    bot_id: BotId  # Empty for one that the Human holds directly.
    role: Role
    retired: bool  # A retired Session keeps its log and never runs again.
    created_at: float
    root_id: SessionId  # Itself, or for a Subagent its Assignment.
    depth: int
    model: str | None  # Null follows the bot's Model Plan.
    effort: str | None
    audience_id: AudienceId = HOME
    access: Access = Access.HOME  # Fixed for its life.

    @property
    def audience(self) -> Audience:
        return Audience(self.bot_id, self.audience_id)


class SessionPage(Struct, frozen=True):
    sessions: list[Session]
    cursor: str | None


class Subagent(Struct, frozen=True):
    session: Session
    task: str  # Its start.


class SessionDetail(Struct, frozen=True):
    session: Session
    subagents: list[Subagent]  # The newest 100 under the same Assignment, oldest first.


class Logged(Struct, frozen=True):
    seq: int
    at: float
    event: Event


class LogPage(Struct, frozen=True):
    session_id: SessionId
    events: list[Logged]
    older_cursor: str | None
