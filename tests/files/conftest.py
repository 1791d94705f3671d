import pytest

from harness.access.records import Reach, Root, RootKind
from tests.kit.hands import Hands
from tests.kit.world import Puppet, open_world


@pytest.fixture
def project(tmp_path):
    (tmp_path / "project").mkdir()
    return tmp_path / "project"


@pytest.fixture
def decoy(tmp_path):
    """A file outside the project."""
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/decoy.txt").write_text("DECOY")
    return tmp_path / "outside/decoy.txt"


@pytest.fixture
def reach(tmp_path, project):
    (tmp_path / "home").mkdir(exist_ok=True)
    return Reach(str(project), (Root(str(project), RootKind.GRANT, True),), str(tmp_path / "home"))


@pytest.fixture
async def world(tmp_path):
    async with open_world(tmp_path / "home", Puppet()) as opened:
        yield opened


@pytest.fixture
async def ada(world):
    return await Hands.of_orchestrator(world)


@pytest.fixture
async def use(world, ada, project):
    """The tools of an Assignment that works in the project."""
    grant = await world.call("workspace.grant", bot_id="Ada", path=str(project))
    return await ada.assignment(grant_id=grant["grant_id"])
