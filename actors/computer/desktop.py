"""The host's end of a driver. One that breaks the protocol or falls silent is ended."""

from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from itertools import count
from math import inf

import msgspec
import trio

from actors.computer import messages
from actors.computer.messages import Answer, Request
from actors.kernel.pulse import Pulse
from actors.monitoring.tracebacks import first_cause
from actors.net.streams import BROKEN
from actors.processes.piped import Child
from harness.errors import Refusal
from harness.ids import SessionId

ANSWER_SECONDS = 120

_EXIT_SECONDS = 1

_decode = msgspec.json.Decoder(Answer).decode


class Desktop:
    def __init__(self, scope: trio.CancelScope) -> None:
        self.seen: dict[SessionId, str] = {}  # Each Session's last outline. Without, it must look.
        self._scope = scope
        self._fate = "has ended"
        self._numbers = count(1)
        self._answers: dict[int, Answer | None] = {0: None}
        self._changed = Pulse()
        self._outgoing, self._unsent = trio.open_memory_channel[Request](inf)

    async def ask(self, wish: messages.Action | messages.Frame, next_ref: int = 1) -> Answer:
        """Cancelling this stops the action as soon as the driver can."""
        number = next(self._numbers)
        self._answers[number] = None
        self._outgoing.send_nowait(Request(number, wish, next_ref))
        try:
            return await self.answer_to(number)
        except trio.Cancelled:
            self._outgoing.send_nowait(Request(number, messages.Cancel()))
            raise

    async def answer_to(self, number: int) -> Answer:
        try:
            with trio.move_on_after(ANSWER_SECONDS):
                await self._changed.until(
                    lambda: self._answers[number] or self._scope.cancel_called
                )
        finally:
            answer = self._answers.pop(number)
        if answer is None:
            self.end()
            raise Refusal(
                "computer-gone",
                f"The desktop {self._fate}, and its programs are gone. The call may have had its "
                "effect. The next one starts it again.",
            )
        if answer.failure:
            raise Refusal(answer.failure.code, answer.failure.message)
        return answer

    def end(self) -> None:
        self._scope.cancel()
        self._changed.fire()

    async def write(self, driver: Child) -> None:
        stream = driver.process.stdio
        assert stream
        with suppress(*BROKEN):
            async for request in self._unsent:
                await stream.send_all(msgspec.json.encode(request) + b"\n")

    async def read(self, driver: Child) -> None:
        pending, stream = bytearray(), driver.process.stdio
        assert stream
        with suppress(*BROKEN, msgspec.MsgspecError, ValueError, RecursionError):
            while len(pending) <= messages.MAX_LINE_BYTES and (
                chunk := await stream.receive_some()
            ):
                pending += chunk
                if b"\n" in chunk:
                    *whole, pending = pending.split(b"\n")
                    self._answers |= {
                        each.number: each
                        for each in map(_decode, whole)
                        if each.number in self._answers
                    }
                    self._changed.fire()
        with trio.move_on_after(_EXIT_SECONDS):
            await driver.process.wait()
        self._fate = driver.fate() or self._fate
        self.end()


@asynccontextmanager
async def open_desktop(
    starting: AbstractAsyncContextManager[Child],
) -> AsyncIterator[Desktop]:
    """The block is left early if the driver ends. Raises a `Refusal` if it does not start."""
    failure: BaseException | None = None
    desktop = Desktop(life := trio.CancelScope())
    try:
        async with starting as driver, trio.open_nursery() as nursery:
            nursery.start_soon(desktop.read, driver)
            nursery.start_soon(desktop.write, driver)
            await desktop.answer_to(0)
            with life:
                yield desktop
            nursery.cancel_scope.cancel()
    except* OSError as errors:
        failure = Refusal("computer-failed", f"The desktop cannot run: {first_cause(errors)}")
    except* Refusal as refusals:
        failure = first_cause(refusals)
    finally:
        desktop.end()
    if failure:
        raise failure
