"""Starting a program so that nothing of it can be left behind."""

import os
import pickle
import signal
import socket
import sys
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import ExitStack, asynccontextmanager, suppress
from pathlib import Path
from subprocess import DEVNULL
from typing import NamedTuple, Protocol, TypeVar, TypeVarTuple

import trio

from actors.processes.environment import clean_environment
from actors.processes.piped import Process
from harness.home import Home
from harness.sandbox.limits import Limits
from harness.sandbox.records import Limit

Arguments = TypeVarTuple("Arguments")

_REAPER = str(Path(__file__).with_name("reaper.py"))
_REPORT_BYTES = 12


class Order(NamedTuple):
    """What a reaper is started with."""

    words: list[str]
    environment: dict[str, str]
    descriptors: list[int]  # It has them under the same numbers.


class Reaper(Process, Protocol):
    """The part of `trio.Process` that one which is not the host's child has too."""

    @property
    def stdin(self) -> trio.abc.SendStream | None: ...

    @property
    def stdout(self) -> trio.abc.ReceiveStream | None: ...

    def send_signal(self, sig: signal.Signals) -> None: ...


R = TypeVar("R", bound=Reaper)


class Limiter:
    """The limits of one child, and which of them ended it."""

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.ram_disks: list[str] = []  # As the child sees them.
        self.given_bytes = 0  # Of the largest file that is written for it as it starts.
        self.lifeline: socket.socket | None = None
        self.pid: int | None = None  # Of the program, and not of its reaper.

    def passed(self) -> Limit | None:
        """Ask once the child has ended, and before leaving its block."""
        assert self.lifeline
        with suppress(BlockingIOError):
            if name := self.lifeline.recv(_REPORT_BYTES, socket.MSG_DONTWAIT | socket.MSG_PEEK):
                return Limit(name.decode())
        return None


@asynccontextmanager
async def open_child(
    home: Home,
    argv: Sequence[str],
    *,
    cwd: str | Path = "/",
    env: Mapping[str, str] | None = None,
    stdin: int = DEVNULL,
    stdout: int = DEVNULL,
    stderr: int = DEVNULL,
    pass_fds: Sequence[int] = (),
    cleanup: bytes | None = None,
    limiter: Limiter | None = None,
) -> AsyncIterator[trio.Process]:
    """Run a program. All that it started is dead once it exits, the block ends or the host dies.

    The streams are descriptors or constants of `subprocess`. It inherits no others but `pass_fds`,
    and `env` defaults to `clean_environment()`. Raises `OSError` if it cannot be started.

    The process is the program's reaper. That passes on `terminate()`, and exits with the program's
    status, or 128 + N after signal N. To kill the program, leave the block.

    `cleanup` is a worker's request. The reaper has it carried out after killing a program that had
    not ended, so it needs no living host.
    """

    async def spawn(order: Order) -> trio.Process:
        return await trio.lowlevel.open_process(
            [sys.executable, "-I", "-S", _REAPER, *order.words],
            cwd=cwd,
            env=order.environment,
            stdin=stdin,
            stdout=stdout,
            stderr=stderr,
            pass_fds=order.descriptors,
            start_new_session=True,
        )

    environment = clean_environment() if env is None else env
    async with under_reaper(spawn, home, argv, environment, pass_fds, cleanup, limiter) as process:
        yield process


@asynccontextmanager
async def under_reaper(
    spawn: Callable[[Order], Awaitable[R]],
    home: Home,
    argv: Sequence[str],
    environment: Mapping[str, str],
    pass_fds: Sequence[int],
    cleanup: bytes | None,
    limiter: Limiter | None,
) -> AsyncIterator[R]:
    """`open_child`, however the reaper comes to be."""
    lifeline, theirs = socket.socketpair()
    with lifeline:
        with theirs, ExitStack() as files:
            kept = [theirs.fileno(), _written(files, cleanup) if cleanup else -1]
            limits = limiter.limits.words(limiter.ram_disks, limiter.given_bytes) if limiter else []
            order = Order(
                [str(home.root), *map(str, kept), *limits, "--", *argv],
                {**(limiter.limits.variables if limiter else {}), **environment},
                [each for each in (*kept, *pass_fds) if each != -1],
            )
            process = await spawn(order)
        program = None
        try:
            program = await _started(lifeline, argv[0])
            if limiter:
                limiter.lifeline, limiter.pid = lifeline, program
            yield process
        finally:
            lifeline.close()
            with trio.CancelScope(shield=True):
                await _await_end(process, program)


def _written(files: ExitStack, cleanup: bytes) -> int:
    file = files.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    file.write(greeting() + cleanup)
    file.seek(0)
    return file.fileno()


async def _started(lifeline: socket.socket, name: str) -> int:
    await trio.lowlevel.wait_readable(lifeline)
    report = lifeline.recv(_REPORT_BYTES)
    if not report:
        raise OSError(f"the process that was to run {name} ended at once")
    if (program := int(report)) < 0:
        raise OSError(-program, os.strerror(-program), name)
    return program


async def _await_end(reaper: Reaper, program: int | None) -> None:
    reaper.send_signal(signal.SIGCONT)  # A stopped reaper would be waited for forever.
    if await reaper.wait() < 0 and program:
        # Someone killed the reaper itself, so the program's process group is all that is known.
        with suppress(OSError):
            os.killpg(program, signal.SIGKILL)
    for stream in (reaper.stdin, reaper.stdout, reaper.stderr):
        if stream is not None:
            await stream.aclose()


def greeting() -> bytes:
    """The first thing that `worker.py` reads. Requests follow."""
    return pickle.dumps([str(Path(folder).absolute()) for folder in sys.path])


def request(function: Callable[[*Arguments], object], *arguments: *Arguments) -> bytes:
    pickled = pickle.dumps((function, arguments))
    return len(pickled).to_bytes(8) + pickled
