"""A stream of events that outlives its connections.

Each subscription has a link of its own, and stops reading it while its consumer is behind. So a
slow consumer holds up neither calls nor other subscriptions, and its backlog stays with the host,
which cuts the link if that grows too long. Resuming then fetches the rest from the database.
"""

from collections import deque
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import Generic, NoReturn, Self, TypeVar

import trio

from actors.kernel.pulse import Pulse
from gateway.client import frames
from gateway.client.background import open_background
from gateway.client.backoff import Backoff
from gateway.client.link import Link, open_link
from gateway.client.proving import Route
from gateway.client.topics import Topic
from harness.errors import Refusal

Event = TypeVar("Event")

READ_AHEAD = 32


class Subscription(Generic[Event]):
    """An async iterator. Cancelling a wait for the next event loses nothing."""

    def __init__(self, route: Route, topic: Topic[Event]) -> None:
        self._route = route
        self._topic = topic
        self._backoff = Backoff(route.patience)
        self._events: deque[Event] = deque()
        self._changed = Pulse()
        self._began = False
        self._ending: Exception | None = None

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Event:
        await trio.lowlevel.checkpoint()
        await self._changed.until(lambda: self._events or self._ending)
        if self._ending and not self._events:
            raise self._ending
        self._changed.fire()
        return self._events.popleft()

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Self]:
        """The block begins once the host has accepted the subscription."""
        async with open_background() as nursery:
            nursery.start_soon(self._run)
            await self._changed.until(lambda: self._began or self._ending)
            if self._ending and not self._began:
                raise self._ending
            yield self

    async def _run(self) -> None:
        try:
            while not self._ending:
                try:
                    async with open_link(self._route) as link:
                        await self._follow(link)
                except Refusal as cause:
                    self._offer(self._topic.lost())
                    # Recovery mode is worth outlasting only for a consumer that is under way.
                    refused = cause.code == "database-unavailable" and not self._began
                    if refused or not await self._backoff.wait(cause):
                        self._ending = cause
        finally:
            self._ending = self._ending or StopAsyncIteration()
            self._changed.fire()

    async def _follow(self, link: Link) -> NoReturn:
        await self._room()
        await link.send(frames.request(1, *self._topic.request()))
        self._offer(self._topic.opened(await link.receive()))
        self._began = True
        self._backoff.reset()
        while True:
            await self._room()
            self._offer(self._topic.heard(await link.receive()))

    async def _room(self) -> None:
        await self._changed.until(lambda: len(self._events) < READ_AHEAD)

    def _offer(self, events: Sequence[Event]) -> None:
        self._events.extend(events)
        self._changed.fire()
