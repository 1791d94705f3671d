from tests.kit.fake_model import say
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
