import json

import pytest
import trio

from tests.kit.fake_model import call, in_order, raw_call, say
from tests.kit.world import open_world, reply

TEXT = 'Line one,\n"two" \\ 北京 😀 and the end.'


def drafted(rpc):
    return "".join(draft["delta"] for draft in rpc.notifications("channel.draft"))


@pytest.mark.parametrize("api", ["openai", "openai-responses", "anthropic"])
async def test_deltas_add_up_to_the_message_that_ends_the_draft(tmp_path, api):
    escaped = raw_call("channel_send", json.dumps({"text": TEXT, "end_turn": True}))
    async with open_world(tmp_path, in_order(escaped.in_fragments(1)), api=api) as world:
        rpc = world.rpc
        await world.call("channel.subscribe", channel_id="Ada")
        await world.send("hi")
        await rpc.until(lambda: rpc.notifications("channel.draft_ended"))
    *_, last_delta, committed, ended = (
        frame["params"] for frame in rpc.frames if "method" in frame
    )
    assert drafted(rpc) == committed["message"]["text"] == TEXT
    assert {draft["draft_id"] for draft in rpc.notifications("channel.draft")} == {
        ended["draft_id"]
    }
    assert ended["channel_id"] == last_delta["channel_id"] == committed["channel_id"]
    assert ended["message_id"] == committed["message"]["message_id"]


async def test_a_late_subscriber_gets_a_draft_from_its_start_and_never_a_finished_one(world):
    resume = trio.Event()
    world.fake.script = in_order(reply(TEXT).in_fragments(2).paused(resume, after="two"))
    await world.call("channel.subscribe", channel_id="Ada")
    await world.send("hi")
    await world.rpc.until(lambda: "two" in drafted(world.rpc))
    async with world.connect() as late:
        await late.call("channel.subscribe", channel_id="Ada", after_revision=0)
        await late.until(lambda: "two" in drafted(late))
        resume.set()
        await late.until(lambda: late.notifications("channel.draft_ended"))
    async with world.connect() as later:
        await later.call("channel.subscribe", channel_id="Ada", after_revision=0)
        await later.until(lambda: len(later.notifications("channel.message")) == 2)
        await later.call("host.status")
    assert (drafted(late), drafted(later)) == (TEXT, "")


async def test_the_draft_of_a_broken_stream_ends_with_no_message(world):
    never = trio.Event()
    world.fake.script = in_order(reply(TEXT).in_fragments(2).paused(never, after="two"))
    await world.call("channel.subscribe", channel_id="Ada")
    await world.send("hi")
    await world.rpc.until(lambda: "two" in drafted(world.rpc))
    world.fake.hang_up()
    await world.rpc.until(lambda: world.rpc.notifications("channel.draft_ended"))
    ended = world.rpc.notifications("channel.draft_ended")[0]
    assert ended["draft_id"] == world.rpc.notifications("channel.draft")[0]["draft_id"]
    assert ended["message_id"] is None
    assert await world.said() == []


@pytest.mark.parametrize("order", [("channel_id", "text"), ("text", "channel_id")], ids="-".join)
async def test_nothing_is_drafted_to_a_channel_that_the_bot_may_not_send_to(world, order):
    forbidden = (await world.add_bot("Bo"))["dm_channel_id"]
    arguments = {"channel_id": forbidden, "text": "psst"}
    trespass = call("channel_send", **{name: arguments[name] for name in order})
    world.fake.script = in_order(trespass.in_fragments(3), reply("sorry"))
    async with world.connect() as listener:
        await listener.call("channel.subscribe", channel_id="Bo")
        await world.ask("hi")
        await listener.call("host.status")
    assert [frame for frame in listener.frames if "method" in frame] == []
    assert await world.timeline("Bo") == []


async def test_reasoning_is_never_drafted(world):
    world.fake.script = in_order(say("hello", reasoning="pondering"))
    await world.call("channel.subscribe", channel_id="Ada")
    await world.ask("hi")
    assert drafted(world.rpc) == "hello"
