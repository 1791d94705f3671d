"""The only connection that writes."""

import os
import shutil
from collections.abc import Callable
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Self, TypeVar

import apsw

from harness.files import sync_data
from harness.store import schema, wal
from harness.store.connection import connect
from harness.store.faults import STORAGE_FAULTS, DatabaseUnavailable
from harness.store.memo import Memo
from harness.store.reader import read_on
from harness.store.transaction import Db, Fact, Tx

T = TypeVar("T")

# With less, small writes would work and replies would not, and each try would cost a model call.
_ROOM_BYTES = 8 * 1024 * 1024


class Writer:
    """Use it from one thread at a time, but for `flush`, which may run beside `run`.

    `run` and `read` never wait for the disk. After `DatabaseUnavailable`, only `flush`
    and `close` may follow.
    """

    def __init__(self, connection: apsw.Connection) -> None:
        self.commits = 0  # Those that wrote something.
        self.wal_pages = 0  # Written since the last checkpoint.
        self._older_pages = 0  # Those that a reader has kept in the log since before it.
        self.memo = Memo(connection)
        self._connection = connection
        self._log = os.open(connection.filename_wal, os.O_WRONLY)
        self._log_is_sound = True
        # This also turns automatic checkpoints off, which would flush inside any commit.
        connection.set_wal_hook(self._count)

    @classmethod
    def open(cls, path: Path, *, after: DatabaseUnavailable | None = None) -> Self:
        """Upgrade and open. `after` is the fault that closed it last, which must be gone."""
        connection = None
        try:
            if after and shutil.disk_usage(path.parent).free < _ROOM_BYTES:
                raise apsw.FullError("database or disk is full")
            if after and after.damaged and not path.exists():
                raise apsw.CorruptError("the damaged file is gone, and no copy is in its place")
            written = wal.frames_written(path)
            if schema.upgrade(path, schema.generations(), written):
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
            # After a failed flush the log may exist only in the system's cache, and no later flush
            # would write it. So it is copied out and begun anew, which a reader can hold up.
            with nullcontext() if after else suppress(apsw.BusyError):
                connection.wal_checkpoint(mode=apsw.SQLITE_CHECKPOINT_TRUNCATE)
            # Otherwise this flushes what a killed host had only written. A command that repeats
            # one of those writes nothing, and would be acknowledged from the cache.
            _touch(connection)
            connection.pragma("synchronous", "normal")
            return cls(connection)
        except (apsw.Error, OSError) as error:
            if connection is not None:
                connection.close(force=True)
            raise DatabaseUnavailable(error) from error

    def run(self, command: Callable[[Tx], T], now: float, *, synced: bool) -> tuple[T, list[Fact]]:
        """Commit a command to the log. If it raises, nothing is written."""
        connection = self._connection
        tx = Tx(connection, now, synced, self.memo)
        try:
            connection.execute("BEGIN IMMEDIATE")
            try:
                result = command(tx)
                if not connection.in_transaction:  # A full disk, whose error the command caught.
                    raise DatabaseUnavailable("its transaction was rolled back")
                connection.execute("COMMIT")
            finally:
                if connection.in_transaction:
                    connection.execute("ROLLBACK")
        except STORAGE_FAULTS as error:
            raise DatabaseUnavailable(error) from error
        return result, tx.facts

    def read(self, query: Callable[[Db], T]) -> T:
        return read_on(self._connection, query, self.memo)

    def flush(self) -> None:
        """Put on the disk all that was committed before this call, or raise `OSError`."""
        try:
            sync_data(self._log)
        except OSError:
            self._log_is_sound = False
            raise

    def checkpoint(self) -> None:
        """Fold the log into the database, as far as readers allow."""
        try:
            self._connection.wal_checkpoint(mode=apsw.SQLITE_CHECKPOINT_PASSIVE)
            self._older_pages = 0
            # The next commit begins the log anew, and flushes its header. Let it be this one.
            _touch(self._connection)
        except apsw.Error as error:
            self._log_is_sound = False
            raise DatabaseUnavailable(error) from error
        self._older_pages, self.wal_pages = self.wal_pages, 0

    def close(self) -> None:
        # SQLite checks the log's checksums when it opens it, and not when it folds it in here.
        self._connection.config(apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, not self._log_is_sound)
        self._connection.close(force=True)
        os.close(self._log)

    def _count(self, _connection: apsw.Connection, _name: str, pages: int) -> int:
        self.commits += 1
        self.wal_pages = pages - self._older_pages
        return apsw.SQLITE_OK


def _touch(connection: apsw.Connection) -> None:
    """A commit that changes nothing."""
    connection.pragma("user_version", connection.pragma("user_version"))
