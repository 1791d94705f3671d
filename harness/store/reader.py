"""Read-only connections."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import TypeVar

import apsw

from harness.store.connection import connect
from harness.store.faults import STORAGE_FAULTS, DatabaseUnavailable
from harness.store.memo import Memo
from harness.store.transaction import Db

T = TypeVar("T")


class Reader:
    """Sees only what was committed, and never holds up the writer. One thread at a time."""

    def __init__(self, path: Path) -> None:
        try:
            self._connection = connect(path, read_only=True)
        except STORAGE_FAULTS as error:
            raise DatabaseUnavailable(error) from error

    def read(self, query: Callable[[Db], T]) -> T:
        return read_on(self._connection, query)

    def close(self) -> None:
        self._connection.close(force=True)


def read_on(connection: apsw.Connection, query: Callable[[Db], T], memo: Memo | None = None) -> T:
    """Every statement of `query` sees the same snapshot."""
    try:
        with connection:
            result = query(Db(connection, memo))
    except STORAGE_FAULTS as error:
        raise DatabaseUnavailable(error) from error
    return result


def read_once(path: Path, query: Callable[[Db], T]) -> T:
    """On a connection of its own."""
    with closing(Reader(path)) as reader:
        return reader.read(query)
