"""What a tool is told about its call, and the wrappers that it may return."""

from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass, field
from functools import partial
from posixpath import normpath
from typing import Annotated, Protocol, TypeVar

from msgspec import Struct

from actors.kernel.actor import Supervisor
from actors.kernel.pulse import Pulse
from actors.kernel.threads import in_thread
from actors.monitoring.records import ToolKind
from actors.processes.runner import LocalRunner, Runner
from actors.runtime import Runtime
from actors.store.database import Database
from actors.store.facts import Facts
from harness.access import quota, reach
from harness.access.records import Reach, RootKind
from harness.attention.records import Admission, Lane
from harness.audiences.records import Access, Audience
from harness.models.records import Model
from harness.redaction import Redactor
from harness.sessions import ownership
from harness.sessions.events import Brings, Image
from harness.sessions.records import Role, Session
from harness.sessions.transcript import Transcript
from harness.signatures import about
from harness.store.transaction import Db, Tx
from harness.workspace import bounds

T = TypeVar("T")

EndsTurn = Annotated[bool, about("True if you are done.")]


class CollectJob(Protocol):
    async def __call__(
        self, caller: "Call", job_id: str, seconds: float = ..., *, stop: bool = ...
    ) -> object:
        """The result of a call in the background, or how far it is after so many seconds."""


class JobControls(Protocol):
    """What a slow tool can tell the job that runs it."""

    def require_room(self) -> None:
        """Refuses if no more jobs can be in the background."""

    def move_to_background(self) -> None: ...

    def set_asking(self, asking: bool) -> None:
        """Whether it waits for an approval that it asked for while it ran."""


@dataclass(slots=True)
class Call:
    """Who is calling, as the Host knows it. No argument can change this."""

    runtime: Runtime
    session: Session
    transcript: Transcript
    turn: int
    model: Model
    collect: CollectJob
    steering: Pulse  # Fires when an input may want to join this turn.
    supervisor: Supervisor  # For an async tool: what it spawns here ends with the call.
    approved: bool = False  # Its gate named a need, and that was allowed.
    progress: Callable[[], object] | None = None  # A slow tool sets this to show how far it is.
    job: JobControls | None = None  # For an async tool.
    learnt: object = None  # By its tool's `before_gate`.
    brings: Brings | None = (
        None  # A tool sets this where it is not as declared, or before it fails.
    )
    taken: list[int] = field(default_factory=list)

    @property
    def audience(self) -> Audience:
        """What a tool that is open to guests or members must look things up by."""
        return self.session.audience

    @property
    def database(self) -> Database:
        return self.runtime.database

    @property
    def facts(self) -> Facts:
        return self.runtime.facts

    @property
    def room(self) -> int:
        """The bytes of text that one result should stay within, given the model's window."""
        return min(max(self.model.window // 2, 4000), 30_000)

    def now(self) -> float:
        return self.runtime.now()

    def redactor(self) -> Redactor:
        """The result is blanked anyway. This is for what a tool saves beside it."""
        return self.runtime.secrets.redactor(self.session.root_id)

    def carry(self, observed: Sequence[Admission]) -> None:
        """Should the result be compacted unread, these return to the Inbox. Not silent ones."""
        self.taken += [each.source_event_id for each in observed if each.lane is not Lane.SILENT]

    def reach(self, db: Db | None = None) -> Reach:
        """What the Session may touch at this moment. Ask again for each operation."""
        if db is None:
            return self.database.peek(self.reach)
        open_skills = self.runtime.skills.open_to_visitors(self.session.bot_id)
        return reach.of(db, self.runtime.home, self.session, open_skills)

    async def place_of(self, path: str) -> tuple[Runner, Reach]:
        """Where a file tool finds this path. On a Machine, all is there but what the host holds."""
        await self.ready()
        here = self.reach()
        if not here.on_machine or (path[:1] == "/" and bounds.root_of(here, normpath(path))):
            return LocalRunner(self.runtime.workers, self.audience), here
        self.brings = Brings.TEXT
        connection = await self.runtime.machines.of(self.session.root_id)
        return connection, connection.entered.reach

    def granted_on_machine(self) -> str | None:
        """The Human's folder that it works in there, as the Human wrote it."""
        access = self.database.peek(partial(reach.fixed, assignment_id=self.session.root_id))
        return access.machine_folder if (access.machine_folder or "").startswith("/") else None

    async def ready(self) -> None:
        """Make sure that the folders of the Reach exist. Every tool that touches files does."""
        await self.runtime.memories.prepare(self.session.bot_id, self.reach())

    async def require_room(self) -> None:
        """Before a guest's Session stores a file."""
        if self.session.access is Access.GUEST:
            home = self.runtime.home
            held = await self.database.query(lambda db: quota.holdings(db, home, self.audience))
            await in_thread(partial(quota.require_room, home, held))

    async def needs(self, toolset: str) -> None:
        """Load a toolset that the model will want next, which saves the call that would ask."""
        session_id = self.session.session_id
        if self.session.role is Role.ORCHESTRATOR:
            load = partial(ownership.load_toolset, session_id=session_id, name=toolset)
            await self.database.write(load, synced=False)

    def writes_memory(self) -> bool:
        return any(root.kind is RootKind.MEMORY and root.writable for root in self.reach().roots)

    def as_own_work(self, kind: ToolKind) -> AbstractAsyncContextManager[None]:
        """What a tool of this kind does to the Memory meanwhile is no outside edit."""
        if kind not in (ToolKind.EDIT, ToolKind.EXECUTE) or not self.writes_memory():
            return nullcontext()
        return self.runtime.memories.at_work(self.session.bot_id, removes=kind is ToolKind.EXECUTE)


class Status(Struct, omit_defaults=True):
    """A result whose outcome, while it is `pending`, will come in a later turn."""

    status: str


@dataclass(frozen=True, slots=True)
class EndTurn:
    """A result after which the turn ends with no further model call."""

    result: object


@dataclass(frozen=True, slots=True)
class Spoke:
    """The result of a call that sent a message to `place`: a Channel, or an external asker."""

    result: object
    place: str
    ends_turn: bool = False


@dataclass(frozen=True, slots=True)
class Finally:
    """The rest of an async tool, to run in the transaction that logs its result."""

    command: Callable[[Tx], object]


@dataclass(frozen=True, slots=True)
class WithImages:
    """A result with pictures, for a model whose `images` is set."""

    result: object
    images: Sequence[Image]


def ending_if(end_turn: bool, result: T) -> T | EndTurn:
    return EndTurn(result) if end_turn else result
