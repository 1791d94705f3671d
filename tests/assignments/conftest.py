import pytest

from tests.kit.fake_model import call
from tests.kit.world import eventually, reply, results


@pytest.fixture
def use(world, model):
    """Have Ada call one tool in a turn of its own. Returns the tool's result."""

    async def use(tool, /, **arguments):
        await world.send(f"Use {tool}.")
        turn = (await world.inbox())[-1]["source_event_id"]
        await model.step(call(tool, **arguments))
        (result,) = results(await model.step(reply("ok")))
        await eventually(lambda: state_of(turn), "handled")
        return result

    async def state_of(source_event_id):
        return {i["source_event_id"]: i["state"] for i in await world.inbox()}[source_event_id]

    return use


@pytest.fixture
def start(use, model):
    """Start an Assignment. Returns its id and its first request, still unanswered."""

    async def start(purpose="Count sheep", **more):
        created = await use("create_assignment", purpose=purpose, instructions="Go.", **more)
        return created["assignment_id"], await model.next_assignment()

    return start


@pytest.fixture
def row(world):
    async def row(assignment_id):
        return (await world.call("assignment.inspect", assignment_id=assignment_id))["assignment"]

    return row
