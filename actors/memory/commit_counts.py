"""Counting the commits of every Memory, while opening only those that have changed."""

from typing import NamedTuple

import trio

from actors.memory.memories import Memories
from harness.ids import BotId
from harness.memory import commit_times
from harness.memory.commit_times import Stamp


class _Read(NamedTuple):
    stamp: Stamp
    since: float
    times: list[int]


class CommitCounts:
    def __init__(self) -> None:
        self._read: dict[BotId, _Read] = {}
        self._lock = trio.Lock()

    async def since(
        self, memories: Memories, bot_ids: list[BotId], since: float
    ) -> dict[BotId, list[int] | None]:
        """The times of each bot's commits since then, or None where Git cannot read them."""
        home = memories.home
        found: dict[BotId, list[int] | None] = {}
        async with self._lock:
            stamps = await trio.to_thread.run_sync(commit_times.stamps, home.memories, bot_ids)
            for bot_id, stamp in stamps.items():
                if stamp.moved_at < since:
                    continue
                read = self._read.get(bot_id)
                if read is None or read.stamp != stamp or read.since > since:
                    times = await memories.workers.run(
                        commit_times.commit_times, home.memory(bot_id), since
                    )
                    if times is None:
                        found[bot_id] = None
                        continue
                    read = self._read[bot_id] = _Read(stamp, since, times)
                found[bot_id] = [at for at in read.times if at >= since]
        return found
