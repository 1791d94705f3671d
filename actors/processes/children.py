"""Starting a program so that nothing of it can be left behind."""

import os
import pickle
import signal
import socket
import sys
import tempfile
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import ExitStack, asynccontextmanager, suppress
from pathlib import Path
from subprocess import DEVNULL
from typing import TypeVarTuple

import trio

from actors.processes.environment import clean_environment
from harness.home import Home
from harness.sandbox.limits import Limits
from harness.sandbox.records import Limit

Arguments = TypeVarTuple("Arguments")

_REAPER = str(Path(__file__).with_name("reaper.py"))
_REPORT_BYTES = 12


class Limiter:
    """The limits of one child, and which of them ended it."""

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.ram_disks: list[str] = []  # As the child sees them.
        self.given_bytes = 0  # Of the largest file that is written for it as it starts.
        self.lifeline: socket.socket | None = None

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
    environment = clean_environment() if env is None else env
    lifeline, theirs = socket.socketpair()
    with lifeline:
        with theirs, ExitStack() as files:
            kept = [theirs.fileno(), _written(files, cleanup) if cleanup else -1]
            reaper = [sys.executable, "-I", "-S", _REAPER, str(home.root)]
            limits = limiter.limits.words(limiter.ram_disks, limiter.given_bytes) if limiter else []
            process = await trio.lowlevel.open_process(
                [*reaper, *map(str, kept), *limits, "--", *argv],
                cwd=cwd,
                env={**(limiter.limits.variables if limiter else {}), **environment},
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                pass_fds=[each for each in (*kept, *pass_fds) if each != -1],
                start_new_session=True,
            )
        program = None
        try:
            program = await _started(lifeline, argv[0])
            if limiter:
                limiter.lifeline = lifeline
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


async def _await_end(reaper: trio.Process, program: int | None) -> None:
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
