"""The Database: commands commit at once on the event loop, and one flush runs behind them.

A command's facts are published as it commits, before it is on disk. So whatever leaves the host on
the strength of the database first waits for the durable mark: by `write`, `durable` or `mark`.
"""

import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from enum import Enum, auto
from functools import partial
from pathlib import Path
from typing import TypeVar

import trio
from msgspec import Struct

from actors.kernel.actor import Context, Policy, Supervisor
from actors.kernel.pulse import Pulse
from actors.kernel.reply import Reply
from actors.kernel.threads import in_thread
from actors.store.facts import Facts
from actors.store.flusher import Flusher
from actors.store.readers import Readers
from actors.store.states import COMMANDS_WAIT, NEXT, State
from harness.errors import Refusal
from harness.store.faults import DatabaseClosed, DatabaseUnavailable
from harness.store.transaction import Db, Fact, Tx
from harness.store.writer import Writer

T = TypeVar("T")

logger = logging.getLogger(__name__)

_QUIET_SECONDS = 0.004  # The commits of one wake are closer than this.
_MOST_QUIET_WAITS = 25
_REOPEN_SECONDS = 2
_REOPEN_DAMAGED_SECONDS = 60  # Each try then reads the whole file.
# The log is folded into the database at a lull. The more pages it has, the shorter a lull will do.
_LULL_SECONDS_BY_PAGES = {6000: 0, 3000: 0.002, 1000: 0.05}


class DatabaseLost(Fact, frozen=True):
    """The host has entered recovery mode, or is about to."""


class _Level(Enum):
    CHECKPOINT = auto()
    CLOSE = auto()
    REOPEN = auto()


class _Rewrite(Struct, frozen=True):
    work: Callable[[float], list[Fact]]
    first: Sequence[Fact]
    reply: Reply[None]


