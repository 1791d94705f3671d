"""Whether this machine has a sandbox, and running a command in it."""

import os
import shutil
import sys
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from subprocess import DEVNULL
from typing import TYPE_CHECKING

import trio

from actors.kernel.actor import Supervisor
from actors.processes import children
from actors.processes.children import Limiter, Reaper, open_child, under_reaper
from actors.processes.output import Output
from actors.processes.patrol import Patrols
from actors.processes.workers import Workers
from harness.disk import Space
from harness.errors import Refusal
from harness.ids import SessionId
from harness.sandbox import bubblewrap, layout, system
from harness.sandbox.places import inside
from harness.sandbox.records import Confinement, GitFilesBefore, SandboxStatus
from harness.sandbox.settling import discard, settle, settle_without_worker

if TYPE_CHECKING:
    from actors.processes.namespaces import Namespaces

_ROOM_FOR_COPIES = 2000 * bubblewrap.MOST_COPIED_BYTES
_TRIAL_SECONDS = 10
_TRIAL_RAM_DISK_MB = 1
# A descriptor of a mounted folder, if left open, would lead out of the sandbox through `..`.
_TRIAL = 'for each in /proc/self/fd/*; do [ ! -d "$each" ] || exit 1; done; echo confined'


@dataclass(frozen=True)
class Launch:
    """A program to run in the sandbox. Its streams are as for `open_child`."""

    argv: Sequence[str]
    output: int
    limiter: Limiter | None
    stdin: int = DEVNULL
    variables: Mapping[str, str] = field(default_factory=dict, repr=False)  # They may be secret.
    within: "tuple[Namespaces, int] | None" = None  # With the `report` of their `entrance`.


