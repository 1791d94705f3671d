import pytest
from trio.testing import MockClock

from actors.models.caller import ModelCaller
from harness.home import Home
from tests.kit.fake_model import open_fake_model, say
from tests.models.conversation import APIS


@pytest.fixture(params=APIS)
def api(request):
    return request.param


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path)


@pytest.fixture
async def caller(home):
    caller = ModelCaller(home)
    yield caller
    await caller.aclose()


@pytest.fixture
def clock():
    """Leaves loopback traffic a moment to arrive before time jumps ahead."""
    return MockClock(autojump_threshold=0.005)


@pytest.fixture
async def fake():
    async with open_fake_model(lambda request: say("Hello.")) as fake:
        yield fake
    assert fake.rejections == []
