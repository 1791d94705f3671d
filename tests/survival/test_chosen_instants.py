import json

import pytest
import trio

from tests.kit.fake_model import call, silence
from tests.kit.real_world import open_real_world
from tests.kit.world import Puppet, echo, eventually, items, reply, results
from tests.survival.host import forking


async def assert_one_reply_unprompted(world):
    await eventually(world.states, ["handled"])
    assert [message["text"] for message in await world.timeline()] == ["hi", "re: hi"]
    assert {request.raw for request in world.fake.requests} == {world.fake.requests[0].raw}


async def test_killed_just_after_the_ack(tmp_path):
    async with open_real_world(tmp_path) as world:
        await world.send("hi")
        await world.restart()
        await assert_one_reply_unprompted(world)


async def test_killed_during_the_model_call(tmp_path):
    async with open_real_world(tmp_path, lambda _: silence()) as world:
        await world.send("hi")
        await world.fake.wait_for_requests(1)
        world.fake.script = echo
        await world.restart()
        await assert_one_reply_unprompted(world)


async def test_killed_with_the_whole_reply_drafted(tmp_path):
    async with open_real_world(tmp_path, lambda seen: echo(seen).paused(trio.Event())) as world:
        await world.call("channel.subscribe", channel_id="Ada")
        await world.send("hi")
        drafts = world.rpc.notifications
        await world.rpc.until(
            lambda: "".join(d["delta"] for d in drafts("channel.draft")) == "re: hi"
        )
        world.fake.script = echo
        await world.restart()
        await assert_one_reply_unprompted(world)


@pytest.mark.parametrize(("instant", "model_calls"), [("before", 2), ("after", 1)])
async def test_killed_at_the_commit_of_the_reply(tmp_path, instant, model_calls):
    fuse = tmp_path / instant
    fuse.touch()
    launch = forking("dies_at_the_reply") | {"env": {"FUSE": str(fuse)}}
    async with open_real_world(tmp_path / "home", **launch) as world:
        await world.rpc.begin("channel.send", channel_id="Ada", message_id="m", text="hi")
        await world.rpc.until(lambda: world.rpc.closed)
        await world.restart()
        await assert_one_reply_unprompted(world)
        assert len(world.fake.requests) == model_calls


@pytest.mark.parametrize("api", ["openai", "openai-responses", "anthropic"])
async def test_killed_while_a_tool_waits_for_an_assignment(tmp_path, api):
    model = Puppet()
    async with open_real_world(tmp_path, model) as world:
        await world.add_model(api=api)
        await world.call("activity.subscribe")
        await world.send("work")
        await model.step(call("create_assignment", purpose="a job", instructions="do it"))
        await model.next_assignment()
        before = await model.next()
        assignment_id = results(before)[0]["assignment_id"]
        before.answer(call("wait_for_assignment", assignment_id=assignment_id))
        await world.rpc.until(lambda: "wait_for_assignment" in json.dumps(world.rpc.frames))

        world.fake.script = lambda _: reply("noted")
        for _ in range(2):
            await world.restart()
            await eventually(world.states, ["handled", "handled"])
        last = world.fake.requests[-1]
        (assignment,) = (await world.call("assignment.list"))["assignments"]

    assert last.extends(before)
    waiting, result = last.messages[len(before.messages) :][:2]
    assert result.call_id == waiting.calls[0].id
    assert json.loads(result.text)["code"] == "outcome-unknown"
    told = [item for seen in last.messages if seen.role == "user" for item in items(seen)]
    assert [item.get("about", {}).get("event") for item in told] == [None, "interrupted"]
    assert (assignment["activity"], assignment["last_run"]) == ("idle", "interrupted")
    assert sum("report_to_orchestrator" in r.tool_names for r in world.fake.requests) == 1
