import random
import threading

import pytest
import trio

from gateway.rpc.outgoing import MAX_BACKLOG_CHARACTERS
from tests.gateway.history import LONGEST, caught_up, fill, revisions, through
from tests.gateway.wire import open_wire, request
from tests.kit.waiting import PATIENCE_SECONDS


async def test_a_subscription_starts_from_now_and_hears_only_its_channel(world):
    await world.add_bot("Bo")
    await fill(world, "ab")
    subscribed = await world.call("channel.subscribe", channel_id="Ada")
    await world.ask("elsewhere", to="Bo")
    await world.ask("hi")
    await caught_up(world)
    assert subscribed["revision"] == 2
    assert world.rpc.notifications("channel.message") == [
        {"channel_id": subscribed["channel_id"], "message": message}
        for message in (await world.timeline())[2:]
    ]


async def test_a_revision_that_the_channel_has_not_reached_is_refused(world):
    await fill(world, "ab")
    refusal = await world.refusal("channel.subscribe", channel_id="Ada", after_revision=3)
    assert refusal.data == {"code": "invalid-params", "revision": 2}


@pytest.mark.slow
async def test_replay_joins_live_traffic_without_gap_or_repeat(world):
    rng, total = random.Random(0), 700

    async def follow(after):
        async with world.connect() as rpc:
            await rpc.call("channel.subscribe", channel_id="Ada", after_revision=after)
            await rpc.until(lambda: total in revisions(rpc.frames[-1:]))
            await rpc.call("host.status")
        assert "result" in rpc.frames[0]
        assert revisions(rpc.frames) == through(total, first=after + 1)

    await fill(world, "x" * 450)
    async with trio.open_nursery() as nursery:
        for head in range(450, total):
            if head % 20 == 0:
                nursery.start_soon(follow, rng.choice([0, head, rng.randrange(head)]))
            await fill(world, "x")


@pytest.mark.slow
async def test_a_replay_far_larger_than_a_clients_queue_arrives_whole(world):
    count = 3 * MAX_BACKLOG_CHARACTERS // len(LONGEST)
    await fill(world, [LONGEST] * count)
    async with open_wire(world.endpoint) as wire:
        await wire.exchange(request("channel.subscribe", channel_id="Ada", after_revision=0))
        for revision in through(count):
            assert revisions([await wire.receive()]) == [revision]


@pytest.mark.slow
async def test_replaying_many_channels_at_once_does_not_overrun_a_client(world):
    bots = [f"Bot {number}" for number in range(40)]
    for bot in bots:
        await world.add_bot(bot)
        await fill(world, [LONGEST] * 6, of=bot)
    subscribed = threading.Event()
    async with open_wire(world.endpoint) as wire, trio.open_nursery() as nursery:
        for _ in range(8):  # Slow queries keep the replays waiting, so that all start together.
            nursery.start_soon(
                world.runtime.database.query, lambda _: subscribed.wait(PATIENCE_SECONDS)
            )
        for bot in bots:
            await wire.exchange(request("channel.subscribe", channel_id=bot, after_revision=0))
        subscribed.set()
        await world.call("bot.list")
        frames = [await wire.receive() for _ in range(6 * len(bots))]
    assert None not in frames
    assert sorted(revisions(frames)) == sorted(through(6) * len(bots))


async def test_subscribing_again_replaces_a_replay_under_way(world):
    await fill(world, "x" * 250)
    for delay in range(8):
        async with open_wire(world.endpoint) as wire:
            await wire.send(
                request("channel.subscribe", channel_id="Ada", after_revision=0),
                *[request("activity.unsubscribe")] * delay,
                request("channel.subscribe", "again", channel_id="Ada", after_revision=100),
            )
            while (await wire.receive()).get("id") != "again":
                pass
            assert revisions([await wire.receive() for _ in range(150)]) == through(250, first=101)


async def test_nothing_follows_the_answer_to_unsubscribe(world):
    async def traffic():
        while True:
            await fill(world, "x")

    async with trio.open_nursery() as nursery:
        nursery.start_soon(traffic)
        for _ in range(100):
            await world.call("channel.subscribe", channel_id="Ada")
            await world.call("channel.unsubscribe", channel_id="Ada")
        nursery.cancel_scope.cancel()
    await fill(world, "x")
    await world.call("host.status")
    subscribed = False
    for frame in world.rpc.frames:
        if "result" in frame:
            subscribed = "channel_id" in frame["result"]
        else:
            assert subscribed
