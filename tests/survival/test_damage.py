"""A damaged database is refused or reported. It never passes for a new or a whole one."""

import random
import shutil
from contextlib import closing

import apsw
import pytest

from harness.store import schema
from tests.kit.fake_model import say
from tests.kit.rpc import RpcError
from tests.kit.waiting import pass_time
from tests.kit.world import echo, open_world
from tests.store.test_recovery_mode import health, recover

PAGE = 4096
TEXTS = [text for number in range(6) for text in (f"t{number}", f"re: t{number}")]


@pytest.fixture
async def world(tmp_path):
    """Stopped, and left as a kill leaves it: half its messages in the file, half in the log."""
    async with open_world(tmp_path / "home") as world:
        for number in range(6):
            if number == 3:
                await world.restart()
            await world.ask(f"t{number}")
        await world.settle()
        shutil.copytree(world.home.root, tmp_path / "killed")
        await world.crash()
        world.log = world.home.root / "botharness.db-wal"
        for path in (world.home.database, world.log):
            shutil.copy(tmp_path / "killed" / path.name, path)
        yield world


def overwrite(path, offset, data):
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(data)


async def texts(world):
    return [message["text"] for message in await world.timeline()]


async def is_refused_and_left_alone(world, clock, spoil):
    path = world.home.database
    good, log = path.read_bytes(), world.log.read_bytes()
    spoil(path)
    await world.start()
    await pass_time(clock, 60)
    assert (await health(world), world.log.exists()) == (503, True)
    assert world.log.read_bytes() == log
    path.with_name("copy").write_bytes(good)
    path.with_name("copy").replace(path)
    await recover(world, clock)
    assert await texts(world) == TEXTS


@pytest.mark.parametrize("size", [0, 1, 100, None])
async def test_a_file_cut_to_nothing_is_not_a_new_profile(world, clock, size):
    def spoil(path):
        path.unlink() if size is None else path.write_bytes(path.read_bytes()[:size])

    await is_refused_and_left_alone(world, clock, spoil)


async def test_a_host_that_starts_afresh_is_caught(world, clock, monkeypatch):
    monkeypatch.setattr(schema, "_refuse_remains", lambda path: None)
    with pytest.raises(AssertionError, match="200"):
        await is_refused_and_left_alone(world, clock, lambda path: path.write_bytes(b""))


async def test_no_new_profile_takes_the_place_of_a_damaged_file_that_is_moved_aside(world, clock):
    world.log.unlink()
    overwrite(world.home.database, 0, b"garbage")
    await world.start()
    world.home.database.unlink()
    for _ in range(3):
        await pass_time(clock, 60)
        assert await health(world) == 503
    assert not world.home.database.exists()


@pytest.mark.parametrize("share", [0, 0.0001, 0.5])
async def test_a_damaged_log_is_reported_and_what_came_before_is_kept(world, caplog, share):
    overwrite(world.log, int(world.log.stat().st_size * share), b"\xa5" * PAGE)
    await world.start()
    kept = await texts(world)
    assert 6 <= len(kept) < len(TEXTS) and kept == TEXTS[: len(kept)]
    assert "botharness.db-wal was damaged" in caplog.text
    assert await world.ask("more") == "done"


@pytest.mark.parametrize("torn", [0, 100])
async def test_a_log_whose_last_commit_was_torn_is_no_cause_for_alarm(world, caplog, torn):
    world.log.write_bytes(world.log.read_bytes()[: -torn or None])
    await world.start()
    assert (await texts(world))[:11] == TEXTS[:11]
    assert "damaged" not in caplog.text


async def test_overwritten_pages_give_the_right_answer_or_none(world, clock, caplog):
    path, chance = world.home.database, random.Random(0)
    with closing(apsw.Connection(str(path))) as database:
        tables = ("source_events", "session_events", "admissions", "bots", "channels", "deadlines")
        tables += ("message_index_config",)
        roots = dict(database.execute("SELECT name, rootpage FROM sqlite_schema WHERE rootpage"))
    good = path.read_bytes()
    for page in [1, *(roots[table] for table in tables), *chance.sample(sorted(roots.values()), 4)]:
        for leftover in path.parent.glob("botharness.db-*"):
            leftover.unlink()
        path.write_bytes(good)
        overwrite(path, (page - 1) * PAGE, chance.choice([bytes, chance.randbytes])(PAGE))
        world.fake.script = echo
        await world.start()
        try:
            assert await texts(world) == TEXTS
            await world.ask("more")
            assert await texts(world) == [*TEXTS, "more", "re: more"]
        except RpcError as refusal:
            assert refusal.code == "database-unavailable"
        world.fake.script = lambda request: say("The doctor's call.")
        checked = (await world.call("host.check"))["findings"]
        assert not checked[0]["ok"], page
        assert str(world.home.root) not in checked[0]["detail"] + checked[0]["fix"]
        await world.crash()
