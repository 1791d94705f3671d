"""A table belongs to the module whose schema creates it."""

import re
import tomllib
from pathlib import Path

import pytest

from harness.store import rewriting, tables

ROOT = Path(__file__).parents[1]
STEPS = {file: file.read_text() for file in sorted((ROOT / "harness").rglob("schema.*.sql"))}
OWNERS = {
    name: file.parent
    for file, sql in STEPS.items()
    for name in re.findall(r"(?:CREATE (?:VIRTUAL |TEMP )?TABLE|RENAME TO) (\w+)", sql)
}
DROPPED = {name for sql in STEPS.values() for name in re.findall(r"DROP TABLE (\w+)", sql)}
VERBS = r"(?:INTO|(?<!DO )(?<!AFTER )UPDATE(?: OR \w+)?|DELETE\s+FROM|(?:ALTER|DROP) TABLE)"
WRITE = re.compile(rf"""\b{VERBS}[\s"]+(\w+|\{{)|\.insert\(\s*"(\w+)"|(?<=tx)\.insert\(""")
# These write whichever table they are given.
GENERAL = {ROOT / "harness/store/transaction.py", ROOT / "harness/store/tables.py"}


def written(source):
    """Where a name is computed, it may be any table that the file names in quotes. It needs one."""
    names = {in_sql or inserted or "{" for in_sql, inserted in WRITE.findall(source)}
    if "{" in names and (quoted := OWNERS.keys() & re.findall(r'"(\w+)"', source)):
        return names - {"{"} | quoted
    return names


@pytest.mark.parametrize(
    ("source", "names"),
    [
        ('"INSERT OR IGNORE INTO bots VALUES (1) ON CONFLICT DO UPDATE SET a = 1"', {"bots"}),
        ('"UPDATE OR IGNORE bots SET a = 1", "DELETE FROM "\n"cards"', {"bots", "cards"}),
        ('tx.insert(\n    "bots", name=1); "SELECT * FROM cards"', {"bots"}),
        ('for table in ("bots", "other"): f"DELETE FROM {table}"', {"bots"}),
        ("tx.insert(imported_name, a=1)", {"{"}),
    ],
)
def test_writes_are_found(source, names):
    assert written(source) == names


def test_only_its_owner_writes_a_table():
    writes = {
        (file, name)
        for package in ("harness", "actors", "gateway")
        for file in (ROOT / package).rglob("*")
        if file.suffix in (".py", ".sql") and file not in GENERAL
        for name in written(file.read_text())
    }
    assert {name for _, name in writes} >= OWNERS.keys()
    assert [(file, name) for file, name in writes if OWNERS.get(name) not in file.parents] == [
        # The owner's step has run before there are these messages to point to.
        (ROOT / "harness/messaging/schema.2.sql", "attachment_uses")
    ]


def test_its_owner_declares_what_a_purge_and_a_backup_do_with_every_table(tmp_path):
    files = (ROOT / "harness").rglob("tables.toml")
    declarations = [
        (name, file.parent) for file in files for name in tomllib.loads(file.read_text())
    ]
    assert sorted(declarations) == sorted(each for each in OWNERS.items() if each[0] not in DROPPED)
    with rewriting.transaction(tmp_path / "botharness.db", 0) as tx:
        assert list(tables.declared()) == tx.column(
            """SELECT name FROM pragma_table_list
               WHERE type IN ('table', 'virtual') AND name NOT LIKE 'sqlite%' ORDER BY name"""
        )
        tables.erase_all(tx, "bot_1", None, [])
        erased = {name for name, table in tables.declared().items() if table.of_bot}
        references = tx.rows(
            'SELECT name, "table" FROM sqlite_schema, pragma_foreign_key_list(name)'
        )
        # Any other would refer to rows that are gone. A story's Session has no bot.
        assert {name for name, parent in references if parent in erased} - erased == {"stories"}
        for name, table in tables.declared().items():
            assert table.part_of in (None, *OWNERS)
            for column in table.quoting:
                made = f"{table.made_by}, {table.made_in}, {table.made_at}"
                tx.rows(f"SELECT {column}, {made} FROM {name}")


def test_both_clients_have_words_for_each_table_that_a_purge_can_name():
    cli = (ROOT / "gateway/cli/commands/purge.py").read_text()
    web = (ROOT / "gateway/web/chat/purge-report.js").read_text()
    named = {table.part_of or name for name, table in tables.declared().items() if table.quoting}
    assert [name for name in named if f'"{name}": "' not in cli or f" {name}: t(" not in web] == []


def test_logs_are_read_only_through_their_module():
    """A query of its own would miss the events that are packed."""
    readers = [
        file
        for package in ("harness", "actors", "gateway")
        for file in (ROOT / package).rglob("*.py")
        if OWNERS["session_events"] != file.parent
        and re.search("session_(events|packs)", file.read_text())
    ]
    assert readers == []
