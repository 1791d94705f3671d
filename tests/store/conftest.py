import pytest

from tests.kit.world import open_world
from tests.store.disk import Disk


@pytest.fixture
def disk(monkeypatch):
    """It counts as slow, so the host goes on while a test holds up a flush."""
    monkeypatch.setattr("actors.store.database._QUICK_FLUSH_SECONDS", 0)
    watched = Disk()
    yield watched
    watched.unregister()


@pytest.fixture
async def world(tmp_path, disk):
    """The usual world, on the watched disk."""
    async with open_world(tmp_path) as opened:
        yield opened
