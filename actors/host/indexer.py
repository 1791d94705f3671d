"""The Indexer: keeps the search index close behind the messages, off the wake path."""

from enum import Enum, auto
from math import inf

import trio

from actors.kernel.actor import Context, Policy, Supervisor
from actors.store.database import Database
from harness.search import index

LULL_SECONDS = 0.25
# Searches read what is not indexed directly, so that tail is kept short even with no lull.
_LONGEST_TAIL = 512
# Long enough for a whole wake, which would otherwise meet another batch at each of its steps.
_BETWEEN_BATCHES_SECONDS = 0.002


class _Level(Enum):
    LOOK = auto()


class Indexer:
    def __init__(self, supervisor: Supervisor, database: Database) -> None:
        self._database = database
        self._tail = 0
        self._lull_at = -inf
        self._ref = supervisor.spawn("indexer", self._run, Policy(essential=True))

    def on_posted(self, _: object) -> None:
        """Most messages are only counted, and do not even rouse the actor."""
        self._tail += 1
        self._lull_at = trio.current_time() + LULL_SECONDS
        if self._tail in (1, _LONGEST_TAIL):
            self._ref.signal(_Level.LOOK)

    async def _run(self, context: Context[_Level]) -> None:
        context.after(LULL_SECONDS, _Level.LOOK)
        async for _ in context:
            wait = self._lull_at - trio.current_time()
            if wait > 0 and self._tail < _LONGEST_TAIL:
                context.after(wait, _Level.LOOK)
                continue
            self._tail = 0
            while await self._database.write(index.catch_up, synced=False):  # noqa: ASYNC110
                await trio.sleep(_BETWEEN_BATCHES_SECONDS)
