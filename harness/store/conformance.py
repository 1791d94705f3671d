"""Whether a database has exactly the schema that its generation's steps make."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import closing
from functools import lru_cache

import apsw

from harness.store import steps
from harness.store.steps import Generations
from harness.store.transaction import Db, Tx, as_json

_OBJECTS = """
    SELECT type, name, coalesce(sql, '') FROM sqlite_schema
    WHERE NOT (type = 'table' AND name GLOB 'sqlite_stat[1-4]') ORDER BY type != 'table', name"""
_TOKEN = re.compile(r"""--[^\n]*|/\*.*?\*/|('(?:[^']|'')*'|\w+|[^\s"])""", re.DOTALL)
_MOST_NAMED = 3


def difference(connection: apsw.Connection, generations: Generations) -> str | None:
    """In words, how it differs from a new database that these steps have made."""
    with closing(apsw.Connection(":memory:")) as new:
        new.deserialize("main", _new_database(tuple(map(tuple, generations))))
        found = list(_differences(Db(connection), Db(new)))
    more = [f"and {len(found) - _MOST_NAMED} more"] if len(found) > _MOST_NAMED else []
    return "; ".join([*found[:_MOST_NAMED], *more]) or None


def remember(connection: apsw.Connection, generations: Generations) -> None:
    """Note that there is no difference."""
    if connection.table_exists("main", "schema_digest"):
        digest = _digest(Db(connection), generations)
        connection.execute(
            "DELETE FROM schema_digest; INSERT INTO schema_digest (digest) VALUES (?)", (digest,)
        )


def is_remembered(connection: apsw.Connection, generations: Generations) -> bool:
    """Whether neither the steps nor the schema have changed since `remember`."""
    db = Db(connection)
    return bool(
        db.value("SELECT 1 FROM pragma_table_info('schema_digest') WHERE name = 'digest'")
        and db.value("SELECT 1 FROM schema_digest WHERE digest = ?", _digest(db, generations))
    )


def definitions(db: Db) -> dict[tuple[str, str], list[str]]:
    """The tokens of each table, index, view and trigger, by its kind and name.

    What a version of SQLite may write in its own way is left out: comments, spaces, the quotes
    around a name, and the insides of the tables that it keeps for a search index.
    """
    its_own = set(db.column("SELECT name FROM pragma_table_list WHERE type = 'shadow'"))
    return {
        (kind, name): [] if name in its_own else list(filter(None, _TOKEN.findall(sql)))
        for kind, name, sql in db.rows(_OBJECTS)
    }


@lru_cache(maxsize=4)
def _new_database(generations: Generations) -> bytes:
    with closing(apsw.Connection(":memory:")) as new:
        with new:
            steps.run(Tx(new, now=0, synced=True), generations)
        return new.serialize("main") or b""


def _digest(db: Db, generations: Generations) -> str:
    both = as_json((steps.sources(generations), db.rows(_OBJECTS)))
    return hashlib.sha256(both.encode()).hexdigest()


def _differences(db: Db, new: Db) -> Iterator[str]:
    found, wanted = definitions(db), definitions(new)
    for kind, name in wanted | found:
        if (kind, name) not in found:
            yield f"the {kind} {name} is missing"
        elif (kind, name) not in wanted:
            yield f"the {kind} {name!r} was added"
        elif found[kind, name] != wanted[kind, name]:
            has = _columns(db, name)
            missing = [column for column in _columns(new, name) if column not in has]
            change = f"lacks the column {missing[0]}" if missing else "was altered"
            yield f"the {kind} {name} {change}"


def _columns(db: Db, table: str) -> list[str]:
    return db.column("SELECT name FROM pragma_table_info(?)", table)
