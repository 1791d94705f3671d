"""Changing a database that nobody else writes to, so that no byte of what was removed stays."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import apsw

from harness.store import schema
from harness.store.connection import connect
from harness.store.faults import DatabaseUnavailable
from harness.store.transaction import Tx

_READERS_MILLISECONDS = 120_000  # An export reads from one snapshot to its end.


@contextmanager
def transaction(path: Path, now: float) -> Iterator[Tx]:
    """Publishing its facts is the caller's matter."""
    with _explaining():
        schema.upgrade(path, schema.generations())
        with closing(connect(path, read_only=False)) as connection:
            connection.pragma("foreign_keys", True)
            connection.pragma("fullfsync", True)
            connection.pragma("temp_store", "memory")
            with connection:
                connection.pragma("defer_foreign_keys", True)
                yield Tx(connection, now, synced=True)


def rebuild(path: Path) -> None:
    """Overwrite every page with those of a copy of only the live rows, and empty the log.

    It is one transaction in the same file, so readers go on, and a crash leaves the old pages.
    A database that an upgrade replaced goes too.
    """
    staged = path.with_name(f"{path.name}.rebuilding")
    with _explaining(), closing(connect(path, read_only=False)) as current:
        current.pragma("fullfsync", True)
        current.pragma("wal_autocheckpoint", 0)
        current.set_busy_timeout(_READERS_MILLISECONDS)
        schema.discard_superseded(path)
        schema.discard(staged)
        try:
            staged.touch(0o600)
            current.execute("VACUUM INTO ?", (str(staged),))
            _overwrite(current, staged)
        finally:
            schema.discard(staged)
        _empty_log(current)


def _overwrite(current: apsw.Connection, staged: Path) -> None:
    with (
        closing(connect(staged, read_only=True)) as clean,
        current.backup("main", clean, "main") as backup,
    ):
        backup.step()


def _empty_log(current: apsw.Connection) -> None:
    current.wal_checkpoint(mode=apsw.SQLITE_CHECKPOINT_TRUNCATE)


@contextmanager
def _explaining() -> Iterator[None]:
    try:
        yield
    except (apsw.Error, OSError) as error:
        raise DatabaseUnavailable(error) from error
