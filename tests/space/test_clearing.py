"""What expires by itself, and what goes only when the Human says so."""

import errno
import os
import random
from contextlib import closing
from math import inf
from pathlib import Path

import apsw
import pytest

from actors.host import upkeep
from harness.files import remove_tree
from harness.home import Home
from harness.portability.backup import markers, survey
from harness.space import output, scratch
from harness.space.records import StorageKind
from harness.store import schema
from harness.store.reader import read_once
from harness.times import DAY_SECONDS
from tests.kit.hands import Hands
from tests.kit.litter import litter, nest
from tests.kit.waiting import pass_time, skip_waits
from tests.kit.world import Puppet, eventually, open_world, reply, report

MIB = 2**20


@pytest.fixture
async def world(tmp_path, clock, nothing_fails_unseen):
    async with open_world(tmp_path / "home", Puppet()) as opened:
        yield opened


async def days_pass(world, clock, days):
    world.set_clock((days - 1) * DAY_SECONDS)
    await pass_time(clock, DAY_SECONDS)
    await world.settle()


async def clearable(world, **params):
    found = await world.call("storage.get", **params)
    return {each["kind"]: each["clearable"] // MIB for each in found["parts"] if each["clearable"]}


async def folder_of(world, ada, state, **more):
    """An Assignment that has left a megabyte, and reported this state."""
    worker = await ada.assignment(**more)
    await worker("write_file", path="result.txt", content="x")
    (folder,) = world.home.scratch.rglob(worker.id)
    (folder / "result.txt").write_bytes(bytes(MIB))
    if state:
        worker.request.answer(report(state, "So far."))
        await ada("wait_for_assignment", assignment_id=worker.id)
    return folder


async def test_output_expires_and_what_cannot_be_made_again_does_not(world, clock):
    ada = await Hands.of_orchestrator(world)
    (session,) = (await world.call("session.list", bot_id="Ada"))["sessions"]
    folder = world.home.output(session["session_id"])
    expiring = [folder / name for name in ("page_1.txt", "result_1.json", "shell_1.log")]
    saved = [folder / "replaced_1", folder / "downloads/a/page_1.txt"]
    for path in (*expiring, *saved):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(bytes(MIB))
    world.set_clock(60)
    assert await world.call("storage.clear") == {"bytes": 0}  # It is in a turn.
    ada.request.answer(reply("Done."))
    await world.settle()
    assert await clearable(world) == {"output": 3, "saved": 2}
    assert await clearable(world, older_than_days=1) == {}

    await days_pass(world, clock, 6)
    assert all(map(Path.exists, expiring))
    await days_pass(world, clock, 2)
    assert [path for path in (*expiring, *saved) if path.exists()] == saved
    ada = await Hands.of_orchestrator(world)
    assert "Such files expire" in (await ada("read_file", path=str(expiring[0])))["message"]
    ada.request.answer(reply("Done."))
    await days_pass(world, clock, 400)
    assert all(map(Path.exists, saved))
    assert (await world.call("storage.clear", kinds=["saved"]))["bytes"] // MIB == 2
    assert (await world.refusal("storage.clear", kinds=["messages"])).code == "invalid-params"


async def test_a_scratch_folder_goes_only_if_its_work_is_over_and_the_human_says_so(
    world, clock, nursery, tmp_path
):
    nursery.start_soon(skip_waits, clock, 0.1)  # Clearing pauses between its steps.
    ada = await Hands.of_orchestrator(world)
    one, old, failed = [
        await folder_of(world, ada, s) for s in ("completed", "completed", "failed")
    ]
    blocked, running = await folder_of(world, ada, "blocked"), await folder_of(world, ada, None)
    (outside := tmp_path / "outside").mkdir()
    (outside / "kept").touch()
    litter(old, 0, outside)
    nest(old, 1200)
    (stranger := one.with_name("made by the Human")).mkdir()
    shown = await world.call("storage.get")
    assert {each["path"] for each in shown["scratch"]} == set(map(str, (one, old, failed)))
    assert (await world.call("storage.clear"))["bytes"] < MIB

    for busy in (blocked, running):
        refused = await world.refusal("storage.clear_scratch", assignment_id=busy.name)
        assert refused.code == "conflict"
    assert (await world.call("storage.clear_scratch", assignment_id=one.name))["bytes"] // MIB == 1
    assert (one.exists(), old.exists()) == (False, True)

    world.set_clock(60)
    await ada("send_assignment_request", assignment_id=one.name, text="Once more.")
    again = Hands(ada.model, await ada.model.next_assignment())
    assert "cleared your scratch folder" in again.request.raw.decode()
    await again("write_file", path="result.txt", content="new")
    again.request.answer(report("completed", "Again."))
    await ada("wait_for_assignment", assignment_id=one.name)
    await world.call("storage.clear", kinds=["scratch"], before=shown["before"])
    assert set(one.parent.iterdir()) == {one, blocked, running, stranger}
    assert (outside / "kept").exists()
    assert ".cleared" not in str(survey.take(world.home.root, ["scratch"]).excluded)

    world.set_clock(400 * DAY_SECONDS)
    await upkeep.do_round(world.runtime)
    assert one.exists()
    (restored := world.home.root / markers.ARRIVED).touch()
    os.utime(restored, (at := world.runtime.now() - 29 * DAY_SECONDS, at))
    await world.call("settings.set", scratch_days=30)
    await upkeep.do_round(world.runtime)
    assert one.exists()
    await world.call("settings.set", scratch_days=28)
    await pass_time(clock, upkeep.SOON_SECONDS)
    await eventually(left_in(one.parent), {blocked, running, stranger})


def left_in(folder):
    async def listed():
        return set(folder.iterdir())

    return listed


async def test_a_folder_that_cannot_be_removed_is_named_and_holds_up_no_other(world, monkeypatch):
    def forbidding_one(path):
        if path.name == "a":  # As for another user's files.
            raise PermissionError(errno.EACCES, "Permission denied")
        remove_tree(path)

    monkeypatch.setattr(scratch, "remove_tree", forbidding_one)
    for name in "ab":
        (world.home.scratch / ".cleared" / name).mkdir(parents=True)
    refused = await world.refusal("storage.clear", kinds=["scratch"])
    (left,) = (world.home.scratch / ".cleared").iterdir()
    assert str(left) in refused.message


@pytest.mark.parametrize("seed", range(5))
def test_expiry_takes_only_old_output_of_resting_sessions_and_follows_no_link(tmp_path, seed):
    home, rng = Home(tmp_path / "home"), random.Random(seed)
    (outside := tmp_path / "outside").mkdir()
    places = [".", "downloads", "downloads/a", "page_9.txt"]
    folders = [home.output(each) / place for each in ("ses_1", "ses_busy") for place in places]
    made = {}
    for folder in (outside, *folders):
        folder.mkdir(parents=True, exist_ok=True)
        for name in ("page_1.txt", "result_2.json", "shell_3.log", "replaced_4", "notes.txt"):
            (path := folder / name).touch()
            made[path] = rng.choice([10, 10, 30])
            os.utime(path, (made[path], made[path]))
    for link in (home.output("ses_2"), home.output("ses_1") / "page_5.txt"):
        link.symlink_to(outside)

    output.clear(home, StorageKind.OUTPUT, 20, {"ses_busy"})
    remade = [folders[0] / name for name in ("page_1.txt", "result_2.json", "shell_3.log")]
    assert {path for path in made if not path.exists()} == {p for p in remade if made[p] < 20}
    output.clear(home, StorageKind.SAVED, inf, {"ses_busy"})
    assert all(path.exists() for path in made if not path.is_relative_to(folders[0]))


async def test_the_database_gives_its_free_pages_back(world, clock, nursery):
    def grow_and_free(tx):
        tx.run("INSERT INTO settings VALUES ('ballast', hex(zeroblob(3000000)))")
        tx.run("DELETE FROM settings WHERE name = 'ballast'")

    nursery.start_soon(skip_waits, clock, 0.1)  # It pauses between its steps.
    database, file = world.runtime.database, world.home.database
    for by_itself in (False, True):
        await database.write(grow_and_free)
        await database.checkpoint()
        assert (await clearable(world), file.stat().st_size > 5 * MIB) == ({"database": 5}, True)
        await (upkeep.do_round(world.runtime) if by_itself else world.call("storage.clear"))
        assert file.stat().st_size < 2 * MIB
    assert database.peek(lambda db: db.value("PRAGMA integrity_check")) == "ok"


def test_an_upgraded_database_can_shrink_too(tmp_path):
    path = Home(tmp_path).database
    with closing(apsw.Connection(str(path))) as released:
        schema.migrate(released, schema.generations()[:1], 0)
        assert released.pragma("auto_vacuum") == 0
    schema.upgrade(path, schema.generations())
    assert read_once(path, lambda db: db.value("PRAGMA auto_vacuum")) == 2


async def test_in_recovery_mode_output_is_shown_and_cleared(world):
    (folder := world.home.output("ses_1")).mkdir(parents=True)
    (folder / "page_1.txt").write_bytes(bytes(MIB))
    world.set_clock(60)

    async def nothing():
        pass

    async with world.runtime.database.closed("of a test", nothing):
        assert await clearable(world) == {"output": 1}
        assert await world.call("storage.clear") == {"bytes": MIB}
