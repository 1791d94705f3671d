"""What queries and commands are given: a way to run SQL, and nothing else."""

from collections.abc import Callable
from functools import cache
from itertools import repeat
from typing import Any, TypeVar, TypeVarTuple

import apsw
import msgspec

from harness.store.fact import Fact as Fact
from harness.store.memo import Memo

R = TypeVar("R")
T = TypeVar("T")
Keys = TypeVarTuple("Keys")

Argument = str | int | float | bytes | None


class Db:
    """Reads. Rows become records by their column names."""

    def __init__(self, connection: apsw.Connection, memo: Memo | None = None) -> None:
        self._connection = connection
        self._memo = memo

    def recall(self, query: Callable[["Db", *Keys], T], *arguments: *Keys) -> T:
        """For a query that depends on nothing but the database and its arguments.

        Its answer is kept if the `Memo` watches all that it came from, so never change it.
        """
        if (memo := self._memo) is None:
            return query(self, *arguments)
        if (question := (query, arguments)) in memo.answers:
            kept: T = memo.answers[question]
            return kept
        answer = query(noting := _Noting(self._connection), *arguments)
        if all(map(memo.watches, noting.statements)):
            memo.keep(question, answer)
        return answer

    def rows(self, sql: str, *arguments: Argument) -> list[tuple[Any, ...]]:
        return self._connection.execute(sql, arguments).fetchall()

    def column(self, sql: str, *arguments: Argument) -> list[Any]:
        return [row[0] for row in self.rows(sql, *arguments)]

    def value(self, sql: str, *arguments: Argument) -> Any:
        """The first column of the first row, or None."""
        rows = self.rows(sql, *arguments)
        return rows[0][0] if rows else None

    def all(self, record: type[R], sql: str, *arguments: Argument) -> list[R]:
        cursor = self._connection.execute(sql, arguments)
        try:
            names = [name for name, _ in cursor.get_description()]
        except apsw.ExecutionCompleteError:
            return []
        rows = map(dict, map(zip, repeat(names), cursor.fetchall()))
        return [msgspec.convert(row, record, strict=False) for row in rows]

    def one(self, record: type[R], sql: str, *arguments: Argument) -> R | None:
        records = self.all(record, sql, *arguments)
        return records[0] if records else None


class _Noting(Db):
    def __init__(self, connection: apsw.Connection) -> None:
        super().__init__(connection)
        self.statements: set[str] = set()

    def rows(self, sql: str, *arguments: Argument) -> list[tuple[Any, ...]]:
        self.statements.add(sql)
        return super().rows(sql, *arguments)

    def all(self, record: type[R], sql: str, *arguments: Argument) -> list[R]:
        self.statements.add(sql)
        return super().all(record, sql, *arguments)


class Tx(Db):
    """Reads and writes, inside the command's transaction."""

    def __init__(
        self, connection: apsw.Connection, now: float, synced: bool, memo: Memo | None = None
    ) -> None:
        super().__init__(connection, memo)
        self.now = now
        self.synced = synced  # Whether it will be on disk before anyone outside hears of it.
        self.facts: list[Fact] = []

    def run(self, sql: str, *arguments: Argument) -> int:
        """Returns how many rows were changed."""
        self._connection.execute(sql, arguments)
        return self._connection.changes()

    def insert(self, table: str, /, **columns: Argument) -> int:
        """Add one row, and return its id. `RETURNING` would build a temporary table for that."""
        self._connection.execute(_insert(table, *columns), tuple(columns.values()))
        return self._connection.last_insert_rowid()

    def publish(self, fact: Fact) -> None:
        self.facts.append(fact)

    def attempt(self, command: Callable[["Tx"], T]) -> T:
        """Run `command` under a savepoint. If it raises, its writes and its facts are undone."""
        facts = len(self.facts)
        self._connection.execute("SAVEPOINT attempt")
        try:
            result = command(self)
        except BaseException:
            del self.facts[facts:]
            if self._memo:
                self._memo.forget()
            # A full disk rolls back the whole transaction, savepoints included.
            if self._connection.in_transaction:
                self._connection.execute("ROLLBACK TO attempt; RELEASE attempt")
            raise
        self._connection.execute("RELEASE attempt")
        return result


@cache
def _insert(table: str, *columns: str) -> str:
    return f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})"


def as_json(value: object) -> str:
    """For a JSON column, or for a list to unpack with `json_each`."""
    return msgspec.json.encode(value).decode()
