"""The one way to a bot's Memory. Git runs in a worker, one operation at a time for each bot."""

import logging
from collections import defaultdict
from functools import partial
from pathlib import Path

import trio

from actors.database import Database
from actors.processes.workers import Workers
from harness.access.records import Reach, RootKind
from harness.bots import registry as bots
from harness.home import Home
from harness.ids import BotId
from harness.memory import operations

logger = logging.getLogger(__name__)


class Memories:
    def __init__(self, home: Home, database: Database, workers: Workers) -> None:
        self._home = home
        self._database = database
        self._workers = workers
        self._locks: defaultdict[BotId, trio.Lock] = defaultdict(trio.Lock)

    async def prepare(self, bot_id: BotId, reach: Reach) -> None:
        for root in reach.roots:
            if root.kind is RootKind.MEMORY:
                await self._ensure(bot_id)
            elif root.kind is not RootKind.GRANT:
                _make(root.path)

    async def _ensure(self, bot_id: BotId) -> None:
        folder = self._home.memory(bot_id)
        if not folder.exists():
            async with self._locks[bot_id]:
                if not folder.exists():
                    bot = self._database.peek(partial(bots.get, id_or_name=bot_id))
                    await self._workers.run(operations.create, folder, bot.persona, bot.name)


def _make(folder: str) -> None:
    Path(folder).mkdir(parents=True, exist_ok=True)