class Database:
    """While `problem` is set the host is in recovery mode, and every read and write raises it.

    Commands run in their caller's task, where they take microseconds: on another thread they would
    pass the GIL back and forth at every statement. The actor does all that waits for the disk.
    """

    _writer: Writer  # These two exist while there is no `problem`.
    _readers: Readers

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
        self.state = State.CLOSED
        self.problem: Refusal | None = DatabaseClosed("it is still opening")
        self.changed = Pulse()
        self.flusher = Flusher()
        self.commit_began = 0.0  # The latest one, by `time.perf_counter()`.
        self._path = path
        self._facts = facts
        self._now = now
        self._prepare = prepare
        self._held = False  # Somebody is in a `closed` block.
        self._openings = 0  # Attempts that have ended.
        self._ref = supervisor.spawn("database", self._run, Policy(grace=5, essential=True))

    async def commit(self, command: Callable[[Tx], T], *, synced: bool = True) -> T:
        """Run a command, whole or not at all, and publish its facts. It is not on disk yet.

        This waits only where the state says so, and if it is cancelled then, nothing has run.
        Pass `synced=False` only for bookkeeping that may safely be redone after a power cut.
        """
        while self.state in COMMANDS_WAIT:
            await self.changed.next()
        self._require_open()
        self.commit_began = time.perf_counter()
        commits = self._writer.commits
        try:
            result, facts = self._writer.run(command, self._now(), synced=synced)
        except DatabaseUnavailable as problem:
            self._close(problem)
            raise
        if self._writer.commits != commits:
            self._committed(synced)
        self._publish(facts)
        return result

    async def write(self, command: Callable[[Tx], T], *, synced: bool = True) -> T:
        """`commit`, and unless it is bookkeeping, wait until it is on disk.

        It always lets other tasks run. One that is cancelled, or refused, may have committed.
        """
        result = await self.commit(command, synced=synced)
        if synced:
            await self.durable()
        else:
            await trio.lowlevel.checkpoint()
        return result

    async def durable(self) -> None:
        """Wait until all that has been committed, bookkeeping aside, is on disk."""
        self._require_open()
        await self.flusher.mark.wait()

    def peek(self, query: Callable[[Db], T]) -> T:
        """Run a query of a few index lookups, with no checkpoint."""
        self._require_open()
        try:
            # The writer's pages are warm, where a reader drops its own at every commit.
            return (self._writer.read if self.state is State.OPEN else self._readers.peek)(query)
        except DatabaseUnavailable as problem:
            self._close(problem)
            raise

    async def query(self, query: Callable[[Db], T]) -> T:
        """Run a query of any size, on another thread."""
        self._require_open()
        try:
            result = await self._readers.query(query)
        except DatabaseClosed:
            raise
        except DatabaseUnavailable as problem:
            self._close(problem)
            raise
        self._require_open()  # It may have seen what a failed flush has lost.
        return result

    async def rewrite(
        self, work: Callable[[float], list[Fact]], first: Sequence[Fact] = ()
    ) -> None:
        """Run `work` on a thread, with connections of its own. Reads go on, and commands wait.

        `first` is published once commands wait, and the facts of `work` before the next one runs.
        """
        await self._ref.ask(partial(_Rewrite, work, first))

    async def lull(self, *, at_once: bool = False) -> None:
        """Wait for a moment between wakes. On a host that is never quiet, a tenth of a second.

        `at_once` does not wait if it has been quiet already.
        """
        if at_once and time.perf_counter() - self.commit_began > _QUIET_SECONDS:
            return
        for _ in range(_MOST_QUIET_WAITS):
            latest = self.commit_began
            await trio.sleep(_QUIET_SECONDS)
            if self.commit_began == latest:
                return

    async def checkpoint(self) -> None:
        """Fold the log into the database now, as far as readers allow."""
        await self.rewrite(lambda _: [])

    def checkpoint_soon(self) -> None:
        """As when the log has grown long, so no client is told of a pause."""
        self._ref.signal(_Level.CHECKPOINT)

    async def first_attempt(self) -> None:
        """Wait until the database is open or has failed to. Raises what waiting cannot cure."""
        await self.changed.until(lambda: self._openings)
        self._require_curable()

    async def try_again(self) -> None:
        """If it is closed, wait for one attempt to open it."""
        if self.problem:
            before = self._openings
            self._ref.signal(_Level.REOPEN)
            await self.changed.until(lambda: self._openings > before)

    def is_lasting(self) -> bool:
        """Whether it is open, and not about to be closed."""
        return self.problem is None and not self._held

    @asynccontextmanager
    async def closed(self, why: str, first: Callable[[], Awaitable[None]]) -> AsyncIterator[None]:
        """Recovery mode for the block. Leaving it waits for one attempt to open again.

        `first` lets those who use it stop, if it is still open.
        """
        self._require_curable()
        if self._held:
            raise DatabaseClosed(why)
        self._held = True
        try:
            if self.problem is None:
                self._facts.publish(DatabaseLost())
                await first()
            while self.state is not State.CLOSED:
                self._close(DatabaseClosed(why))
                await self.changed.next()
            yield
        finally:
            self._held = False
            self.changed.fire()
            await self.try_again()

    def _require_open(self) -> None:
        if self.problem is not None:
            raise self.problem.with_traceback(None)

    def _require_curable(self) -> None:
        if not isinstance(self.problem, DatabaseUnavailable):
            self._require_open()

    def _publish(self, facts: Sequence[Fact]) -> None:
        for fact in facts:
            self._facts.publish(fact)

    def _committed(self, synced: bool) -> None:
        if synced:
            self.flusher.ask()
        for least, lull in _LULL_SECONDS_BY_PAGES.items():
            if self._writer.wal_pages >= least:
                return self._ref.signal_after(lull, _Level.CHECKPOINT)
        return None

    def _enter(self, state: State) -> None:
        assert state in NEXT[self.state], f"the database cannot go from {self.state} to {state}"
        self.state = state
        self.changed.fire()

    def _close(self, problem: Refusal) -> None:
        """Refuse everything from now on. The actor closes the connections."""
        if self.problem is None:
            self._note(problem)
            self._enter(State.CLOSING)
            self._ref.signal(_Level.CLOSE)
            self._facts.publish(DatabaseLost())

    def _note(self, problem: Refusal) -> None:
        is_news = self.problem is None or self.problem.message != problem.message
        if is_news and not isinstance(problem, DatabaseClosed):
            logger.error("recovery mode: %s", problem.message)
        self.problem = problem

    def _fault(self) -> DatabaseUnavailable | None:
        """What closed it last, unless that was on purpose."""
        broken = self.problem if isinstance(self.problem, DatabaseUnavailable) else None
        return None if isinstance(broken, DatabaseClosed) else broken

    async def _run(self, context: Context[_Level | _Rewrite]) -> None:
        while True:
            if not self._held and await self._open():
                await self._serve(context)
            damaged = (fault := self._fault()) and fault.damaged
            context.after(_REOPEN_DAMAGED_SECONDS if damaged else _REOPEN_SECONDS, _Level.REOPEN)
            async for message in context:
                if isinstance(message, _Rewrite):
                    await self._rewrite(message)  # Which refuses it.
                elif message is _Level.REOPEN:
                    break
            else:
                return

    async def _open(self) -> bool:
        def connect(now: float, after: DatabaseUnavailable | None) -> tuple[Writer, Readers]:
            self._prepare(now, after is not None)
            writer = Writer.open(self._path, after=after)
            try:
                return writer, Readers(self._path)
            except BaseException:
                writer.close()
                raise

        self._enter(State.OPENING)
        try:
            self._writer, self._readers = await in_thread(
                partial(connect, self._now(), self._fault())
            )
        except Refusal as problem:
            self._note(problem)
        else:
            if self._fault():
                logger.info("the database is open again")
            self.problem = None
        finally:
            self._openings += 1
            self._enter(State.CLOSED if self.problem else State.OPEN)
        return self.problem is None

    async def _serve(self, context: Context[_Level | _Rewrite]) -> None:
        """However this ends, what was committed is flushed or given up, and all is closed."""
        try:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(self._flush, self.flusher.run)
                async for message in context:
                    if isinstance(message, _Rewrite):
                        await self._rewrite(message)
                    elif message is _Level.CHECKPOINT and self.problem is None:
                        await self._alone(State.CHECKPOINTING, lambda _: [])
                    if self.problem:
                        break
                self._close(DatabaseClosed("the host is stopping"))
                nursery.cancel_scope.cancel()
        finally:
            self._close(DatabaseClosed("it is starting again"))
            try:
                await self._flush(self.flusher.catch_up)
                await self._readers.close()
                await in_thread(self._writer.close)
            finally:
                self._enter(State.CLOSED)

    async def _flush(self, how: Callable[[Callable[[], None]], Awaitable[None]]) -> None:
        try:
            await how(self._writer.flush)
        except DatabaseUnavailable as problem:
            self._close(problem)
            self._note(problem)  # Also if it was closing anyway: the next opening has to know.

    async def _rewrite(self, message: _Rewrite) -> None:
        refusal = self.problem or await self._alone(State.REWRITING, message.work, message.first)
        if refusal:
            message.reply.fail(refusal)
        else:
            message.reply.set(None)

    async def _alone(
        self, state: State, work: Callable[[float], list[Fact]], first: Sequence[Fact] = ()
    ) -> Refusal | None:
        """Do `work` and then a checkpoint, while commands wait. Returns what refused either."""

        def on_thread(now: float) -> list[Fact]:
            facts = work(now)
            self._writer.checkpoint()
            return facts

        if state is State.REWRITING:
            self._writer.memo.forget()
        self._enter(state)
        self._publish(first)
        try:
            await self.durable()
            self._publish(await in_thread(partial(on_thread, self._now())))
            refused = None
        except Refusal as refusal:
            refused = refusal
        if isinstance(refused, DatabaseUnavailable):
            self._close(refused)
        if self.state is state:
            self._enter(State.OPEN)
        return refused
