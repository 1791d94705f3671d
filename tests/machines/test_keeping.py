"""What a backup, an export and a purge do about Machines."""

import pytest

from harness.portability.backup import saving
from tests.backup.test_running_host import replace
from tests.export.conftest import Desk
from tests.kit.world import reply, until
from tests.machines.rig import finish
from tests.purge.test_undoing import of

pytestmark = pytest.mark.slow


async def test_a_restored_machine_is_closed_and_leaves_alone_what_the_old_profile_made(
    bench, ada, world, tmp_path
):
    saving.save(world.home, file := tmp_path / "backup")
    await (desk := Desk(tmp_path)).export(world)
    assert b"bench" not in b"".join(desk.entries().values())
    worker = await bench.assignment()

    await replace(world, file)

    await until(lambda: not bench.running)
    (bot,) = (await world.call("backup.checklist"))["bots"]
    (need,) = (each for each in bot["dependencies"] if each["kind"] == "machine")
    assert str(bench.root) in need["detail"] and "--confirm" in need["fix"]
    assert (await world.refusal("machine.test", name="bench")).code == "not-ready"
    assert (await world.call("machine.test", name="bench", confirm=True))["no_sandbox"] is None
    await world.call("machine.remove", name="bench")
    assert [each.name for each in bench.root.iterdir()] == [worker.id]


async def test_a_purge_names_the_files_that_stay_and_takes_those_of_a_bot(bench, ada, world):
    worker = await bench.assignment()
    await worker("write_file", path="plan.txt", content="Get to work.")
    (await finish(ada, worker)).answer(reply("Done."))
    await world.settle()

    report = await world.call("purge.report", selection=of("m1"))

    assert sorted(report["not_undone"]) == [f"bench:{worker.id}", "plan.txt"]
    await world.call("bot.delete", bot_id="Ada", purge=True)
    await until(lambda: not any(bench.root.iterdir()))
