import pytest
import trio

from tests.kit.fake_model import say
from tests.kit.rpc import RpcError
from tests.kit.world import open_world


async def test_a_model_that_fails_its_test_is_not_saved_and_replaces_nothing(tmp_path):
    async with open_world(tmp_path, lambda request: say("OK"), key="right") as world:
        before, keys = await world.call("model.list"), list(world.home.keys.iterdir())
        setup = {"api": "openai", "base_url": world.fake.base_url, "model": "m", "test": True}
        for name in ("main", "other"):
            refusal = await world.refusal("model.add", name=name, api_key="wrong", **setup)
            assert refusal.code == "model-unavailable"
        assert await world.call("model.list") == before
        assert list(world.home.keys.iterdir()) == keys
        world.fake.rejections.clear()

        await world.call("views.subscribe")
        await world.call("model.add", name="main", keep_key=True, **setup)
        assert [each["model"] for each in (await world.call("model.list"))["models"]] == ["m"]
        await world.rpc.until(lambda: world.rpc.notifications("views.changed"))
        assert world.rpc.notifications("views.changed")[0]["views"] == ["models"]


async def test_a_trial_that_is_cancelled_saves_neither_the_model_nor_its_key(world):
    world.fake.script = lambda request: say("OK").paused(trio.Event())
    before = await world.call("model.list"), list(world.home.keys.glob("*"))
    setup = {"api": "openai", "base_url": world.fake.base_url, "model": "m", "api_key": "k"}
    trial = await world.rpc.begin("model.add", name="new", test=True, **setup)
    await world.fake.wait_for_requests(1)
    await world.call("rpc.cancel", request_id=trial)
    with pytest.raises(RpcError, match="cancelled"):
        await world.rpc.result(trial)
    assert (await world.call("model.list"), list(world.home.keys.glob("*"))) == before


async def test_the_demo_is_listed_last(world):
    await world.call("model.add", name="a-demo", api="demo", base_url="", model="demo")
    assert [each["name"] for each in (await world.call("model.list"))["models"]][-1] == "a-demo"
