"""Processes that are forked from one which has the product imported, and so start at once.

They run the product's own entry points, and die of the same signals. What an interpreter or a
library reads as it starts, such as the locale, is not theirs to choose: that needs a new one.
"""

import multiprocessing
import os
import pkgutil
import signal
import socket
import sys
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from multiprocessing.connection import Connection
from pathlib import Path

import trio

COMMAND_LINE = "gateway.__main__:main"

PROCESSES = multiprocessing.get_context("forkserver")
_preloaded: list[str] = []

Streams = Sequence[int | None]  # The descriptors of input, output and errors. None is /dev/null.


def preload(module: str) -> None:
    """Call it on import. A process has one fork server, and so one list of modules."""
    _preloaded.append(module)
    PROCESSES.set_forkserver_preload([*_preloaded])


preload("tests.kit.preloaded")


class Forked:
    """The part of `trio.Process` that the tests use."""

    stdio: trio.abc.Stream | None = None

    def __init__(self, process: multiprocessing.process.BaseProcess) -> None:
        assert process.pid
        self.pid, self.kill, self.terminate = process.pid, process.kill, process.terminate
        self._process = process
        self._waiting = trio.Lock()

    @property
    def returncode(self) -> int | None:
        return self._process.exitcode

    def poll(self) -> int | None:
        return self.returncode

    def send_signal(self, number: int) -> None:
        os.kill(self.pid, number)

    async def wait(self) -> int:
        async with self._waiting:
            while (status := self.returncode) is None:
                await trio.lowlevel.wait_readable(self._process.sentinel)
        return status


@asynccontextmanager
async def forked(
    function: str,
    words: Sequence[str | Path],
    streams: Streams,
    env: Mapping[str, str],
    cwd: str | Path | None = None,
) -> AsyncIterator[Forked]:
    """Run `module:function` in a session of its own. It is dead once the block is left."""
    passed = [None if each is None else Connection(os.dup(each)) for each in streams]
    process = PROCESSES.Process(target=_run, args=(function, words, passed, dict(env), cwd))
    process.start()
    for each in filter(None, passed):
        each.close()
    child = Forked(process)
    try:
        yield child
    finally:
        child.kill()
        with trio.CancelScope(shield=True):
            await child.wait()


@asynccontextmanager
async def forked_worker(
    env: Mapping[str, str], function: str = "actors.processes.worker:main"
) -> AsyncIterator[Forked]:
    """What `open_child` gives the host for a worker, less the reaper."""
    ours, theirs = socket.socketpair()
    with ours, theirs:
        streams = (theirs.fileno(), theirs.fileno(), None)
        async with forked(function, (), streams, env, "/") as worker:
            theirs.close()
            worker.stdio = trio.SocketStream(trio.socket.from_stdlib_socket(ours))
            try:
                yield worker
            finally:
                with suppress(OSError):
                    os.killpg(worker.pid, signal.SIGKILL)


def _run(
    function: str,
    words: Sequence[str | Path],
    streams: Sequence[Connection | None],
    env: dict[str, str],
    cwd: str | Path | None,
) -> None:
    os.setsid()
    os.chdir(cwd or ".")
    os.environ.clear()
    os.environ.update(env)
    for number, given in enumerate(streams):
        with given or open(os.devnull, "r+b") as stream:  # noqa: PTH123
            os.dup2(stream.fileno(), number)
    sys.argv = ["botharness", *map(str, words)]
    sys.stdin = open(0, encoding="utf-8", closefd=False)  # noqa: SIM115
    buffering = 1 if "PYTHONUNBUFFERED" in env else -1
    sys.stdout = open(1, "w", buffering, "utf-8", closefd=False)  # noqa: SIM115
    sys.stderr = open(2, "w", 1, "utf-8", "backslashreplace", closefd=False)  # noqa: SIM115
    pkgutil.resolve_name(function)()
