import pytest

from tests.kit.world import reply, results
from tests.mcp.scripted import Lab


@pytest.fixture
def lab(world, tmp_path_factory):
    return Lab(world, tmp_path_factory.mktemp("lab"))


@pytest.fixture
def ada(world, model):
    """Have Ada give one answer in a turn of its own. Returns the result of its last call."""

    async def ada(answer):
        message_id = await world.send("Go on.")
        await model.step(answer)
        result = results(await model.step(reply("ok")))[-1]
        await world.wait(message_id)
        return result

    return ada
