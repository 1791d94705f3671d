"""What each generation's schema is, and that a database with any other is refused."""

import hashlib
import tomllib
from contextlib import closing
from pathlib import Path

import apsw
import pytest

from harness.errors import Refusal
from harness.store import conformance, schema, steps
from harness.store.transaction import Tx, as_json
from tests.kit.waiting import pass_time
from tests.kit.world import eventually
from tests.store.test_upgrades import contents, leave_in_log, rows

ROOT = Path(__file__).parents[2]
# Never change a line: put the change in the next generation's steps. Add one at each release.
RELEASED = {1: "d37dcd0f0d1270e59bb9827dfafdabf0"}


def fingerprint(connection):
    """Of the schema, and of the rows that a new database begins with."""
    tx = Tx(connection, 0, synced=True)
    tables = tx.column(
        """SELECT name FROM pragma_table_list
           WHERE type = 'table' AND name NOT GLOB 'sqlite_*' ORDER BY name"""
    )
    found = [*conformance.definitions(tx).items()], [tx.rows(f"SELECT * FROM {t}") for t in tables]
    return hashlib.sha256(as_json(found).encode()).hexdigest()[:32]


@pytest.mark.parametrize("generation", RELEASED)
def test_a_released_generation_never_changes(generation):
    with closing(apsw.Connection(":memory:")) as connection:
        steps.run(Tx(connection, 0, synced=True), steps.generations()[:generation])
        assert fingerprint(connection) == RELEASED[generation]


def test_no_step_is_left_out():
    files = [file for file in (ROOT / "harness").rglob("schema[._][0-9]*") if file.suffix != ".pyc"]
    assert len(files) == sum(map(len, steps.generations())), "Is its module in steps.MODULES?"


def test_the_modules_are_in_their_import_order():
    contracts = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]
    (layers,) = [
        each["layers"] for each in contracts["contracts"] if each.get("containers") == ["harness"]
    ]
    heights = {name: -n for n, layer in enumerate(layers) for name in layer.split(" | ")}
    assert list(steps.MODULES) == sorted(
        steps.MODULES, key=lambda name: heights[name.partition(".")[0]]
    )


def test_a_module_takes_its_steps_after_those_that_it_imports(tmp_path, monkeypatch):
    """In the alphabet, `access` comes before `bots`."""
    files = {
        "access/schema.1.sql": "INSERT INTO ran (step) VALUES ('access 1')",
        "access/schema.2.sql": "INSERT INTO ran (step) VALUES ('access 2')",
        "bots/schema.1.sql": "CREATE TABLE ran (step)",
        "bots/schema.2.sql": "INSERT INTO ran (step) VALUES ('bots 2')",
        "bots/schema_2.py": "def upgrade(tx): tx.run('INSERT INTO ran VALUES (?)', 'Python')",
    }
    for module in steps.MODULES:
        (tmp_path / "sample_steps" / module.replace(".", "/")).mkdir(parents=True)
    for name, text in files.items():
        (tmp_path / "sample_steps" / name).write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    schema.upgrade(path := tmp_path / "db", steps.generations("sample_steps"))
    assert rows(path, "SELECT * FROM ran") == [
        ("access 1",),
        ("bots 2",),
        ("Python",),
        ("access 2",),
    ]


def rewriting(name, old, new):
    return f"""PRAGMA writable_schema = on;
        UPDATE sqlite_schema SET sql = replace(sql, '{old}', '{new}') WHERE name = '{name}'"""


ALTERATIONS = {
    "ALTER TABLE bots DROP COLUMN description": "the table bots lacks the column description",
    "ALTER TABLE bots ADD COLUMN mood TEXT": "the table bots was altered",
    "DROP TABLE avatars": "the table avatars is missing",
    "DROP INDEX open_approvals": "the index open_approvals is missing",
    "CREATE TABLE recipes (name)": "the table 'recipes' was added",
    "CREATE TRIGGER t AFTER INSERT ON bots BEGIN SELECT 1; END": "the trigger 't' was added",
    rewriting("avatars", "NOT NULL", ""): "the table avatars was altered",
}


@pytest.mark.parametrize("generation", [1, len(steps.generations())])
@pytest.mark.parametrize(("change", "words"), ALTERATIONS.items(), ids=range(len(ALTERATIONS)))
def test_a_database_with_another_schema_is_refused_and_not_touched(
    tmp_path, generation, change, words
):
    schema.upgrade(path := tmp_path / "db", steps.generations()[:generation])
    leave_in_log(path, change)
    before = contents(path)
    with pytest.raises(Refusal, match=f"its generation, {generation}: {words}"):
        schema.upgrade(path, steps.generations())
    assert contents(path) == before
    assert not schema.superseded(path)


@pytest.mark.parametrize("generation", [0, 1])
def test_a_database_that_claims_another_generation_is_refused(tmp_path, generation):
    schema.upgrade(path := tmp_path / "db", steps.generations())
    rows(path, f"PRAGMA user_version = {generation}")
    with pytest.raises(Refusal, match=f"schema of its generation, {generation}"):
        schema.upgrade(path, steps.generations())


def test_a_database_from_other_steps_of_the_same_generation_is_refused(tmp_path):
    *earlier, last = steps.generations()
    schema.upgrade(path := tmp_path / "db", [*earlier, last])
    with pytest.raises(Refusal, match="the table later is missing"):
        schema.upgrade(path, [*earlier, [*last, "CREATE TABLE later (x)"]])


@pytest.mark.parametrize(
    "change",
    [
        "ANALYZE; VACUUM",
        "DELETE FROM schema_digest",
        "ALTER TABLE avatars RENAME TO faces; ALTER TABLE faces RENAME TO avatars",
        rewriting("avatars", "NOT NULL", "NOT  /* really */ NULL"),
    ],
)
def test_what_means_the_same_is_accepted(tmp_path, change):
    schema.upgrade(path := tmp_path / "db", steps.generations())
    rows(path, change)
    assert not schema.upgrade(path, steps.generations())


def test_a_launch_runs_no_step(tmp_path, monkeypatch):
    schema.upgrade(path := tmp_path / "db", steps.generations()[:1])
    assert schema.upgrade(path, steps.generations())
    rows(path, "VACUUM")
    monkeypatch.setattr(steps, "run", lambda *_: pytest.fail("the steps were run"))
    assert not schema.upgrade(path, steps.generations())


async def test_a_host_says_what_was_altered_and_goes_on_when_it_is_undone(clock, world):
    await world.ask("before")
    await world.crash()
    rows(world.home.database, "ALTER TABLE bots RENAME COLUMN description TO blurb")
    await world.start()
    error = await world.refusal("bot.list")
    assert error.code == "database-unavailable"
    assert "the table bots lacks the column description" in error.message

    async def is_open():
        return world.runtime.database.problem is None

    rows(world.home.database, "ALTER TABLE bots RENAME COLUMN blurb TO description")
    await pass_time(clock, 60)
    await eventually(is_open, True)
    await world.ask("after")
    assert await world.said() == ["re: before", "re: after"]
