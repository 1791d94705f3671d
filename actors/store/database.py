"""The Database actor: the only writer, with group commit and facts after commit."""

import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from enum import Enum, auto
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import trio
from msgspec import Struct

from actors.kernel.actor import Context, Policy, Supervisor
from actors.kernel.pulse import Pulse
from actors.kernel.reply import ActorGone, Reply
from actors.kernel.threads import in_thread
from actors.meters import HOST_SECONDS, Histogram
from actors.store.facts import Facts
from harness.errors import Refusal
from harness.store.faults import DatabaseClosed, DatabaseUnavailable
from harness.store.reader import Reader
from harness.store.transaction import Db, Fact, Tx
from harness.store.writer import Writer

T = TypeVar("T")

logger = logging.getLogger(__name__)

_BATCH = 128
_QUERY_THREADS = 2
# A disk that flushes faster than this does so on the event loop: a thread would take as long again.
_QUICK_FLUSH_SECONDS = 0.001
_REOPEN_SECONDS = 2
_REOPEN_DAMAGED_SECONDS = 60  # Each try then reads the whole file.
# The log is folded into the database at a lull. The more pages it has, the shorter a lull will do;
# even the shortest does not occur between a send and its harvest.
_LULL_SECONDS_BY_PAGES = {3000: 0.002, 1000: 0.05}
_FORCED_CHECKPOINT_PAGES = 6000


class DatabaseLost(Fact, frozen=True):
    """The host has entered recovery mode, or is about to."""


class _Write(Struct, frozen=True):
    command: Callable[[Tx], object]
    synced: bool
    reply: Reply[Any]


class _Timer(Enum):
    REOPEN = auto()
    CHECKPOINT = auto()


class _Failed(Struct, frozen=True):
    problem: DatabaseUnavailable


class _Rewrite(Struct, frozen=True):
    work: Callable[[float], list[Fact]]
    reply: Reply[None]


class _Close(Struct, frozen=True):
    why: str


_Message = _Write | _Timer | _Failed | _Rewrite | _Close


