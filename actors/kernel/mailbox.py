"""A bounded queue of messages and levels, with one reader."""

from collections import deque
from typing import Any, Generic, NamedTuple, TypeVar

from actors.kernel.pulse import Pulse
from actors.kernel.reply import ActorGone, Reply

M = TypeVar("M")


class Envelope(NamedTuple, Generic[M]):
    message: M
    reply: Reply[Any] | None = None  # A level has none.


class Mailbox(Generic[M]):
    """First in, first out. Levels take no capacity: there is at most one of each value."""

    def __init__(self, capacity: int) -> None:
        self.changed = Pulse()
        self.closed = False
        self._capacity = capacity
        self._queue: deque[Envelope[M]] = deque()
        self._levels: set[M] = set()
        self._room = Pulse()
        self._blocked = 0

    def __len__(self) -> int:
        return len(self._queue)

    @property
    def expects_more(self) -> bool:
        """Whether anything is queued, or a sender is waiting to queue something."""
        return bool(self._queue or self._blocked)

    async def put(self, envelope: Envelope[M]) -> None:
        """Wait for room, then queue. If this is cancelled, nothing was queued."""
        self._blocked += 1
        try:
            await self._room.until(self._accepts_or_refuses)
        finally:
            self._blocked -= 1
        if self.closed:
            raise ActorGone("the actor has stopped")
        self._queue.append(envelope)
        self.changed.fire()

    def raise_level(self, level: M) -> None:
        if not self.closed and level not in self._levels:
            self._levels.add(level)
            self._queue.append(Envelope(level))
            self.changed.fire()

    def take(self) -> Envelope[M]:
        """A level is cleared as it is taken, so raising it during the work is not lost."""
        envelope = self._queue.popleft()
        if envelope.reply is None:
            self._levels.remove(envelope.message)
        else:
            self._room.fire()
        return envelope

    def close(self) -> None:
        """Refuse new messages. Those already queued can still be taken."""
        self.closed = True
        self.changed.fire()
        self._room.fire()

    def fail_asks(self, error: Exception) -> None:
        """Answer every queued ask with `error`, and keep the levels."""
        for envelope in [self.take() for _ in range(len(self))]:
            if envelope.reply is not None:
                envelope.reply.fail(error)
            else:
                self.raise_level(envelope.message)

    def _accepts_or_refuses(self) -> bool:
        return self.closed or len(self._queue) - len(self._levels) < self._capacity
