"""The flush that runs behind the commits, and the durable mark that it advances."""

import time
from collections.abc import Callable
from typing import NoReturn

import trio

from actors.kernel.pulse import Pulse
from actors.kernel.reply import Reply
from actors.kernel.threads import in_thread
from actors.meters import HOST_SECONDS, Histogram
from harness.store.faults import DatabaseUnavailable

# Settles when all that was committed before it was taken is on disk, or fails if that may be lost.
Mark = Reply[None]

_MOST_TURNS_GIVEN = 9  # Of the event loop: enough to go from a guest's message to its request.
_MOST_SECONDS_GIVEN = 0.005

_REACHED: Mark = Reply()
_REACHED.set(None)


class Flusher:
    """One flush runs at a time. All that commits meanwhile shares the next."""

    def __init__(self) -> None:
        self.mark = _REACHED
        self.seconds = Histogram(HOST_SECONDS)  # From a commit until it is on disk.
        self._due: Mark | None = None  # Its flush has not begun, so more commits can join it.
        self._due_since = 0.0
        self._asked = Pulse()

    def ask(self) -> None:
        """Something was committed that must reach the disk."""
        if self._due is None:
            self._due = self.mark = Reply()
            self._due_since = time.perf_counter()
            self._asked.fire()

    async def run(self, flush: Callable[[], None]) -> NoReturn:
        """Raises the fault of a flush. A cancellation lets the one that is running end."""
        while True:
            await self._asked.until(lambda: self._due)
            await self._give_way()
            await self.catch_up(flush)

    async def _give_way(self) -> None:
        """What a commit has set off goes first, as a rule up to its model request.

        The thread would take the GIL from it twice, and the acknowledgement a turn of the loop.
        """
        until = trio.current_time() + _MOST_SECONDS_GIVEN
        for _ in range(_MOST_TURNS_GIVEN):
            await trio.lowlevel.checkpoint()
            if trio.current_time() > until:
                return

    async def catch_up(self, flush: Callable[[], None]) -> None:
        """Make the flush that is due, if one is, even if cancelled."""
        mark, since, self._due = self._due, self._due_since, None
        if mark is None:
            return
        try:
            await in_thread(flush)
        except Exception as error:
            problem = DatabaseUnavailable(error)
            # A second try could report success for pages that the system has given up on.
            mark.fail(problem)
            self.mark.fail(problem)
            self._due, self.mark = None, _REACHED
            raise problem from error
        self.seconds.note(time.perf_counter() - since)
        mark.set(None)
