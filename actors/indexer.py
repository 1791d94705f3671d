"""The Indexer: keeps the search index close behind the messages, off the wake path."""

from enum import Enum, auto

import trio

from actors.kernel.actor import Context
from actors.runtime import Runtime
from harness.search import index

LULL_SECONDS = 0.25
# Searches read what is not indexed directly, so that tail is kept short even with no lull.
_LONGEST_TAIL = 512


class Level(Enum):
    POSTED = auto()
    LULL = auto()


async def indexer(runtime: Runtime, context: Context[Level]) -> None:
    posted = 0
    context.after(LULL_SECONDS, Level.LULL)
    async for level in context:
        posted += 1
        if level is Level.POSTED and posted < _LONGEST_TAIL:
            context.after(LULL_SECONDS, Level.LULL)
            continue
        posted = 0
        while await runtime.database.write(index.catch_up, synced=False):
            await trio.lowlevel.checkpoint()