class Sandbox:
    def __init__(
        self, granted: Callable[[], list[str]], workers: Workers, supervisor: Supervisor
    ) -> None:
        self._granted = granted
        self._workers = workers
        self._patrols = Patrols(supervisor)
        self._program: str | None = None

    @property
    def works(self) -> bool:
        """Once true, it stays so: a command that was let through for it never runs without it."""
        return self._program is not None

    async def check(self) -> SandboxStatus:
        """Try it now, just as a command would use it."""
        if sys.platform != "linux":
            return SandboxStatus(
                False,
                None,
                "There is no sandbox on this system yet.",
                "Run the host on Linux, or save a rule when you approve a command.",
            )
        if (program := await self._find()) is None:
            return SandboxStatus(False, None, "bubblewrap is not installed.", bubblewrap.INSTALL)
        if complaint := await self._try(program):
            problem = f"bubblewrap does not work here: {complaint}"
            return SandboxStatus(False, program, problem, bubblewrap.fix_for(complaint))
        self._program = program
        return SandboxStatus(True, program)

    @asynccontextmanager
    async def open(
        self, launch: Launch, plan: Confinement, watch: GitFilesBefore, notes: list[str]
    ) -> AsyncIterator[Reaper]:
        """Like `open_child`. What became of its changes to Git is added to `notes`."""
        assert self._program is not None
        cleanup = children.request(settle, watch, False)
        process = None
        try:
            async with (
                self._patrols.watching(watch, notes) as watched,
                self._start(self._program, plan, launch, cleanup) as process,
            ):
                watched.started(process)
                await watched.make_pausable(launch.limiter.pid if launch.limiter else None)
                yield process
        finally:
            with trio.CancelScope(shield=True):
                if process is None:
                    await trio.to_thread.run_sync(discard, watch)
                else:
                    notes += await self.settle(watch, is_last=True)

    def namespaces(
        self, ram_disk_mb: int, complaints: int
    ) -> "AbstractAsyncContextManager[Namespaces]":
        assert self._program is not None
        return self._namespaces(self._program, ram_disk_mb, complaints)

    def _namespaces(
        self, program: str, ram_disk_mb: int, complaints: int
    ) -> "AbstractAsyncContextManager[Namespaces]":
        from actors.processes.namespaces import open_namespaces  # Many hosts run no command.

        return open_namespaces(self._workers.home, program, ram_disk_mb, complaints)

    async def settle(self, watch: GitFilesBefore, *, is_last: bool = False) -> list[str]:
        """What `open` does at its end, for a command that has left processes running."""
        if not any(root.writable for root in watch.reach.roots):
            return []
        try:
            return await self._workers.run(settle, watch, is_last)
        except Refusal:  # The workers end first when the host is cancelled.
            return await trio.to_thread.run_sync(settle_without_worker, watch, is_last)

    @asynccontextmanager
    async def _start(
        self, program: str, plan: Confinement, launch: Launch, cleanup: bytes | None = None
    ) -> AsyncIterator[Reaper]:
        ram_disk_mb = _TRIAL_RAM_DISK_MB
        if limiter := launch.limiter:
            ram_disk_mb, limiter.ram_disks = limiter.limits.ram_disk_mb, bubblewrap.ram_disks(plan)
            limiter.given_bytes = bubblewrap.largest_text(plan)
        async with AsyncExitStack() as running:
            entrance: list[str] = []
            entered: list[int] = []
            if launch.within:
                within, report = launch.within
                entrance, entered = within.entrance(report, network=plan.network)
                plan = within.sharing(plan)
                running.push_async_callback(within.sweep)
            # A server would keep old copies. Near the reserve, no file can be as large as one.
            copies = bool(entrance) and Space(self._workers.home.root).spare > _ROOM_FOR_COPIES
            told = bubblewrap.options(
                plan, ram_disk_mb, launch.variables, joins=bool(entrance), copies=copies
            )
            with told as (options, descriptors):
                home, argv = self._workers.home, [*entrance, program, *options, *launch.argv]
                child: AbstractAsyncContextManager[Reaper]
                if launch.within:
                    fork = partial(within.fork_reaper, output=launch.output)
                    passed = [*entered, *descriptors]
                    child = under_reaper(
                        fork, home, argv, plan.environment, passed, cleanup, limiter
                    )
                else:
                    child = open_child(
                        home,
                        argv,
                        env=plan.environment,
                        stdin=launch.stdin,
                        stdout=launch.output,
                        stderr=launch.output,
                        pass_fds=descriptors,
                        cleanup=cleanup,
                        limiter=limiter,
                    )
                process: Reaper = await running.enter_async_context(child)
            yield process

    async def _find(self) -> str | None:
        """Not where a bot could have put one."""
        return await trio.to_thread.run_sync(_which, self._granted())

    async def _try(self, program: str) -> str | None:
        """What went wrong, if anything."""
        plan = Confinement(layout.bare(), "/", {}, network=False)
        output = Output(self._workers.home.output(SessionId("sandbox")), room=1000)
        failure = "a trial command failed without a word."
        async with output.collecting() as writing:
            try:
                with trio.move_on_after(_TRIAL_SECONDS):
                    await self._run_trial(program, plan, writing)
            except (OSError, Refusal) as error:
                failure = str(error)
        said = output.tail(500).strip()
        return None if said == "confined" else said or failure

    async def _run_trial(self, program: str, plan: Confinement, output: int) -> None:
        async with self._namespaces(program, _TRIAL_RAM_DISK_MB, output) as within:
            with open(os.devnull, "wb") as report:  # noqa: ASYNC230, PTH123
                argv = [system.shell(), "-c", _TRIAL]
                launch = Launch(argv, output, limiter=None, within=(within, report.fileno()))
                async with self._start(program, plan, launch) as process:
                    await process.wait()


def _which(granted: list[str]) -> str | None:
    for folder in filter(os.path.isabs, os.get_exec_path()):
        if found := shutil.which("bwrap", path=folder):
            real = str(Path(found).resolve())
            if not inside(granted, real) and not inside(granted, os.path.realpath(folder)):
                return real
    return None
