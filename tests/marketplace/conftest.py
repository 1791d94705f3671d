import pytest
import trio

from tests.cli.conftest import quick  # noqa: F401
from tests.kit.fake_github import serve_github
from tests.memory.conftest import ada, machine, memory  # noqa: F401


@pytest.fixture
async def github(world, tmp_path_factory):
    """The host's index. Its clock is a quarter of an hour behind the host's."""
    token = trio.lowlevel.current_trio_token()

    def now():
        return trio.from_thread.run_sync(world.now, trio_token=token) - 900

    with serve_github(tmp_path_factory.mktemp("github"), now) as fake:
        await world.call("settings.set", marketplace_index=fake.index)
        yield fake
