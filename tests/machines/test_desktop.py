"""A bot's virtual desktop on a Machine."""

import os

import pytest

from actors.computer.messages import MAX_FILE_BYTES
from tests.browser.surfing import decide
from tests.computer.operating import Operator, holds, require_programs
from tests.kit.fake_model import call
from tests.kit.world import eventually
from tests.machines.test_container import engine  # noqa: F401 (a fixture)

pytestmark = pytest.mark.slow


async def test_a_desktop_runs_on_a_machine_for_as_long_as_the_bot_has_that(bench):
    require_programs()
    world = bench.world
    await world.add_model(images=True)
    await world.call("machine.add", name="other", command=["false"])
    terms = {"bot_id": "Ada", "enabled": True, "target": "machine:other"}
    assert (await world.refusal("computer.set_access", **terms)).code == "forbidden"

    ada = await Operator.of(world, target="machine:bench")
    await ada("write_file", path="a.txt", content="here")
    await ada.do("put_file", path="a.txt")
    await ada.do("start", command="l3afpad a.txt")
    await ada.see("= here")
    await ada.do("type", ref=ada.find("text"), text="there")
    await ada.do("press_key", key="Control+s")
    (file,) = bench.root.glob("*/work/a.txt")
    await holds(file, "there")
    await ada("computer_screenshot")
    assert "data:image/" in str(ada.request.raw) and not world.home.desktops.exists()

    async def workers():
        return len(bench.running)

    await world.call("computer.stop", bot_id="Ada")
    await ada("computer_observe")
    assert file.read_text() == "there"

    await world.call("machine.revoke", bot_id="Ada", name="bench")
    assert await ada.refusal("computer_observe") == "computer-off"
    await eventually(workers, 0)


async def test_files_pass_between_an_assignment_on_a_machine_and_the_hosts_desktop(bench):
    require_programs()
    worker = await bench.assignment()
    await bench.world.call("computer.set_access", bot_id="Ada", enabled=True)
    (folder := bench.folder(worker)).joinpath("a.bin").write_bytes(data := os.urandom(3 * 2**20))
    worker.request.answer(call("computer_put_file", path="a.bin"))
    await decide(bench.world, allow=True)
    assert "code" not in await worker.result()

    got = await worker("computer_get_file", name="a.bin", path="b.bin")
    assert got == {"path": str(folder / "b.bin")} and (folder / "b.bin").read_bytes() == data
    assert await worker.refusal("computer_get_file", name="a.bin", path="b.bin") == "file-exists"
    os.truncate(folder / "b.bin", MAX_FILE_BYTES + 1)
    assert await worker.refusal("computer_put_file", path="b.bin") == "too-large"
    assert await worker.refusal("computer_put_file", path="../../a.bin") == "out-of-reach"


async def test_in_a_container_its_home_folder_is_in_the_volume(world, engine):  # noqa: F811
    require_programs()
    target = {"image": "botharness-worker", "engine": str(engine / "docker")}
    await world.call("machine.add", name="box", container=target)
    await world.call("machine.grant", bot_id="Ada", name="box")
    ada = await Operator.of(world, target="machine:box")
    await ada.do("start", command="echo kept > note")
    assert [each.read_text() for each in engine.glob("volumes/*/*/work/note")] == ["kept\n"]
