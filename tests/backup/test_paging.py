"""The size before a backup, and its lists a page at a time."""

import os

from harness.orchestration import lifecycle
from harness.portability.backup import paging, saving
from harness.portability.backup.records import Obstacle, Omitted
from tests.backup import profiles
from tests.backup.test_running_host import replace


async def pages(world, method, **params):
    found = [await world.call(method, **params)]
    while cursor := found[-1]["cursor"]:
        found.append(await world.call(method, **params, cursor=cursor))
    return found


async def test_the_size_comes_first_and_each_list_is_paged(world, tmp_path_factory):
    file, names = str(tmp_path_factory.mktemp("out") / "file"), ["Ada", "Bo", "Cy", "Di", "Ed"]
    for name in names[1:]:
        await world.runtime.database.write(lambda tx, name=name: lifecycle.create(tx, name, "main"))
    (folder := world.home.scratches("bot_1") / "ses_1").mkdir(parents=True)
    (folder / "result").write_bytes(bytes(5_000_000))
    for number in range(7):
        os.mkfifo(folder / str(number))
    await world.call("memory.add", bot_id="Ada", files={"a.md": "It leaves nothing out."})

    size, without = [await world.call("backup.size", sessions=each) for each in (True, False)]
    made = await world.call("backup.export", path=file)

    assert size["parts"]["scratch"] == 5_000_000 and "scratch" not in without["parts"]
    assert 5_000_000 < made["unpacked_bytes"] <= size["bytes"] < size["needed_bytes"]
    assert size["omission_count"] == made["omission_count"] == 7 and made["bot_count"] == 5
    backups = [each["backup"] for each in await pages(world, "backup.inspect", path=file, limit=2)]
    assert [len(each["omissions"]) for each in backups] == [2, 2, 2, 1]
    assert sorted(name for each in backups for name in each["bots"].values()) == names
    for each in backups:
        assert [need["bot_id"] for need in each["dependencies"]] == [*each["bots"]]

    await replace(world, file)
    first = await world.call("backup.checklist", limit=2)
    await world.call("backup.activate", bot_id="Ada")  # It moves no other to an earlier page.
    second = await world.call("backup.checklist", limit=2, cursor=first["cursor"])
    assert [bot["name"] for bot in first["bots"] + second["bots"]] == names[:4]
    (only,) = (await world.call("backup.checklist", bot_id="ed"))["bots"]
    assert only["name"] == "Ed"
    wrong = await world.refusal("backup.inspect", path=file, cursor=first["cursor"])
    assert wrong.code == "invalid-cursor"


def test_a_page_of_long_paths_fits_a_frame(tmp_path):
    whole = saving.save(profiles.make(tmp_path / "home"), tmp_path / "file")
    whole.backup.omissions.extend([Omitted("\1" * 4000, Obstacle.TOO_LONG)] * 200)
    first = paging.page(whole)
    assert first.cursor and 0 < len(first.backup.omissions) < 2**20 / 24_000
