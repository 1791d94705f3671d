"""The bounded queue between the host and one client."""

import logging
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import NoReturn

import trio

from actors.kernel.pulse import Pulse

logger = logging.getLogger(__name__)

MAX_BACKLOG_CHARACTERS = 16 * 1024 * 1024
STALL_SECONDS = 10
# Past this, a client's own requests and replays wait, so that it cannot overrun itself.
_HIGH_WATER_CHARACTERS = 1024 * 1024
_WRITE_CHARACTERS = 16 * 1024  # What is queued goes out together, until it is this much.


class Outgoing:
    """Queueing never waits. A client that falls too far behind, or stops reading, is cut off."""

    def __init__(self, cut: Callable[[], None]) -> None:
        self.cut = cut
        self._frames: deque[str] = deque()
        self._backlog = 0
        self._sent = 0
        self._open = True
        self._replaying = trio.Lock()
        self._queued = Pulse()
        self._drained = Pulse()

    def put(self, frame: str) -> None:
        if not self._open:
            return
        self._frames.append(frame)
        self._backlog += len(frame)
        self._queued.fire()
        if self._backlog > MAX_BACKLOG_CHARACTERS:
            self._cut_off()

    async def room(self) -> None:
        await self._drained.until(lambda: self._backlog < _HIGH_WATER_CHARACTERS)

    @asynccontextmanager
    async def room_for_replay(self) -> AsyncIterator[None]:
        """Replays take turns, or all of them would queue a page into the same room."""
        async with self._replaying:
            await self.room()
            yield

    async def finish(self) -> None:
        """Take no more frames, and wait until those queued are sent."""
        self._open = False
        await self._drained.until(lambda: not self._backlog)

    async def pump(self, send: Callable[[list[str]], Awaitable[None]]) -> NoReturn:
        while True:
            await self._queued.until(lambda: self._frames)
            frames, size = [], 0
            while self._frames and size < _WRITE_CHARACTERS:
                frames.append(self._frames.popleft())
                size += len(frames[-1])
            await send(frames)
            self._backlog -= size
            self._sent += 1
            self._drained.fire()

    async def watch(self) -> None:
        """No timeout can free `pump` from a blocked send, so this task looks on from outside."""
        while True:
            await self._queued.until(lambda: self._backlog)
            sent = self._sent
            await trio.sleep(STALL_SECONDS)
            if self._sent == sent:
                return self._cut_off()

    def _cut_off(self) -> None:
        logger.warning("cutting off a client that does not keep up; it can reconnect and resume")
        self._open = False
        self.cut()
