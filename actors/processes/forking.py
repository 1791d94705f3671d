"""The host's side of `forker.py`."""

import marshal
import os
import signal
import socket
import sys
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager, suppress
from pathlib import Path
from subprocess import DEVNULL

import trio

from actors.processes.children import Order
from actors.processes.forker import LAST, MORE, MOST_DESCRIPTORS

_FORKER = (sys.executable, "-I", "-S", str(Path(__file__).with_name("forker.py")))


class ForkedReaper:
    """A `Reaper`. It has no pipes."""

    stdio = stdin = stdout = stderr = None

    def __init__(self, ending: socket.socket) -> None:
        self._ending = ending
        self._told = b""

    @property
    def returncode(self) -> int | None:
        with suppress(BlockingIOError):
            while self._ending.fileno() != -1:
                if told := self._ending.recv(16, socket.MSG_DONTWAIT):
                    self._told += told
                else:
                    trio.lowlevel.notify_closing(self._ending)
                    self._ending.close()
            return int(self._told.partition(b" ")[2] or -signal.SIGKILL)
        return None

    async def wait(self) -> int:
        """For one task at a time."""
        while (status := self.returncode) is None:
            with suppress(trio.ClosedResourceError):
                await trio.lowlevel.wait_readable(self._ending)
        return status

    def send_signal(self, sig: signal.Signals) -> None:
        if self.returncode is None and self._told:
            with suppress(ProcessLookupError):
                os.kill(int(self._told.split()[0]), sig)


class Forker:
    def __init__(self, control: socket.socket) -> None:
        self._control = control

    def fork(self, order: Order, output: int) -> ForkedReaper:
        """It has no input. Raises `OSError` if the forker is gone."""
        assert sys.platform == "linux"
        variables = {os.fsencode(k): os.fsencode(v) for k, v in order.environment.items()}
        told = list(map(os.fsencode, order.words)), variables, [1, 2, *order.descriptors]
        ending, theirs = socket.socketpair()
        with ExitStack() as unless_sent, theirs, os.fdopen(os.memfd_create("order"), "wb") as file:
            unless_sent.enter_context(ending)
            file.write(marshal.dumps(told))
            file.flush()
            left = [file.fileno(), theirs.fileno(), output, output, *order.descriptors]
            while left:
                some, left = left[:MOST_DESCRIPTORS], left[MOST_DESCRIPTORS:]
                socket.send_fds(self._control, [MORE if left else LAST], some)
            unless_sent.pop_all()
        return ForkedReaper(ending)


@asynccontextmanager
async def open_forker() -> AsyncIterator[Forker]:
    """It needs no reaper of its own: it runs nothing, and ends with the host's socket."""
    control, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    control.setblocking(False)
    with control:
        with theirs:
            process = await trio.lowlevel.open_process(
                [*_FORKER, str(theirs.fileno())],
                cwd="/",
                env={},
                stdin=DEVNULL,
                stdout=DEVNULL,
                stderr=DEVNULL,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        try:
            yield Forker(control)
        finally:
            process.kill()
            with trio.CancelScope(shield=True):
                await process.wait()
