"""Copies of the database, which no host has open."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TypeVar

import apsw

from harness.cores import beside
from harness.errors import Refusal
from harness.store import schema, wal
from harness.store.connection import connect
from harness.store.faults import SchemaAltered
from harness.store.reader import read_once
from harness.store.transaction import Db, Tx

T = TypeVar("T")


@contextmanager
def snapshot(
    path: Path,
    copy: Path,
    barrier: Callable[[Callable[[], object]], object],
    query: Callable[[Db], T],
) -> Iterator[T]:
    """Copy it during the block, as of the instant at which `barrier` calls its argument.

    The block gets what `query` finds at that instant. It is all one read transaction, so the host's
    commits neither wait for it nor restart it.
    """

    def copying() -> None:
        with closing(_disposable(copy)) as target, target.backup("main", source, "main") as backup:
            backup.step()
        source.close()  # A purge waits for every reader, and the block may go on for long.
        _upgrade(copy)

    with _refusing(), closing(connect(path, read_only=True)) as source:
        barrier(lambda: source.execute("BEGIN; SELECT 1 FROM sqlite_schema LIMIT 1").fetchall())
        wal.flush(path)
        found = query(Db(source))
        with beside(copying):
            yield found


def read_original(path: Path, query: Callable[[Db], T]) -> T:
    """Of the database that a copy is to replace. Whatever is wrong with it is a Refusal."""
    with _refusing():
        return read_once(path, query)


def require_sound(copy: Path) -> None:
    """Reads every page. Table by table, which spares the search index's slow check of its own."""
    tables = "SELECT name FROM sqlite_schema WHERE type = 'table' AND rootpage"
    with _refusing(), closing(_disposable(copy)) as connection:
        for (table,) in [("sqlite_schema",), *connection.execute(tables)]:
            if connection.pragma("quick_check", table) != "ok":
                raise apsw.CorruptError("it is damaged")


def adopt(copy: Path) -> None:
    """Bring a copy from elsewhere to this generation. It must have the schema of its own."""
    try:
        with _refusing():
            _upgrade(copy)
    except SchemaAltered as altered:
        raise Refusal(
            "file-altered",
            f"The backup's database is not as BotHarness makes it: {altered.difference}.",
        ) from None


def _upgrade(copy: Path) -> None:
    generations = schema.generations()
    with closing(_disposable(copy)) as connection:
        if not (generation := schema.checked_generation(connection, generations)):
            raise SchemaAltered(generation, "it has no tables")
        if generation < len(generations):
            schema.migrate(connection, generations, generation)


@contextmanager
def editing(copy: Path, now: float, *, compact: bool = False) -> Iterator[Tx]:
    """After a failure the copy must be discarded. With `compact`, deleted rows leave no trace."""
    with _refusing(), closing(_disposable(copy)) as connection:
        connection.pragma("foreign_keys", True)
        connection.execute("BEGIN")
        yield Tx(connection, now, synced=True)
        connection.execute("COMMIT")
        if compact:
            connection.execute("VACUUM")


def _disposable(copy: Path) -> apsw.Connection:
    connection = apsw.Connection(str(copy))
    try:
        connection.config(apsw.SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0)
        connection.pragma("synchronous", "off")
        connection.pragma("journal_mode", "delete")
    except apsw.Error:
        connection.close(force=True)
        raise
    return connection


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except apsw.Error as error:
        raise Refusal(
            "disk-full" if isinstance(error, apsw.FullError) else "database-unavailable",
            f"The database could not be copied ({error}). Check the disk. Nothing was changed.",
        ) from error
