"""The machine under the host, and all that can go wrong with it."""

import logging
import traceback
from contextlib import ExitStack, contextmanager, suppress
from unittest.mock import patch

import apsw
import trio

from actors.host import upkeep
from actors.host.root import TOOLS, open_host
from actors.kernel.actor import Supervisor
from actors.kernel.reply import ActorGone
from harness.errors import Refusal
from harness.home import Home
from harness.sessions import packing
from harness.store import pages
from harness.store.faults import DatabaseUnavailable
from tests.simulation.determinism import wall_time
from tests.simulation.disk import Disk


class Injected(Exception):
    """Stands for a bug in an actor."""


class Machine(logging.Handler):
    """A kill takes effect at once, even inside a commit.

    The disk is frozen and the world stops listening. The host is then cancelled, and whatever it
    still does as it unwinds is undone.
    """

    def __init__(self, sim, folder):
        super().__init__(logging.ERROR)
        self.home = Home(folder)
        self.disk = Disk(folder, self._before_disk)
        self.is_up = False
        self.runtime = None
        self.lives = 0
        self.power_cuts = 0
        self.disk_errors = 0  # How many of the next writes or flushes fail.
        self._sim = sim
        self._actors = {}
        self._image = None
        self._scope = self._leave = None

    def peek(self, query):
        """What the database holds, or None if it cannot be asked now."""
        if self.is_up and self.runtime:
            with suppress(Refusal):
                return self.runtime.database.peek(query)
        return None

    def rows(self, sql, *arguments):
        return self.peek(lambda db: db.rows(sql, *arguments))

    def kill(self):
        if self.is_up:
            self._image, self.is_up = self.disk.freeze(), False
            self._sim.client.hang_up()
            self._sim.apps.hang_up()
            self._sim.model.hang_up()
            self._scope.cancel()
            self._sim.nursery.start_soon(self._break_shields, self.lives)

    def cut_power(self):
        self.kill()
        self.power_cuts += 1
        for path, content in (self._image or {}).items():
            if content is not None:
                manner, self._image[path] = content.after_power_cut(self._sim.rng)
                if path.name.endswith("-wal"):
                    self._sim.note(f"unflushed log {manner}")

    def shut_down(self):
        async def watch(life):
            await trio.sleep(60)
            stuck = self.is_up and self.lives == life
            self._sim.require(not stuck, "settles", "the host does not shut down")

        self._leave.set()
        self._sim.nursery.start_soon(watch, self.lives)

    def actors(self):
        return list(self._actors.values()) if self.is_up else []

    def crash(self, name):
        """At whichever wait the actor has reached."""
        for scope, each in self._actors.items():
            if each == name:
                scope.cancel()

    async def run(self):
        sim = self._sim
        tools = {role: [*each, *sim.outside.tools] for role, each in TOOLS.items()}
        while True:
            self.lives += 1
            self.is_up, self._leave = True, trio.Event()
            sim.note("start")
            with trio.CancelScope() as self._scope:
                try:
                    async with open_host(self.home, now=wall_time, tools=tools) as self.runtime:
                        sim.audit()
                        async with sim.client.connected(self.runtime):
                            await self._leave.wait()
                except* Exception as group:  # What a killed host still raises counts for nothing.
                    escaped = "".join(traceback.format_exception(group))
                    sim.require(not self.is_up, "no-crash", escaped)
                finally:
                    self.runtime = None
            self.kill()
            await trio.sleep(sim.rng.choice([0.01, 0.01, 1, 1, 40, 400]))
            self.disk.thaw(self._image)
            self._image = None

    @contextmanager
    def installed(self):
        spawn = Supervisor.spawn

        def spawn_mortal(supervisor, name, behaviour, *more, **options):
            async def mortal(context):
                with trio.CancelScope() as scope:
                    self._actors[scope] = name
                    try:
                        return await behaviour(context)
                    finally:
                        del self._actors[scope]
                raise Injected(name)

            return spawn(supervisor, name, mortal, *more, **options)

        # Some seeds hurry what would otherwise hardly happen in so short a life.
        hurried = {
            "actors.host.workforce.PASSIVATE_SECONDS": self._sim.rng.choice([0.05, 2]),
            "actors.store.database._LULL_SECONDS_BY_PAGES": {200: 0, 60: 0.002},
        }
        root = logging.getLogger()
        with (
            self.disk.mounted(),
            patch.object(Supervisor, "spawn", spawn_mortal),
            patch.object(root, "handlers", [self]),
            ExitStack() as stack,
        ):
            for name, value in hurried.items():
                if not self._sim.focus and self._sim.rng.random() < 0.5:
                    stack.enter_context(patch(name, value))
            if self._sim.result.seed % 2:
                stack.enter_context(patch.multiple(packing, PACK_BYTES=4000, WAIT_SECONDS=0))
                stack.enter_context(patch.multiple(upkeep, SOON_SECONDS=0.1, ROUND_SECONDS=0))
                stack.enter_context(patch.object(pages, "is_oversized", pages.free_bytes))
            yield

    def emit(self, record):
        """The host may complain of what was done to it, and of nothing else."""
        error = record.exc_info and record.exc_info[1]
        if "parked" in record.msg:
            self._sim.note("parked")
        elif "was damaged" in record.msg and self.power_cuts:
            self._sim.note("hole in the log")
        elif "recovery mode" in record.msg:
            self._sim.note("recovery mode")
            self._sim.require(
                "disk I/O error" in record.getMessage(), "intact", record.getMessage()
            )
        elif self.is_up and not _was_provoked(error):
            self._sim.require(False, "no-crash", self.format(record))

    async def _break_shields(self, life):
        """A shielded wait for an actor that was cancelled would never end."""
        with trio.CancelScope(shield=True):
            await trio.sleep(1)
            while self.lives == life and self.runtime:
                _unshield(self._scope._cancel_status)
                await trio.sleep(1)

    def _before_disk(self, operation):
        if self.is_up:
            self._sim.moment(operation, quiet=True)
        fails = self.disk_errors and (operation == "flush" or self._sim.rng.random() < 0.03)
        if fails and self.is_up and not _is_closing():
            self.disk_errors -= 1
            self._sim.note(f"failed {operation}")
            raise apsw.IOError("disk I/O error")


def _unshield(status):
    status._scope.shield = False
    for child in list(status._children):
        _unshield(child)


def _is_closing():
    """SQLite ignores a checkpoint that fails as it closes, but APSW would raise a VFS's error."""
    return any(".close(" in frame.line for frame in traceback.extract_stack(limit=6)[:-1])


def _was_provoked(error):
    if isinstance(error, BaseExceptionGroup):
        return all(map(_was_provoked, error.exceptions))
    return isinstance(error, Injected | DatabaseUnavailable | ActorGone)
