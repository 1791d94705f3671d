"""What a running host tells about itself. None of it is stored."""

from enum import StrEnum

from msgspec import Struct

from harness.audiences.records import HOME
from harness.bots.records import Pause
from harness.human_inbox.records import Attention
from harness.ids import AudienceId, BotId, SessionId
from harness.sessions.records import Role


class Phase(StrEnum):
    IDLE = "idle"
    THINKING = "thinking"  # A model call is under way.
    WORKING = "working"  # Tools are running.
    WAITING = "waiting"  # For the Human's approval.


class ToolKind(StrEnum):
    READ = "read"
    EDIT = "edit"
    SEARCH = "search"
    EXECUTE = "execute"
    FETCH = "fetch"
    DELEGATE = "delegate"
    WAIT = "wait"
    OTHER = "other"


class SessionActivity(Struct, frozen=True):
    session_id: SessionId
    role: Role
    phase: Phase
    tools: tuple[str, ...] = ()  # Names only: arguments and results stay in the log.
    kinds: tuple[ToolKind, ...] = ()
    audience_id: AudienceId = HOME

    @property
    def is_main(self) -> bool:
        """Whether it is the Orchestrator that talks to the Human."""
        return self.role is Role.ORCHESTRATOR and self.audience_id == HOME


class BotActivity(Struct, frozen=True):
    bot_id: BotId
    phase: Phase
    paused: Pause | None
    sessions: list[SessionActivity]  # Those that are not idle.
    attention: Attention = Attention()


class Finding(Struct, frozen=True):
    subject: str
    ok: bool
    detail: str
    fix: str | None = None
    caution: bool = False  # It works as the Human chose, and that choice is a risk.
    bot_id: str | None = None  # If it is about one bot.
    on_host: str | None = None  # For repairs in a terminal there: raw errors, paths and commands.


class Checkup(Struct, frozen=True):
    findings: list[Finding]
