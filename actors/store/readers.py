"""The read-only connections of an open database."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import trio

from harness.store.faults import DatabaseClosed
from harness.store.reader import Reader
from harness.store.transaction import Db

T = TypeVar("T")

_THREADS = 2


class Readers:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._on_loop = Reader(path)
        self._spare: list[Reader] = []
        self._slots = trio.Semaphore(_THREADS)
        self._closed = False

    def peek(self, query: Callable[[Db], T]) -> T:
        return self._on_loop.read(query)

    async def query(self, query: Callable[[Db], T]) -> T:
        async with self._slots:
            if self._closed:
                raise DatabaseClosed("it was just closing")
            reader = self._spare.pop() if self._spare else Reader(self._path)
            try:
                return await trio.to_thread.run_sync(reader.read, query)
            finally:
                self._spare.append(reader)

    async def close(self) -> None:
        """Waits for the queries that are running, even if cancelled. The others are refused."""
        self._closed = True
        with trio.CancelScope(shield=True):
            for _ in range(_THREADS):
                await self._slots.acquire()
        for reader in (self._on_loop, *self._spare):
            reader.close()
        for _ in range(_THREADS):
            self._slots.release()
