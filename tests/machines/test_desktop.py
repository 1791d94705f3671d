"""A bot's virtual desktop on a Machine."""

from tests.computer.operating import Operator, holds, require_programs
from tests.kit.world import eventually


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

    await world.call("machine.revoke", bot_id="Ada", name="bench")
    assert await ada.refusal("computer_observe") == "computer-off"
    await eventually(workers, 0)
