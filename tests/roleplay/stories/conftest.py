import pytest

from tests.kit.world import open_world
from tests.roleplay.stories.table import Table, narrate


@pytest.fixture
async def world(tmp_path):
    async with open_world(tmp_path / "home", narrate, empty=True) as world:
        await world.add_model()
        yield world


@pytest.fixture
async def table(world):
    return await Table.open(world, scene={"opening_source": "custom", "opening_text": "Dawn."})
