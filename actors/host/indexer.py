"""The Indexer: keeps the search index close behind the messages, off the wake path."""

from enum import Enum, auto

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
        self._ref = supervisor.spawn("indexer", self._run, Policy(essential=True))

    def on_posted(self, _: object) -> None:
        self._tail += 1
        self._ref.signal_after(LULL_SECONDS if self._tail < _LONGEST_TAIL else 0, _Level.LOOK)

    async def _run(self, context: Context[_Level]) -> None:
        context.after(LULL_SECONDS, _Level.LOOK)
        async for _ in context:
            self._tail = 0
            while await self._database.write(index.catch_up, synced=False):  # noqa: ASYNC110
                await trio.sleep(_BETWEEN_BATCHES_SECONDS)
