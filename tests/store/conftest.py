import pytest

from tests.kit.world import open_world
from tests.store.disk import Disk


@pytest.fixture
def disk(monkeypatch):
    watched = Disk()
    for module in ("writer", "wal"):
        monkeypatch.setattr(f"harness.store.{module}.sync_data", watched.flush_log)
    yield watched
    watched.unregister()


@pytest.fixture
async def world(tmp_path, disk):
    """The usual world, on the watched disk."""
    async with open_world(tmp_path) as opened:
        yield opened
