"""Reading another program's database."""

import shutil
from collections.abc import Iterable
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import apsw

from harness.errors import Refusal


def read(path: Path, queries: Iterable[str]) -> list[list[str]]:
    """The first column of each query. One that does not fit its schema has no rows.

    It reads a private copy, since even a reader makes or changes files beside a database.
    """
    try:
        with TemporaryDirectory() as folder:
            copy = shutil.copyfile(path, f"{folder}/copy")
            with suppress(FileNotFoundError):
                shutil.copyfile(f"{path}-wal", f"{copy}-wal")
            with closing(apsw.Connection(copy)) as connection:
                return [_column(connection, query) for query in queries]
    except (OSError, apsw.Error) as error:
        raise Refusal("file-error", f"Cannot read {path}: {error}.") from None


def _column(connection: apsw.Connection, query: str) -> list[str]:
    try:
        return [str(row[0]) for row in connection.execute(query)]
    except apsw.SQLError:
        return []
