"""The box of a worker whose container or Pod is the sandbox: it has no network but its loopback."""

import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import trio

from actors.processes import keeper, open_child
from actors.processes.reaper import ENTER
from actors.sandboxes.box import LocalBox, Started
from actors.sandboxes.command import Run
from harness.workspace import worker_folders


class BareBox(LocalBox):
    has_ram_disks = False
    is_alive = True

    async def ports(self) -> set[int]:
        return set(map(int, keeper.listening_ports()))

    async def _new_socket(self, family: int) -> trio.socket.SocketType:
        return trio.socket.socket(family)

    @asynccontextmanager
    async def _start(
        self, run: Run, argv: list[str], output: int, report: int
    ) -> AsyncIterator[Started]:
        own_home = worker_folders.home_of_commands(self._home)
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            provisions = await self._provisions(run.command, folder)
            environment = provisions.written(run.environment() | {"HOME": str(own_home)})
            async with open_child(
                self._home,
                [ENTER, str(report), "--", *argv],
                cwd=run.folder(),
                env=environment,
                stdout=output,
                stderr=output,
                pass_fds=[report],
                limiter=run.limiter,
            ) as process:
                yield Started(process)
