"""What each module declares of its tables in its `tables.toml`, and the writes that this allows.

Apart from these, only the module whose schema creates a table writes it. Every table has an entry.
An empty one is copied by a backup and left alone by a purge, unless the purge calls a command of
its module. An export holds only what its own code gathers.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

import msgspec

from harness import cursors
from harness.ids import AudienceId, BotId, SessionId
from harness.store.steps import MODULES
from harness.store.transaction import Argument, Tx, as_json


class Table(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    # The column that names a bot or one of its Sessions, if the row goes when that bot is purged.
    # If the table has an `audience_id` or names a Session, the row goes with a forgotten audience,
    of_bot: str | None = None
    outlives_audience: bool = False  # unless this is set.
    with_sessions: bool = False  # It is empty in a backup that leaves Sessions out.
    # The columns that may quote a message. A purge takes passages out of them, as the rest says.
    quoting: tuple[str, ...] = ()
    # These three are SQL. What no bot made after seeing the text is only reported.
    made_by: str = "bot_id"
    made_in: str = "'home'"  # The audience.
    made_at: str = "NULL"  # Null: when the call that holds the same text was made.
    in_use: bool = False  # It still acts, so losing an ordinary word to a coincidence does harm.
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


def erase_bot(tx: Tx, bot_id: BotId, session_ids: Sequence[SessionId]) -> None:
    """Foreign keys must be deferred."""
    ids = as_json([bot_id, *session_ids])
    for name, table in declared().items():
        if column := table.of_bot:
            tx.run(f"DELETE FROM {name} WHERE {column} IN (SELECT value FROM json_each(?))", ids)


def erase_audience(tx: Tx, audience_id: AudienceId, session_ids: Sequence[SessionId]) -> None:
    """Of one other than `home`. Foreign keys must be deferred."""
    ids = as_json([audience_id, *session_ids])
    for name, table in declared().items():
        if table.of_bot and not table.outlives_audience:
            columns = tx.column("SELECT name FROM pragma_table_info(?)", name)
            column = next((c for c in ("audience_id", "session_id") if c in columns), table.of_bot)
            tx.run(f"DELETE FROM {name} WHERE {column} IN (SELECT value FROM json_each(?))", ids)


def leave_out_sessions(tx: Tx) -> None:
    for name, table in declared().items():
        if table.with_sessions:
            tx.run(f"DELETE FROM {name}")


def set_quoting(tx: Tx, name: str, column: str, key: Mapping[str, Argument], text: str) -> None:
    """If the column is unique and another row reads the same, a few characters are added."""
    assert column in declared()[name].quoting
    where = " AND ".join(f"{each} = ?" for each in key)
    sql = f"UPDATE OR IGNORE {name} SET {column} = ? WHERE {where}"
    if not tx.run(sql, text, *key.values()):
        tx.run(sql, f"{text} {cursors.digest(key)[:4]}", *key.values())
