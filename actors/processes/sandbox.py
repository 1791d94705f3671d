"""Whether this machine has a sandbox, and running a command in it."""

import os
import shutil
import sys
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from subprocess import DEVNULL

import trio

from actors.processes import children
from actors.processes.children import Limiter, open_child
from actors.processes.output import Output
from actors.processes.workers import Workers
from actors.store.database import Database
from harness.access import grants
from harness.errors import Refusal
from harness.ids import SessionId
from harness.sandbox import bubblewrap, layout, system
from harness.sandbox.disarm import disarm
from harness.sandbox.places import inside
from harness.sandbox.records import Confinement, GitFilesBefore, SandboxStatus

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


class Sandbox:
    def __init__(self, database: Database, workers: Workers) -> None:
        self._database = database
        self._workers = workers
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
        self, launch: Launch, plan: Confinement, watch: GitFilesBefore, disabled: list[str]
    ) -> AsyncIterator[trio.Process]:
        """Like `open_child`. The Git hooks and config that it left are added to `disabled`."""
        assert self._program is not None
        cleanup = children.request(disarm, watch)
        process = None
        try:
            async with self._start(self._program, plan, launch, cleanup) as process:
                yield process
        finally:
            if process is not None and any(root.writable for root in watch.reach.roots):
                with trio.CancelScope(shield=True):
                    disabled += await self._disarm(watch)

    async def _disarm(self, watch: GitFilesBefore) -> list[str]:
        try:
            return await self._workers.run(disarm, watch)
        except Refusal:  # The workers end first when the host is cancelled.
            return await trio.to_thread.run_sync(disarm, watch)

    @asynccontextmanager
    async def _start(
        self, program: str, plan: Confinement, launch: Launch, cleanup: bytes | None = None
    ) -> AsyncIterator[trio.Process]:
        ram_disk_mb = _TRIAL_RAM_DISK_MB
        if limiter := launch.limiter:
            ram_disk_mb, limiter.ram_disks = limiter.limits.ram_disk_mb, bubblewrap.ram_disks(plan)
        async with AsyncExitStack() as running:
            with bubblewrap.options(plan, ram_disk_mb, launch.variables) as (options, descriptors):
                child = open_child(
                    self._workers.home,
                    [program, *options, *launch.argv],
                    env=plan.environment,
                    stdin=launch.stdin,
                    stdout=launch.output,
                    stderr=launch.output,
                    pass_fds=descriptors,
                    cleanup=cleanup,
                    limiter=limiter,
                )
                process = await running.enter_async_context(child)
            yield process

    async def _find(self) -> str | None:
        """Not where a bot could have put one."""
        granted = []
        if self._database.problem is None:
            granted = [
                each.path for each in self._database.peek(partial(grants.active, bot_id=None))
            ]
        return await trio.to_thread.run_sync(_which, granted)

    async def _try(self, program: str) -> str | None:
        """What went wrong, if anything."""
        plan = Confinement(layout.bare(), "/", {}, network=False)
        output = Output(self._workers.home.output(SessionId("sandbox")), room=1000)
        async with output.collecting() as writing:
            try:
                with trio.move_on_after(_TRIAL_SECONDS):
                    launch = Launch([system.shell(), "-c", _TRIAL], writing, limiter=None)
                    async with self._start(program, plan, launch) as process:
                        await process.wait()
            except (OSError, Refusal) as error:
                return str(error)
        said = output.tail(500).strip()
        return None if said == "confined" else said or "a trial command failed without a word."


def _which(granted: list[str]) -> str | None:
    for folder in filter(os.path.isabs, os.get_exec_path()):
        if found := shutil.which("bwrap", path=folder):
            real = str(Path(found).resolve())
            if not inside(granted, real) and not inside(granted, os.path.realpath(folder)):
                return real
    return None
