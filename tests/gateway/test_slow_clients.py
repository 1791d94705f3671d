from contextlib import asynccontextmanager

import pytest

from gateway.rpc.outgoing import MAX_BACKLOG_CHARACTERS, STALL_SECONDS
from tests.gateway.history import LONGEST, caught_up, fill, revisions, through
from tests.gateway.wire import open_wire, request
from tests.kit.waiting import pass_time

# More than the kernel's buffers hold, and less than a client's queue.
CLOG = [LONGEST] * 60


@asynccontextmanager
async def open_stalled(world):
    """A subscriber that reads nothing more until the test says so."""
    async with open_wire(world.endpoint) as wire:
        await wire.exchange(request("channel.subscribe", channel_id="Ada"))
        yield wire


async def clients(world):
    return (await world.call("host.status"))["clients"]


async def let_it_stall(world, clock):
    """A period counts only if the buffers were full all through it. Gives who is left."""
    for _ in range(3):
        await pass_time(clock, STALL_SECONDS)
    return await clients(world)


async def test_a_stalled_client_holds_up_nobody_and_may_catch_up(world, clock):
    async with open_stalled(world) as stalled:
        await world.call("channel.subscribe", channel_id="Ada")
        await fill(world, CLOG)
        assert await world.ask("hi") == "done"
        await caught_up(world)
        assert revisions(world.rpc.frames) == through(62)
        assert await clients(world) == 2
        assert revisions([await stalled.receive() for _ in range(61)]) == through(61)


@pytest.mark.slow
async def test_a_client_that_stays_stalled_is_cut_off_and_can_resume(world, clock):
    async with open_stalled(world) as stalled:
        await fill(world, CLOG)
        assert await let_it_stall(world, clock) == 1
        seen = revisions(await stalled.receive_all())
    assert len(seen) < len(CLOG)
    async with world.connect() as again:
        await again.call("channel.subscribe", channel_id="Ada", after_revision=len(seen))
        await again.until(lambda: len(CLOG) in revisions(again.frames))
    assert seen + revisions(again.frames) == through(len(CLOG))


async def test_a_client_too_far_behind_is_cut_off_at_once_and_the_others_miss_nothing(world, clock):
    rounds = MAX_BACKLOG_CHARACTERS // (len(CLOG) * len(LONGEST)) + 2
    await world.call("channel.subscribe", channel_id="Ada")
    async with open_stalled(world) as stalled:
        for _ in range(rounds):
            await fill(world, CLOG)
            await world.call("host.status")
        seen = revisions(await stalled.receive_all())
    assert seen == through(len(seen))
    assert revisions(world.rpc.frames) == through(rounds * len(CLOG))


async def test_a_client_that_asks_without_reading_is_cut_off_and_forgotten(world, clock):
    await fill(world, [LONGEST] * 6)
    async with open_wire(world.endpoint) as greedy:
        await greedy.send(*[request("channel.timeline", channel_id="Ada")] * 200)
        assert await let_it_stall(world, clock) == 1
        assert len(await greedy.receive_all()) < 200


async def test_a_client_that_leaves_with_requests_unread_is_forgotten_at_once(world, clock):
    await fill(world, [LONGEST] * 6)
    async with open_wire(world.endpoint) as greedy:
        await greedy.send(*[request("channel.timeline", channel_id="Ada")] * 200)
        for _ in range(100):
            await world.call("bot.list")
    assert 1 in [await clients(world) for _ in range(20)]


async def test_a_client_that_asks_for_much_and_reads_late_gets_it_all(world):
    await fill(world, [LONGEST] * 6)
    async with open_wire(world.endpoint) as greedy:
        await greedy.send(*(request("channel.timeline", n, channel_id="Ada") for n in through(40)))
        for _ in range(40):
            await world.call("bot.list")
        assert [(await greedy.receive())["id"] for _ in range(40)] == through(40)


async def test_a_quiet_client_is_not_a_stalled_one(world, clock):
    async with open_stalled(world) as quiet:
        assert await let_it_stall(world, clock) == 2
        await fill(world, "x")
        assert revisions([await quiet.receive()]) == [1]
