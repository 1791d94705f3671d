"""A Session's requests go in one by one, since a turn gives one answer to all it reads."""

from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from math import inf
from typing import NamedTuple

import trio

PATIENCE_SECONDS = 30  # Then the next goes in anyway, so that it can steer a long turn.


class Entry(NamedTuple):
    is_alone: bool  # No other request of its conversation waits for an answer.
    let_next_in: Callable[[], None]


class Line:
    def __init__(self) -> None:
        self._front = trio.Lock()
        self._free = trio.Event()
        self._free_at = -inf  # At the latest.
        self._inside = Counter[object]()  # By conversation.

    @asynccontextmanager
    async def enter(self, conversation: object, *, is_retry: bool) -> AsyncIterator[Entry]:
        """In the order of arrival. A retry brings no message, so it neither waits nor holds up."""
        free = trio.Event()
        if not is_retry:
            async with self._front:
                if self._inside.total():
                    with trio.move_on_at(self._free_at):
                        await self._free.wait()
                self._free, self._free_at = free, trio.current_time() + PATIENCE_SECONDS
        self._inside[conversation] += 1
        try:
            yield Entry(self._inside[conversation] == 1, free.set)
        finally:
            self._inside -= Counter([conversation])
            free.set()
