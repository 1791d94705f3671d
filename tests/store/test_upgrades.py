import stat
from contextlib import closing

import apsw
import pytest

from actors.host import open_host
from harness.errors import Refusal
from harness.home import Home
from harness.store import schema

FIRST = "CREATE TABLE notes (text TEXT PRIMARY KEY); INSERT INTO notes VALUES ('old')"
SECOND = "ALTER TABLE notes ADD COLUMN stars INTEGER DEFAULT 5"
THIRD = "UPDATE notes SET stars = stars + 1"


def rows(path, sql="SELECT * FROM notes"):
    with closing(apsw.Connection(str(path))) as connection:
        return connection.execute(sql).fetchall()


def leave_in_log(path, sql):
    """Commit as a host does that is then killed: to the log, and not yet to the file."""
    with closing(apsw.Connection(str(path))) as connection:
        connection.config(apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1)
        connection.pragma("journal_mode", "wal")
        connection.execute(sql)
    assert path.with_name(f"{path.name}-wal").stat().st_size


def contents(path):
    """The shared-memory file is only an index of the log, which any reader rebuilds."""
    files = [file for file in path.parent.glob(f"{path.name}*") if not file.name.endswith("-shm")]
    return {file.name: data for file in files if (data := file.read_bytes())}


@pytest.fixture
def path(tmp_path):
    database = Home(tmp_path).database
    schema.upgrade(database, [FIRST])
    return database


def test_an_upgrade_runs_each_missing_step_once_and_keeps_the_data(path):
    for _ in range(2):
        schema.upgrade(path, [FIRST, SECOND, THIRD])
    assert rows(path) == [("old", 6)]
    assert list(path.parent.iterdir()) == [path]
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_commits_that_are_still_in_the_log_survive_an_upgrade(path):
    leave_in_log(path, "INSERT INTO notes VALUES ('logged')")
    schema.upgrade(path, [FIRST, SECOND])
    assert list(path.parent.iterdir()) == [path]
    assert rows(path) == [("old", 5), ("logged", 5)]


@pytest.mark.parametrize(
    "step",
    [
        "DELETE FROM notes; SELECT * FROM missing",
        "DELETE FROM notes; COMMIT; SELECT * FROM missing",
        "CREATE TABLE tags (note REFERENCES notes); INSERT INTO tags VALUES ('no such note')",
    ],
    ids=["error", "error after a commit", "dangling reference"],
)
def test_a_failing_step_leaves_the_old_database_as_it_was(path, step):
    before = contents(path)
    with pytest.raises((apsw.SQLError, Refusal)):
        schema.upgrade(path, [FIRST, SECOND, step])
    assert contents(path) == before


def test_the_leftovers_of_a_killed_upgrade_are_harmless(path):
    for suffix in ("", "-journal", "-wal"):
        path.with_name(f"{path.name}.upgrading{suffix}").write_bytes(b"half written" * 1000)
    schema.upgrade(path, [FIRST, SECOND])
    assert rows(path) == [("old", 5)]
    assert list(path.parent.iterdir()) == [path]


def test_the_copy_is_flushed_before_it_replaces_the_database(path, disk):
    schema.upgrade(path, [FIRST, SECOND])
    assert f"{path.resolve()}.upgrading" in set(disk.flushes) - disk.unflushed


def test_no_upgrade_happens_under_another_programs_connection(path):
    leave_in_log(path, "INSERT INTO notes VALUES ('logged')")
    with closing(apsw.Connection(str(path))) as other:
        other.execute("SELECT * FROM notes").fetchall()
        with pytest.raises((apsw.BusyError, Refusal)):
            schema.upgrade(path, [FIRST, SECOND])
    assert rows(path) == [("old",), ("logged",)]


async def test_a_host_carries_its_conversations_into_a_new_generation(world, monkeypatch):
    await world.ask("before")
    await world.crash()
    newer = [*schema.generations(), FIRST]
    monkeypatch.setattr(schema, "generations", lambda: newer)
    await world.start()
    await world.ask("after")
    assert await world.said() == ["re: before", "re: after"]
    assert world.fake.requests[1].extends(world.fake.requests[0])
    assert rows(world.home.database) == [("old",)]


@pytest.mark.parametrize("write", [rows, leave_in_log], ids=["stopped", "killed"])
async def test_a_newer_generation_is_refused_and_not_touched(path, write):
    write(path, "PRAGMA user_version = 1000")
    before = contents(path)
    with pytest.raises(Refusal) as refused:
        async with open_host(Home(path.parent)):
            pass
    assert refused.value.code == "upgrade-required"
    assert contents(path) == before


@pytest.mark.parametrize("write", [rows, leave_in_log], ids=["stopped", "killed"])
async def test_another_programs_database_is_not_touched(tmp_path, write):
    home = Home(tmp_path)
    write(home.database, FIRST)
    before = contents(home.database)
    async with open_host(home) as runtime:
        assert "another program" in runtime.database.problem.message
    assert contents(home.database) == before
