"""The one way to a bot's Memory. Git runs in a worker, one operation at a time for each bot."""

import logging
import os
import time
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager, suppress
from functools import partial
from itertools import count
from math import inf
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar, TypeVarTuple
from weakref import WeakValueDictionary

import trio

from actors.memory.publisher import Publisher
from actors.processes.workers import Workers
from actors.store.database import Database
from actors.store.facts import Facts
from harness.access.records import Reach, RootKind
from harness.audiences.records import Audience
from harness.bots import registry as bots
from harness.errors import Refusal
from harness.home import Home
from harness.ids import BotId
from harness.memory import creating, notices, operations, remotes, scanning
from harness.memory.records import Work

if TYPE_CHECKING:
    from harness.memory.repository import Repository

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

logger = logging.getLogger(__name__)

LOCAL_SECONDS = 120
REMOTE_SECONDS = 600


class Memories:
    def __init__(self, home: Home, database: Database, facts: Facts, workers: Workers) -> None:
        self.importing = trio.Lock()  # An import clears away what any other left unfinished.
        self.personas: defaultdict[BotId, trio.Lock] = defaultdict(trio.Lock)
        self.notes: WeakValueDictionary[Audience, trio.Lock] = WeakValueDictionary()
        self.home = home
        self.database = database
        self.workers = workers
        self.publisher = Publisher(home, database, facts)
        self._locks: defaultdict[BotId, trio.Lock] = defaultdict(trio.Lock)
        self._at_work: defaultdict[BotId, list[Work]] = defaultdict(list)
        self._calls: Counter[BotId] = Counter()

    def exists(self, bot_id: BotId) -> bool:
        return creating.is_created(self.home.memory(bot_id))

    async def prepare(self, bot_id: BotId, reach: Reach) -> None:
        """Make the Host's own folders of a Reach. They work even if Git does not."""
        for root in reach.roots:
            if root.kind is RootKind.MEMORY:
                with tolerating(bot_id):
                    await self.create_if_missing(bot_id)
            elif root.kind not in (RootKind.GRANT, RootKind.SHARED, RootKind.SKILLS):
                _make(Path(root.path))

    async def run(
        self,
        bot_id: BotId,
        operation: "Callable[[Repository, *Arguments], T]",
        *arguments: *Arguments,
        seconds: float = LOCAL_SECONDS,
    ) -> T:
        """If this is cancelled, the next operation finishes what it had begun to change."""
        await self.create_if_missing(bot_id)
        async with self._locks[bot_id]:
            with _limited(seconds):
                return await self._perform(bot_id, operation, *arguments)

    async def settled(self, bot_id: BotId) -> None:
        """Wait for the operations that have begun, the Memory's creation among them."""
        async with self._locks[bot_id]:
            pass

    async def clone(
        self,
        bot_id: BotId,
        url: str,
        commit: str | None,
        author: str,
        environment: Mapping[str, str],
        then: Callable[[], Awaitable[T]],
    ) -> T:
        """`then` creates the bot, once the clone is in place. If it refuses, the clone goes."""
        remotes.require_url(url)
        folder, discard = self.home.memory(bot_id), True
        try:
            with _limited(REMOTE_SECONDS):
                await self.workers.run(creating.clone, folder, url, commit, author, environment)
            with trio.CancelScope(shield=True):
                created = await then()
            discard = False
            return created
        finally:
            if discard:
                with trio.CancelScope(shield=True):
                    await trio.to_thread.run_sync(creating.discard, folder)

    async def scan(self, bot_id: BotId, *, gently: bool = False) -> None:
        """Take a checkpoint if anything has changed, and tell the bot of what it did not do."""
        await self.create_if_missing(bot_id)
        async with self._locks[bot_id]:
            with _limited(LOCAL_SECONDS):
                await self._scan(bot_id, gently=gently)

    @asynccontextmanager
    async def at_work(self, bot_id: BotId, *, removes: bool) -> AsyncIterator[None]:
        """What changes in the Memory during the block is the bot's own doing."""
        work = Work(time.time(), inf, removes)
        self._at_work[bot_id].append(work)
        self._calls[bot_id] += 1
        try:
            async with self.publisher.writing(bot_id):
                yield
        finally:
            done = partial(
                notices.add_work, bot_id=bot_id, done=Work(work.began, time.time(), removes)
            )
            with trio.CancelScope(shield=True), suppress(Refusal):
                await self.database.write(done, synced=False)
            self._at_work[bot_id].remove(work)

    async def create_if_missing(self, bot_id: BotId) -> None:
        if self.exists(bot_id):
            return
        async with self._locks[bot_id]:
            if self.exists(bot_id):
                return
            folder = self.home.memory(bot_id)
            bot = self.database.peek(partial(bots.get, id_or_name=bot_id))
            try:
                await self.workers.run(creating.create, folder, bot.persona, bot.name)
            except Exception:
                await trio.to_thread.run_sync(creating.hold_place, folder, bot.persona)
                raise
            await self._scan(bot_id, gently=False)

    async def start_anew(self, bot_id: BotId) -> Path:
        """Returns where its history now is. The files stay, as uncommitted changes."""
        async with self._locks[bot_id]:
            if not self.exists(bot_id):
                raise Refusal("not-found", "That Memory has no history yet.")
            bot = self.database.peek(partial(bots.get, id_or_name=bot_id))
            taken = self.home.all_of_memory(bot_id)
            places = (self.home.old_history(bot_id, number) for number in count(1))
            aside = next(each for each in places if each not in taken)
            with trio.CancelScope(shield=True), _limited(LOCAL_SECONDS):
                folder = self.home.memory(bot_id)
                await self.workers.run(creating.start_anew, folder, bot.persona, bot.name, aside)
            return aside

    async def _scan(self, bot_id: BotId, *, gently: bool) -> None:
        peek, began, calls = self.database.peek, time.time(), self._calls[bot_id]
        last = peek(partial(notices.baseline, bot_id=bot_id))
        done = peek(partial(notices.work, bot_id=bot_id))
        scan = scanning.scan_gently if gently else scanning.scan
        work = [*done, *self._at_work[bot_id]]
        scanned = await self._perform(bot_id, scan, last, work)
        if last and self._calls[bot_id] != calls:
            return  # A tool began meanwhile, whose edits this scan could not know for the bot's.
        if scanned or done or peek(partial(notices.is_due, bot_id=bot_id)):
            record = partial(notices.record, bot_id=bot_id, began=began, scanned=scanned)
            with trio.CancelScope(shield=True):
                await self.database.write(record)

    async def _perform(
        self,
        bot_id: BotId,
        operation: "Callable[[Repository, *Arguments], T]",
        *arguments: *Arguments,
    ) -> T:
        folder = self.home.memory(bot_id)
        return await self.workers.run(partial(operations.perform, folder, operation, *arguments))


def credential_places() -> dict[str, str]:
    return {name: os.environ[name] for name in remotes.ENVIRONMENT if name in os.environ}


@contextmanager
def tolerating(bot_id: BotId) -> Iterator[None]:
    """For what a bot can do without: a failure is logged, and goes no further."""
    try:
        yield
    except Exception as error:
        expected = isinstance(error, Refusal | OSError)
        logger.warning("the Memory of %s: %s", bot_id, error, exc_info=not expected)


@contextmanager
def _limited(seconds: float) -> Iterator[None]:
    with trio.move_on_after(seconds):
        yield
        return
    raise Refusal(
        "timeout", f"Git took over {seconds:.0f} s and was stopped. See the Memory's status."
    )


def _make(folder: Path) -> None:
    if not folder.is_dir():
        folder.mkdir(parents=True, exist_ok=True)
