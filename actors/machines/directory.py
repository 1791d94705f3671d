"""The workers that run now. Each is an actor, and serves one Assignment or program.

A worker starts when it is first needed, and ends when nothing holds it. One that is lost stays
lost: the next call starts another, in the same folder.
"""

import logging
from collections import Counter
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import trio
from msgspec.structs import replace

from actors.kernel.actor import Context, Policy, Supervisor
from actors.kernel.pool import Pool
from actors.kernel.pulse import Pulse
from actors.machines import protocol
from actors.machines.connection import Connection
from actors.machines.containers import Containers
from actors.machines.kinds import Keeper, Kind, Plain, Programs
from actors.machines.kubernetes import Pods
from actors.machines.remote_box import RemoteBox, open_remote_box, run_unconfined
from actors.machines.remote_program import open_program
from actors.machines.starting import open_connection
from actors.processes.piped import Child
from actors.processes.workers import Workers
from actors.sandboxes.command import Command
from actors.store.database import Database
from actors.store.facts import Facts
from harness.access import reach
from harness.assignments import on_machines
from harness.assignments.directory import AssignmentChanged
from harness.browser import profiles
from harness.errors import Refusal
from harness.ids import BotId, SessionId, mint
from harness.machines import registry
from harness.machines.records import Machine, MachineTest
from harness.mcp.records import McpServer, Offer
from harness.sandbox import limits
from harness.sandbox.limits import Limits
from harness.store.transaction import Db
from harness.times import DAY_SECONDS

if TYPE_CHECKING:
    from actors.browser.chromium.process import Running

_CLEAR_SECONDS = 60

logger = logging.getLogger(__name__)


class Site(NamedTuple):
    """Where one worker is."""

    machine: Machine
    key: str  # Names its folder, its volume or its Pod.
    path: str | None = None  # A granted folder.
    networked: bool = False  # For a container or a Pod, which has no network otherwise.


@dataclass(eq=False)
class _Worker:
    site: Site
    connection: Connection | None = None
    failure: Refusal | None = None
    scope: trio.CancelScope = field(default_factory=trio.CancelScope)  # Of its start.
    is_wanted: bool = True
    changed: Pulse = field(default_factory=Pulse)

    @property
    def usable(self) -> Connection | None:
        is_up = self.connection and self.is_wanted and not self.connection.link.problem
        return self.connection if is_up else None

    def dismiss(self) -> None:
        self.is_wanted = False
        self.scope.cancel()
        self.changed.fire()


