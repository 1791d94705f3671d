import pytest

from tests.chat_api.apps import new_token, open_app
from tests.kit.fake_model import say
from tests.kit.world import items


@pytest.fixture(autouse=True)
def _strict(nothing_fails_unseen):
    pass


def _plain_echo(request):
    return say("re: " + " ".join(item["text"] for item in items(request.last) if "text" in item))


@pytest.fixture
async def human(world):
    world.fake.script = _plain_echo
    async with open_app(world) as app:
        yield app


@pytest.fixture
async def guest(world):
    world.fake.script = _plain_echo
    async with open_app(world, await new_token(world)) as app:
        yield app


@pytest.fixture(params=["human", "guest"])
async def anyone(request, world):
    world.fake.script = _plain_echo
    async with open_app(world, await new_token(world) if request.param == "guest" else None) as app:
        yield app
