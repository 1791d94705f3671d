"""What the peers' drivers share: a confined process, and a way to exchange JSON lines with it."""

import os
import subprocess
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import msgspec
import trio

from benchmarks.kit.isolation import NO_NAMESPACE, is_isolated
from tests.kit.process import child_process


class Peer:
    def __init__(self, process: trio.Process, log: Path) -> None:
        self.pid = process.pid
        self._process = process
        self._log = log
        self._writing = trio.StrictFIFOLock()

    async def write(self, **frame: object) -> None:
        assert self._process.stdin
        async with self._writing:
            await self._process.stdin.send_all(msgspec.json.encode(frame) + b"\n")

    async def read(self, handle: Callable[[Any], None]) -> None:
        assert self._process.stdout
        unfinished = b""
        async for chunk in self._process.stdout:
            *lines, unfinished = (unfinished + chunk).split(b"\n")
            for line in lines:
                handle(msgspec.json.decode(line))

    async def fail_on_exit(self) -> None:
        status = await self._process.wait()
        printed = self._log.read_text(errors="replace")[-4000:]
        raise ChildProcessError(f"The peer exited with status {status}:\n{printed}")


@asynccontextmanager
async def peer_process(
    command: Sequence[str | Path], home: Path, *, piped: bool = True, **env: str
) -> AsyncIterator[Peer]:
    """The only way that a peer starts: cut off from the network and from the user's settings."""
    if not is_isolated():
        raise PermissionError(NO_NAMESPACE)
    log = home / "output.log"
    with log.open("wb") as output:
        async with child_process(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE if piped else output,
            stderr=output,
            cwd=home,
            env={"HOME": str(home), "TMPDIR": str(home), "PATH": os.defpath, **env},
        ) as process:
            peer = Peer(process, log)
            async with running(peer.fail_on_exit):
                yield peer


@asynccontextmanager
async def running(task: Callable[..., Awaitable[None]], *args: object) -> AsyncIterator[None]:
    async with trio.open_nursery() as nursery:
        nursery.start_soon(task, *args)
        yield
        nursery.cancel_scope.cancel()


class Replies:
    """A conversation's replies. Each counts only once the peer says that it is idle again."""

    def __init__(self) -> None:
        self._unsettled = 0
        self._settled = trio.Semaphore(0)

    def add(self) -> None:
        self._unsettled += 1

    def settle(self) -> None:
        for _ in range(self._unsettled):
            self._settled.release()
        self._unsettled = 0

    async def take(self) -> None:
        await self._settled.acquire()
