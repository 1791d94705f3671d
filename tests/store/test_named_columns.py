"""No statement depends on how many columns a table has, so that a migration can add one."""

import ast
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PACKAGES = ("harness", "actors", "gateway")
NAMELESS_INSERT = re.compile(
    r"\b(?:INSERT(?:\s+OR\s+\w+)?|REPLACE)\s+INTO\s+(?>\S+\s*)(?:VALUES|SELECT|WITH|\{|$)"
)
EVERY_COLUMN = re.compile(
    r"^\s*SELECT\s+(?:DISTINCT\s+)?(?:[\w.]+,\s*)*(?:\w+\.)?\*|RETURNING\s+\*"
)
BY_POSITION = {"rows", "column", "value"}  # `all` and `one` fill records by name.


def text_of(node, names):
    """The string as far as the source tells it, with `{}` for the rest."""
    match node:
        case ast.Constant(str(text)):
            return text
        case ast.JoinedStr(parts):
            return "".join(text_of(part, names) for part in parts)
        case ast.FormattedValue(value):
            return text_of(value, names)
        case ast.BinOp(left, ast.Add(), right):
            return text_of(left, names) + text_of(right, names)
        case ast.Name(name):
            return names.get(name, "{}")
    return "{}"


def faults(source):
    """The lines of the statements that go by position."""
    names, found = {}, set()
    nodes = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.expr | ast.stmt)]
    pieces = {part for node in nodes if isinstance(node, ast.JoinedStr) for part in node.values}
    for node in sorted(nodes, key=lambda node: node.lineno):
        match node:
            case ast.Assign([ast.Name(name)], value):
                names[name] = text_of(value, names)
            case ast.Call(ast.Attribute(attr=method), [sql, *_]) if method in BY_POSITION:
                if EVERY_COLUMN.search(text_of(sql, names)):
                    found.add(node.lineno)
            case ast.Constant() | ast.JoinedStr() if node not in pieces:
                if NAMELESS_INSERT.search(text_of(node, names)):
                    found.add(node.lineno)
    return sorted(found)


def test_the_source_names_the_columns_that_it_inserts_and_unpacks():
    files = [file for package in PACKAGES for file in (ROOT / package).rglob("*.py")]
    sources = {file: file.read_text() for file in files}
    assert not [
        f"{file.relative_to(ROOT)}:{line}"
        for file, source in sources.items()
        if re.search("INTO|SELECT|RETURNING", source)
        for line in faults(source)
    ]


def test_migrations_name_the_columns_that_they_insert():
    steps = set(ROOT.glob("harness/**/schema.*.sql")) - set(ROOT.glob("harness/**/schema.1.sql"))
    assert not [step for step in steps if NAMELESS_INSERT.search(step.read_text())]


@pytest.mark.parametrize(
    ("source", "by_position"),
    [
        ('tx.run("INSERT INTO notes VALUES (?)", text)', True),
        ('tx.run("INSERT OR IGNORE INTO notes\\n SELECT text FROM drafts")', True),
        ('tx.run(f"REPLACE INTO {table} VALUES (?)", text)', True),
        ('tx.rows("DELETE FROM notes RETURNING *")', True),
        ('sql = "SELECT notes.* FROM notes"\ndb.rows(f"{sql} WHERE text = ?", text)', True),
        ('tx.run("INSERT INTO notes (text) SELECT text FROM drafts")', False),
        ('tx.run(f"INSERT INTO {table} ({columns}) VALUES (?)", text)', False),
        ('db.all(Note, "SELECT * FROM notes")', False),
        ('db.value("SELECT count(*) FROM (SELECT * FROM notes)")', False),
    ],
)
def test_a_statement_that_goes_by_position_is_noticed(source, by_position):
    assert bool(faults(source)) == by_position
