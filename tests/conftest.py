import pytest
import trio.testing
from hypothesis import settings

from tests.kit.world import Puppet, open_world

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def clock():
    """Runs like the real one, which sockets and threads need, and can also `jump`."""
    return trio.testing.MockClock(rate=1)


@pytest.fixture
async def world(tmp_path):
    """A host whose bot, Ada, echoes what she is told."""
    async with open_world(tmp_path) as opened:
        yield opened


@pytest.fixture
def model(world):
    """Makes the test play the model by hand."""
    world.fake.script = Puppet()
    return world.fake.script
