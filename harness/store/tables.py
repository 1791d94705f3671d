"""What each module declares of its tables in its `tables.toml`, and the writes that this allows.

Apart from these, only the module whose schema creates a table writes it. Every table has an entry.
An empty one is copied by a backup and left alone by a purge, unless the purge calls a command of
its module. An export holds only what its own code gathers.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path

import msgspec

from harness import cursors
from harness.ids import AudienceId, BotId, SessionId
from harness.store.steps import MODULES
from harness.store.transaction import Argument, Db, Tx, as_json

AMONG = "IN (SELECT value FROM json_each(?1))"


class Table(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    # The column that names a bot or one of its Sessions, if the row goes when that bot is purged.
    # If the table has an `audience_id` or names a Session, the row goes with a forgotten audience,
    of_bot: str | None = None
    outlives_audience: bool = False  # unless this is set.
    with_sessions: bool = False  # It is empty in a backup that leaves Sessions out.
    # The columns that may quote a message. A purge takes passages out of them, as the rest says.
    quoting: tuple[str, ...] = ()
    # For a table that grows: SQL for the rows that an index finds. ?1 has the bots that could read
    # the message, as JSON, ?2 is its Source Event, and ?3 has pairs of a bot and an audience.
    searched: str = "1"
    # These three are SQL. What no bot made after seeing the text is only reported.
    made_by: str = "bot_id"
    made_in: str = "'home'"  # The audience.
    made_at: str = "NULL"  # Of its commit. Null: that of the call that holds the same text.
    is_always_later: bool = False  # It still waits, so it is later than anything in a log.
    goes_with_turn: bool = False  # If a turn that read the text made it, it loses all of them.
    by_host: bool = False  # The Host wrote the text's structure, and programs read it again.
    part_of: str | None = None  # The table whose row it is confirmed with.


@cache
def declared() -> Mapping[str, Table]:
    """In the order of their names."""
    found: dict[str, Table] = {}
    for module in MODULES:
        file = Path(__file__).parents[1].joinpath(*module.split("."), "tables.toml")
        found |= msgspec.toml.decode(file.read_bytes(), type=dict[str, Table])
    return dict(sorted(found.items()))


def unreferenced_rows(
    db: Db, bot_id: BotId, audience_id: AudienceId | None, session_ids: Sequence[SessionId]
) -> Iterator[tuple[str, list[tuple[Argument, ...]]]]:
    """Their keys, by table. Nothing refers to these, so they can go in any order."""
    sql = 'SELECT "table" FROM sqlite_schema, pragma_foreign_key_list(name)'
    referenced = set(db.column(sql))
    ids = as_json([audience_id or bot_id, *session_ids])
    for name, where in _owned(db, of_audience=audience_id is not None):
        if name not in referenced:
            key = ", ".join(key_of(db, name))
            yield name, db.rows(f"SELECT {key} FROM {name} WHERE {where}", ids)


def erase_rows(tx: Tx, name: str, keys: Sequence[tuple[Argument, ...]]) -> None:
    where = " AND ".join(f"{each} = ?" for each in key_of(tx, name))
    for key in keys:
        tx.run(f"DELETE FROM {name} WHERE {where}", *key)


def erase_sessions(tx: Tx, session_ids: Sequence[SessionId]) -> None:
    """An Assignment with its Subagents, once their `unreferenced_rows` are gone."""
    columns = {"sessions": "session_id", "assignments": "assignment_id"} | {
        name: table.of_bot
        for name, table in declared().items()
        if table.of_bot in ("session_id", "assignment_id")
    }
    _erase(tx, ((name, f"{column} {AMONG}") for name, column in columns.items()), session_ids)


def erase_all(
    tx: Tx, bot_id: BotId, audience_id: AudienceId | None, session_ids: Sequence[SessionId]
) -> None:
    """Of a bot, or of one of its audiences other than `home`."""
    owned = _owned(tx, of_audience=audience_id is not None)
    _erase(tx, owned, [audience_id or bot_id, *session_ids])


def key_of(db: Db, name: str) -> list[str]:
    sql = "SELECT name FROM pragma_table_info(?) WHERE pk ORDER BY pk"
    return db.column(sql, name) or ["rowid"]


def _owned(db: Db, *, of_audience: bool) -> list[tuple[str, str]]:
    """Each table, with SQL for its rows. ?1 has the ids of their owner and of its Sessions."""
    owned = []
    for name, table in declared().items():
        if table.of_bot and not (of_audience and table.outlives_audience):
            sql = "SELECT name FROM pragma_table_info(?)"
            columns = db.column(sql, name) if of_audience else []
            if "audience_id" in columns:  # Its indexes leave `home` out.
                owned.append((name, f"audience_id {AMONG} AND audience_id != 'home'"))
            elif "session_id" in columns:
                owned.append((name, f"session_id {AMONG}"))
            elif not (of_audience and table.of_bot == "bot_id"):
                owned.append((name, f"{table.of_bot} {AMONG}"))
    return owned


def _erase(tx: Tx, owned: Iterable[tuple[str, str]], ids: Sequence[str]) -> None:
    tx.run("PRAGMA defer_foreign_keys = ON")
    for name, where in owned:
        tx.run(f"DELETE FROM {name} WHERE {where}", as_json(ids))


def leave_out_sessions(tx: Tx) -> None:
    for name, table in declared().items():
        if table.with_sessions:
            tx.run(f"DELETE FROM {name}")


def set_quoting(
    tx: Tx, name: str, column: str, key: Mapping[str, Argument], old: str, new: str
) -> None:
    """Unless it has changed. If it is unique and another row reads the same, it gets a suffix."""
    assert column in declared()[name].quoting
    where = " AND ".join(f"{each} = ?" for each in (*key, column))
    sql = f"UPDATE OR IGNORE {name} SET {column} = ? WHERE {where}"
    if not tx.run(sql, new, *key.values(), old):
        tx.run(sql, f"{new} {cursors.digest(key)[:4]}", *key.values(), old)
