"""What one call costs: its time, the host's CPU, and how long another client is kept waiting."""

import math
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from pathlib import Path
from typing import Any

import trio
from trio_websocket import ConnectionClosed

_PING = "activity.unsubscribe"  # It does nothing, on the event loop.
_PING_SECONDS = 0.001


class Meter:
    def __init__(self, pid: int) -> None:
        self._pid = pid
        self.seconds = self.cpu_seconds = self.loop_seconds = math.nan
        self.answer_bytes = 0
        self._began = self._ended = math.nan
        self._pings: list[tuple[float, float]] = []

    @contextmanager
    def running(self) -> Iterator[None]:
        before, self._began = self._cpu(), time.perf_counter()
        yield
        self._ended = time.perf_counter()
        spent = {thread: total - before.get(thread, 0) for thread, total in self._cpu().items()}
        self.seconds = self._ended - self._began
        self.cpu_seconds, self.loop_seconds = sum(spent.values()), spent.get(self._pid, 0)

    @asynccontextmanager
    async def probing(self, world: Any) -> AsyncIterator[None]:
        """A client of its own keeps calling the host during the block."""
        over = False

        async def ping() -> None:
            with suppress(ConnectionClosed):  # Replacing the profile sends every client away.
                while not over:
                    began = time.perf_counter()
                    await rpc.call(_PING)
                    self._pings.append((began, time.perf_counter()))
                    await trio.sleep(_PING_SECONDS)

        async with world.connect() as rpc, trio.open_nursery() as nursery:
            nursery.start_soon(ping)
            yield
            over = True

    @property
    def stall_seconds(self) -> float | None:
        """The slowest of the other client's calls that were under way meanwhile, if it made any."""
        during = [b - a for a, b in self._pings if a < self._ended and b > self._began]
        return max(during, default=0) if self._pings else None

    def _cpu(self) -> dict[int, float]:
        """By thread, where Linux says. Worker processes and commands are not in it."""
        found = {}
        for thread in Path(f"/proc/{self._pid}/task").glob("*"):
            with suppress(OSError):
                found[int(thread.name)] = int((thread / "schedstat").read_text().split()[0]) / 1e9
        return found
