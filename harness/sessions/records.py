from enum import StrEnum

from msgspec import Struct

from harness.ids import BotId, SessionId
from harness.sessions.events import Event


class Role(StrEnum):
    ORCHESTRATOR = "orchestrator"
    ASSIGNMENT = "assignment"


class Session(Struct, frozen=True):
    session_id: SessionId
    bot_id: BotId
    role: Role
    retired: bool  # A retired Session keeps its log and never runs again.
    created_at: float


class SessionPage(Struct, frozen=True):
    sessions: list[Session]
    cursor: str | None


class Logged(Struct, frozen=True):
    seq: int
    at: float
    event: Event


class LogPage(Struct, frozen=True):
    session_id: SessionId
    events: list[Logged]
    older_cursor: str | None
