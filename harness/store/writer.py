"""The only connection that writes."""

import shutil
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Self

import apsw
import outcome

from harness.store import schema, wal
from harness.store.connection import connect
from harness.store.faults import STORAGE_FAULTS, DatabaseUnavailable
from harness.store.transaction import Fact, Tx

# With less, small writes would work and replies would not, and each try would cost a model call.
_ROOM_BYTES = 8 * 1024 * 1024


class Writer:
    """Runs batches: `stage`, then `commit`. Use it from one thread at a time.

    A method that raises `DatabaseUnavailable` has lost its whole batch, and the Writer must then
    be closed. Only `open`, `checkpoint`, `close` and the `commit` of a synced batch wait for the
    disk to flush.
    """

    def __init__(self, connection: apsw.Connection) -> None:
        self.wal_pages = 0  # Written since the last checkpoint.
        self._connection = connection
        self._synced = True
        # This also turns automatic checkpoints off, which would flush inside any commit.
        connection.set_wal_hook(self._count_pages)

    @classmethod
    def open(cls, path: Path, *, after: DatabaseUnavailable | None = None) -> Self:
        """Upgrade and open. `after` is the fault that closed it last, which must be gone."""
        connection = None
        try:
            if after and shutil.disk_usage(path.parent).free < _ROOM_BYTES:
                raise apsw.FullError("database or disk is full")
            if after and after.damaged and not path.exists():
                raise apsw.CorruptError("the damaged file is gone, and no copy is in its place")
            generations, written = schema.generations(), wal.frames_written(path)
            if schema.upgrade(path, generations, written):
                written = 0
            connection = connect(path, read_only=False)
            suspect = wal.report_loss(connection, written) or (after and after.damaged)
            if suspect and connection.pragma("quick_check", 1) != "ok":
                raise apsw.CorruptError("database disk image is malformed")
            connection.pragma("journal_mode", "wal")
            connection.pragma("synchronous", "full")
            connection.pragma("fullfsync", True)
            connection.pragma("foreign_keys", True)
            connection.pragma("temp_store", "memory")
            connection.pragma("journal_size_limit", 32 * 1024 * 1024)
            # A killed host may have left commits that were never flushed, and repeating one of
            # those writes nothing. This write flushes them before anything is acknowledged.
            connection.pragma("user_version", len(generations))
        except (apsw.Error, OSError) as error:
            if connection is not None:
                connection.close(force=True)
            raise DatabaseUnavailable(error) from error
        return cls(connection)

    def stage(
        self, commands: Sequence[Callable[[Tx], object]], now: float, *, synced: bool
    ) -> tuple[list[outcome.Maybe[object]], list[Fact]]:
        """Run commands in one transaction, each under a savepoint, so that each fails alone."""
        connection = self._connection
        tx = Tx(connection, now, synced)
        results: list[outcome.Maybe[object]] = []
        try:
            if synced != self._synced:
                connection.pragma("synchronous", "full" if synced else "normal")
                self._synced = synced
            connection.execute("BEGIN IMMEDIATE")
            for command in commands:
                try:
                    results.append(outcome.Value(tx.attempt(command)))
                except STORAGE_FAULTS:
                    raise
                except Exception as error:
                    results.append(outcome.Error(error))
                if not connection.in_transaction:
                    raise DatabaseUnavailable("its transaction was rolled back")
        except STORAGE_FAULTS as error:
            raise DatabaseUnavailable(error) from error
        return results, tx.facts

    def commit(self) -> None:
        try:
            self._connection.execute("COMMIT")
        except apsw.Error as error:
            raise DatabaseUnavailable(error) from error

    def checkpoint(self) -> None:
        try:
            self._connection.wal_checkpoint(mode=apsw.SQLITE_CHECKPOINT_PASSIVE)
        except apsw.Error as error:
            raise DatabaseUnavailable(error) from error
        self.wal_pages = 0

    def close(self) -> None:
        self._connection.close(force=True)

    def _count_pages(self, _connection: apsw.Connection, _name: str, pages: int) -> int:
        self.wal_pages = pages
        return apsw.SQLITE_OK