class Machines:
    def __init__(
        self,
        database: Database,
        facts: Facts,
        workers: Workers,
        supervisor: Supervisor,
        now: Callable[[], float],
    ) -> None:
        self._database = database
        self._facts = facts
        self._workers = workers
        self._supervisor = supervisor
        self._now = now
        self._running: dict[str, _Worker] = {}
        self._holds = Counter[str]()
        self._removing: set[str] = set()
        self._freed = Pulse()  # A key has left `_running` or `_removing`.
        self._entered: dict[str, tuple[Machine, Connection]] = {}
        self._programs: dict[str, Programs] = {}
        self._swept_at: dict[str, float] = {}
        self._sweepers = Pool(supervisor, "sweeper", self._sweep_when_told, Policy())

    @contextmanager
    def holding(self, key: str) -> Iterator[None]:
        """Keep its worker, once that is started."""
        self._holds[key] += 1
        try:
            yield
        finally:
            self._holds[key] -= 1
            if not self._holds[key]:
                del self._holds[key]
                self._entered.pop(key, None)
                if worker := self._running.get(key):
                    worker.dismiss()

    def last_entered(self, key: str) -> tuple[Machine, protocol.Entered]:
        """What its latest worker said of itself, while it is held."""
        if key not in self._entered:
            raise Refusal("machine-unavailable", "The Machine has no worker now. Try again.")
        machine, connection = self._entered[key]
        return machine, connection.entered

    async def of(self, assignment_id: SessionId) -> Connection:
        if (worker := self._running.get(assignment_id)) and (connection := worker.usable):
            return connection
        _, earlier = self._entered.get(assignment_id, (None, None))
        connection = await self.connect(self._database.peek(partial(_site_of, assignment_id)))
        if connection.entered.is_new and earlier and not earlier.entered.is_new:
            await connection.settle()
            raise Refusal(
                "folder-lost",
                "Your folder on the Machine is gone, with all that was in it, and you have a new, "
                "empty one. This call changed nothing. Begin again, or report this.",
            )
        return connection

    async def connect(self, site: Site) -> Connection:
        """Only while its key is held."""
        key = site.key
        assert self._holds[key]

        def is_leaving() -> bool:
            old = self._running.get(key)
            return bool(old and not old.usable and (old.connection or not old.is_wanted))

        await self._freed.until(lambda: key not in self._removing and not is_leaving())
        if (worker := self._running.get(key)) is None:
            worker = self._running[key] = _Worker(site)
            name = f"machine {site.machine.name}/{mint('worker')}"
            self._supervisor.spawn(name, partial(self._live, worker))
        await worker.changed.until(lambda: worker.connection or worker.failure)
        if worker.connection:
            return worker.connection
        assert worker.failure
        raise worker.failure.with_traceback(None)

    @asynccontextmanager
    async def open_box(self, assignment_id: SessionId, limits: Limits) -> AsyncIterator[RemoteBox]:
        with self.holding(assignment_id):
            async with open_remote_box(await self.of(assignment_id), limits) as box:
                yield box

    async def run_unconfined(self, assignment_id: SessionId, command: Command) -> None:
        await run_unconfined(await self.of(assignment_id), command)

    @asynccontextmanager
    async def open_server(
        self, server: McpServer, variables: Mapping[str, str]
    ) -> AsyncIterator[Child]:
        """It has a worker of its own, and the network, as it would on the host."""
        peek = self._database.peek
        machine = peek(partial(registry.usable, id_or_name=server.machine or ""))
        request = protocol.StartProgram(
            argv=server.command,
            variables=dict(variables),
            cwd=server.cwd,
            confined_as=replace(server, offer=Offer()) if server.is_confined else None,
            granted=peek(partial(_granted_folders, machine)),
            limits=peek(limits.chosen),
        )
        with self.holding(server.key):
            connection = await self.connect(Site(machine, server.key, networked=True))
            async with open_program(connection, request) as program:
                yield Child(program, lambda: program.fate)

    @asynccontextmanager
    async def open_desktop(self, bot_id: BotId, name: str) -> AsyncIterator[Child]:
        """It has a worker of its own, whose folder lasts while the bot has the Machine."""
        peek = self._database.peek
        machine = peek(partial(registry.usable, id_or_name=name))
        granted = peek(partial(_granted_folders, machine))
        request = protocol.StartDesktop(peek(limits.chosen), granted)
        with self.holding(bot_id):
            connection = await self.connect(Site(machine, bot_id))
            await connection.settle()
            async with open_program(connection, request) as program:
                yield Child(program, lambda: program.fate)

    @asynccontextmanager
    async def open_browser(self, profile: str) -> AsyncIterator["Running"]:
        """It has a worker of its own, whose folder lasts as long as the profile's on the host."""
        from actors.machines.remote_browser import open_remote_browser

        home, name = self._workers.home, profiles.machine_of(profile) or ""
        machine = self._database.peek(partial(registry.usable, id_or_name=name))
        key = await trio.to_thread.run_sync(profiles.key_on_machine, home, profile)
        with self.holding(key):
            connection = await self.connect(Site(machine, key))
            await connection.settle()
            async with open_remote_browser(connection, profiles.folder(home, profile)) as running:
                yield running

    async def test(self, machine: Machine) -> MachineTest:
        """Start a worker as an Assignment would, and leave nothing."""
        began, key = trio.current_time(), mint("test")
        with self.holding(key):
            connection = await self.connect(Site(machine, key))
            started = trio.current_time()
            await connection.ask(protocol.ListFolders(""), list[str])
            trip = trio.current_time() - started
        entered = connection.entered
        milliseconds = (round(each * 1000, 1) for each in (started - began, trip))
        return MachineTest(entered.system, entered.no_sandbox, *milliseconds)

    def sweep(self, machine: Machine) -> None:
        """Soon, remove what is no longer kept there."""
        if not machine.restored:
            self._sweepers.activate(machine.machine_id).signal(None)

    async def clear(self, machine: Machine) -> Refusal | None:
        """For a Machine that was removed: all that this profile has there. Returns what failed."""
        mine = [
            w for w in self._running.values() if w.site.machine.machine_id == machine.machine_id
        ]
        for each in mine:
            each.dismiss()
        if sweeper := self._sweepers.find(machine.machine_id):
            await sweeper.stop()
        try:
            with trio.fail_after(_CLEAR_SECONDS):
                await self._freed.until(lambda: set(self._running.values()).isdisjoint(mine))
                await self._sweep(machine, lambda _: False)
        except trio.TooSlowError:
            return self._programs_of(machine).unavailable("it did not answer in time")
        except Refusal as refusal:
            return refusal
        return None

    async def _live(self, worker: _Worker, context: Context[None]) -> None:
        site = worker.site
        if self._running.get(site.key) is not worker:  # Its supervisor restarts what crashes.
            return
        machine, kind = site.machine, self._kind(site.machine)
        try:
            try:
                await self._serve(worker, kind, context)
            except Refusal as refusal:
                worker.failure, worker.is_wanted = refusal, False
                worker.changed.fire()
            with suppress(Refusal):
                await kind.stopped(site.key)
        finally:
            del self._running[site.key]
            stopped = self._programs_of(machine).unavailable("its worker was stopped")
            worker.failure = worker.failure or stopped
            worker.changed.fire()
            self._freed.fire()
        is_due = self._now() >= self._swept_at.get(machine.machine_id, 0) + DAY_SECONDS
        is_assignment = site.key.startswith("ses_")  # Only its folder is sure to be wanted still.
        if machine.kubernetes or (worker.connection and (is_due or not is_assignment)):
            self.sweep(machine)

    async def _serve(self, worker: _Worker, kind: Kind, context: Context[None]) -> None:
        machine, key, path, networked = worker.site
        with worker.scope:
            argv = await kind.command_line(key, networked=networked)
            async with open_connection(self._programs_of(machine), self._workers, argv) as opened:
                entering = protocol.Enter(key, machine.owner, path, machine.is_enclosed)
                opened.entered = await opened.ask(entering, protocol.Entered)
                if worker.is_wanted:
                    worker.scope = trio.CancelScope()  # From here on, it is ended in order.
                    worker.connection, self._entered[key] = opened, (machine, opened)
                    opened.link.on_down = worker.changed.fire
                    worker.changed.fire()
                    with context.idling():
                        await worker.changed.until(lambda: not worker.usable)

    async def _sweep_when_told(self, machine_id: str, context: Context[None]) -> None:
        """A Pod that waits for its Assignment goes as soon as that is stopped."""
        waiting: set[str] = set()

        def on_change(change: AssignmentChanged) -> None:
            if change.assignment_id in waiting and change.assignment_id not in self._running:
                self._sweepers.activate(machine_id).signal(None)

        def is_kept(machine: Machine, key: str) -> bool:
            if profiles.has_key(self._workers.home, key):
                return not machine.kubernetes
            ask = partial(on_machines.is_kept, machine=machine, key=key, now=self._now())
            if (kept := self._database.peek(ask)) and machine.kubernetes:
                waiting.add(key)
            return kept

        with self._facts.listen(AssignmentChanged, on_change):
            async for _ in context:
                waiting.clear()
                self._swept_at[machine_id] = self._now()
                try:
                    machine = self._database.peek(lambda db: registry.find(db, machine_id))
                    if machine is None or machine.restored:
                        return
                    await self._sweep(machine, partial(is_kept, machine))
                except Refusal as refusal:
                    logger.warning("a Machine was not swept: %s", refusal.message)
                if waiting:
                    context.after(on_machines.POD_GRACE_SECONDS, None)

    async def _sweep(self, machine: Machine, is_kept: Callable[[str], bool]) -> None:
        kind = self._kind(machine)
        async with AsyncExitStack() as stack:
            if isinstance(kind, Plain):
                argv = await kind.command_line("", networked=False)
                opening = open_connection(self._programs_of(machine), self._workers, argv)
                keeper: Keeper = _Folders(await stack.enter_async_context(opening), machine.owner)
            else:
                keeper = kind
            for key in await kind.running() if isinstance(kind, Containers) else ():
                with self._claim(key) as is_free:
                    if is_free:
                        await kind.stopped(key)
            for key in await keeper.keys():
                with self._claim(key) as is_free:
                    if is_free and not is_kept(key):
                        await self._database.durable()
                        await keeper.remove(key)

    @contextmanager
    def _claim(self, key: str) -> Iterator[bool]:
        """Whether no worker has it. Then none gets it during the block."""
        if key in self._running or key in self._removing:
            yield False
            return
        self._removing.add(key)
        try:
            yield True
        finally:
            self._removing.remove(key)
            self._freed.fire()

    def _programs_of(self, machine: Machine) -> Programs:
        new = Programs(self._workers.home, machine.name)
        return self._programs.setdefault(machine.machine_id, new)

    def _kind(self, machine: Machine) -> Plain | Containers | Pods:
        if machine.container:
            return Containers(self._programs_of(machine), machine.container, machine.owner)
        if machine.kubernetes:
            return Pods(self._programs_of(machine), machine.kubernetes, machine.owner)
        return Plain(machine)


class _Folders:
    def __init__(self, connection: Connection, owner: str) -> None:
        self._connection = connection
        self._owner = owner

    async def keys(self) -> list[str]:
        request = protocol.ListFolders(self._owner)
        async with self._connection.asking(request) as channel:
            found: list[str] = await protocol.receive(channel, list[protocol.Key], 2**21)
        return list(dict.fromkeys(found))  # Each one that is kept is looked up with no pause.

    async def remove(self, key: str) -> None:
        await self._connection.ask(protocol.RemoveFolder(key), None)


def _granted_folders(machine: Machine, db: Db) -> tuple[str, ...]:
    """To any bot."""
    held = registry.grants(db, machine_id=machine.machine_id)
    return tuple(folder for each in held for folder in each.folders)


def _site_of(assignment_id: SessionId, db: Db) -> Site:
    access = reach.fixed(db, assignment_id)
    assert access.machine_id
    path = None if registry.is_clone(access.machine_folder) else access.machine_folder
    return Site(registry.usable(db, access.machine_id), assignment_id, path)