class Database:
    """While `problem` is set the host is in recovery mode, and every read and write raises it.

    Commands run on Trio's own thread, where they take microseconds, and only what waits for a slow
    disk to flush goes to another. Running them there too would pass the GIL back and forth at
    every statement.
    """

    def __init__(
        self,
        supervisor: Supervisor,
        path: Path,
        facts: Facts,
        now: Callable[[], float],
        prepare: Callable[[float, bool], None] = lambda now, again: None,
    ) -> None:
        """`prepare` runs on a thread before every opening, and may refuse it.

        It is told whether a fault has closed the database.
        """
        self._prepare = prepare
        self._held = False
        self._shut = False  # No connection is open, and none is being opened.
        self.is_rewriting = False
        self.problem: Refusal | None = DatabaseUnavailable("it is still opening")
        self.changed = Pulse()
        self.commit_seconds = Histogram(HOST_SECONDS)  # Only of those that wait for the disk.
        self.commit_began = 0.0  # The latest one, by `time.perf_counter()`.
        self._tried = False
        self._last_logged = ""
        self._path = path
        self._facts = facts
        self._now = now
        self._flushes_quickly = False  # The last time.
        self._writer: Writer | None = None
        self._peeker: Reader | None = None
        self._readers: list[Reader] = []
        self._query_slots = trio.CapacityLimiter(_QUERY_THREADS)
        policy = Policy(capacity=1024, grace=5, essential=True)
        self._ref = supervisor.spawn("database", self._run, policy)

    async def first_attempt(self) -> None:
        """Wait until the database is open or has failed to. Raises what waiting cannot cure."""
        await self.changed.until(lambda: self._tried)
        if not isinstance(self.problem, DatabaseUnavailable):
            self._require_open()

    @asynccontextmanager
    async def closed(self, why: str, first: Callable[[], Awaitable[None]]) -> AsyncIterator[None]:
        """Recovery mode for the block. Leaving it waits for one attempt to open again.

        `first` lets those who use it stop, if it is still open.
        """
        if not isinstance(self.problem, DatabaseUnavailable):
            self._require_open()
        if self._held:
            raise DatabaseClosed(why)
        self._held = True
        try:
            if self.problem is None:
                self._facts.publish(DatabaseLost())
                await first()
        except BaseException:
            self._held = False
            self.changed.fire()
            raise
        try:
            if not self._shut:
                self._ref.signal(_Close(why))
            await self.changed.until(lambda: self._shut)
            # A query that is still running would keep the file from being replaced.
            await self._finish_queries()
            yield
        finally:
            self._held = False
            await self.try_again()

    async def try_again(self) -> None:
        """If it is closed, wait for one attempt to open it."""
        if self.problem:
            self._tried = False
            self._ref.signal(_Timer.REOPEN)
            await self.changed.until(lambda: self._tried)

    def is_lasting(self) -> bool:
        """Whether it is open, and not about to be closed."""
        return self.problem is None and not self._held

    async def _finish_queries(self) -> None:
        while self._query_slots.borrowed_tokens:  # noqa: ASYNC110
            await trio.sleep(0.01)

    async def rewrite(self, work: Callable[[float], list[Fact]]) -> None:
        """Run `work` on a thread, with connections of its own. Reads go on, and commands wait.

        Its facts are published before the next command runs.
        """
        await self._ref.ask(partial(_Rewrite, work))

    async def submit(self, command: Callable[[Tx], T], *, synced: bool = True) -> Reply[T]:
        """Queue a command. Commands commit in the order they were queued, each whole or not at all.

        The reply settles after the commit and after its facts were published. Pass
        `synced=False` only for bookkeeping that may safely be redone after a power cut.
        """
        try:
            return await self._ref.submit(partial(_Write, command, synced))
        except ActorGone:
            raise DatabaseUnavailable("the host is stopping") from None

    async def write(self, command: Callable[[Tx], T], *, synced: bool = True) -> T:
        """`submit`, and wait. A cancelled write may still commit."""
        return await (await self.submit(command, synced=synced)).wait()

    async def write_at_once(self, command: Callable[[Tx], T]) -> T:
        """An unsynced `write` that runs in the caller's task if nothing else is waiting.

        That saves a wake two turns of the event loop. It is then no checkpoint.
        """
        writer = self._writer
        if not (writer and self._ref.idle) or writer.wal_pages >= _FORCED_CHECKPOINT_PAGES:
            return await self.write(command, synced=False)
        reply: Reply[T] = Reply()
        try:
            await self._commit(writer, [_Write(command, False, reply)])
        except DatabaseUnavailable as problem:
            self._ref.signal(_Failed(problem))
        return reply.result()

    def peek(self, query: Callable[[Db], T]) -> T:
        """Run a query of a few index lookups, with no checkpoint.

        It may already see a commit whose facts are about to be published.
        """
        self._require_open()
        assert self._peeker is not None
        try:
            return self._peeker.read(query)
        except DatabaseUnavailable as problem:
            self._ref.signal(_Failed(problem))
            raise

    async def query(self, query: Callable[[Db], T]) -> T:
        """Run a query of any size, on another thread."""
        async with self._query_slots:
            self._require_open()
            readers = self._readers
            reader = readers.pop() if readers else Reader(self._path)
            try:
                return await trio.to_thread.run_sync(reader.read, query)
            except DatabaseUnavailable as problem:
                self._ref.signal(_Failed(problem))
                raise
            finally:
                if readers is self._readers:
                    readers.append(reader)
                else:  # The database was closed meanwhile.
                    reader.close()

    def _require_open(self) -> None:
        if self.problem is not None:
            raise self.problem.with_traceback(None)

    async def _run(self, context: Context[_Message]) -> None:
        fault: DatabaseUnavailable | None = None
        while True:
            try:
                await self._serve(
                    context, await trio.to_thread.run_sync(self._open, fault, self._now())
                )
                return
            except Refusal as problem:
                self._shut = True
                self._fail_closed(problem)
                fault = problem if isinstance(problem, DatabaseUnavailable) else None
                damaged = fault and fault.damaged
                context.after(
                    _REOPEN_DAMAGED_SECONDS if damaged else _REOPEN_SECONDS, _Timer.REOPEN
                )
                async for message in context:
                    if isinstance(message, _Write | _Rewrite):
                        message.reply.fail(problem)
                    elif message is _Timer.REOPEN and not self._held:
                        self._shut = False
                        break
                else:
                    return

    def _open(self, after: DatabaseUnavailable | None, now: float) -> Writer:
        self._prepare(now, after is not None and not isinstance(after, DatabaseClosed))
        return Writer.open(self._path, after=after)

    async def _serve(self, context: Context[_Message], writer: Writer) -> None:
        try:
            self._writer, self._peeker = writer, Reader(self._path)
            if self._last_logged:
                logger.info("the database is open again")
                self._last_logged = ""
            self._announce(None)
            async for first in context:
                messages = [first, *context.drain(_BATCH - 1)]
                if writes := [message for message in messages if isinstance(message, _Write)]:
                    await self._commit(writer, writes)
                for message in messages:
                    if isinstance(message, _Failed):
                        raise message.problem
                    if isinstance(message, _Rewrite):
                        await self._rewrite(message)
                if close := next((each for each in messages if isinstance(each, _Close)), None):
                    raise DatabaseClosed(close.why)
                if _Timer.CHECKPOINT in messages or writer.wal_pages >= _FORCED_CHECKPOINT_PAGES:
                    await in_thread(writer.checkpoint)
                elif lull := _lull_for(writer.wal_pages):
                    context.after(lull, _Timer.CHECKPOINT)
        finally:
            self.problem = self.problem or DatabaseUnavailable("it is closed")
            self._facts.publish(DatabaseLost())  # After a crash too, which may have lost facts.
            for reader in filter(None, [self._peeker, *self._readers]):
                reader.close()
            self._writer, self._peeker, self._readers = None, None, []
            writer.close()

    async def _commit(self, writer: Writer, writes: list[_Write]) -> None:
        synced = any(write.synced for write in writes)
        self.commit_began = time.perf_counter()
        try:
            results, facts = writer.stage([w.command for w in writes], self._now(), synced=synced)
            if synced:
                await self._flush(writer, alone=len(writes) == 1)
                self.commit_seconds.note(time.perf_counter() - self.commit_began)
            else:
                writer.commit()
        except DatabaseUnavailable as problem:
            self._fail_closed(problem)
            for write in writes:
                write.reply.fail(problem)
            raise
        for fact in facts:
            self._facts.publish(fact)
        for write, result in zip(writes, results, strict=True):
            write.reply.settle(result)

    async def _flush(self, writer: Writer, *, alone: bool) -> None:
        """A batch goes to a thread on any disk, so that the next one can gather meanwhile."""

        def timed() -> None:
            began = time.perf_counter()
            writer.commit()
            self._flushes_quickly = time.perf_counter() - began < _QUICK_FLUSH_SECONDS

        if alone and self._flushes_quickly:
            timed()
        else:
            await in_thread(timed)

    async def _rewrite(self, message: _Rewrite) -> None:
        self.is_rewriting = True
        self.changed.fire()
        try:
            facts = await trio.to_thread.run_sync(message.work, self._now())
        except DatabaseUnavailable as problem:
            self._fail_closed(problem)
            message.reply.fail(problem)
            raise
        except Refusal as refusal:
            return message.reply.fail(refusal)
        finally:
            self.is_rewriting = False
            self.changed.fire()
        for fact in facts:
            self._facts.publish(fact)
        return message.reply.set(None)

    def _fail_closed(self, problem: Refusal) -> None:
        if problem.message != self._last_logged:
            logger.error("recovery mode: %s", problem.message)
            self._last_logged = problem.message
        self._announce(problem)
        self._facts.publish(DatabaseLost())

    def _announce(self, problem: Refusal | None) -> None:
        self.problem, self._tried = problem, True
        self.changed.fire()


def _lull_for(pages: int) -> float | None:
    return next((lull for least, lull in _LULL_SECONDS_BY_PAGES.items() if pages >= least), None)
