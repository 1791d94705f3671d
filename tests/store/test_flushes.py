import threading
import time

import trio

from harness.settings import values as settings
from harness.store.writer import Writer
from tests.gateway.wire import open_wire, request
from tests.kit.world import reply


async def test_a_send_is_acknowledged_and_announced_only_after_its_flush(world, model, disk):
    await world.call("channel.subscribe", channel_id="Ada")
    await world.settle()
    async with world.connect() as other:
        with disk.stalled():
            received = len(world.rpc.frames)
            sending = await world.rpc.begin(
                "channel.send", channel_id="Ada", message_id="m", text="hi"
            )
            await trio.to_thread.run_sync(disk.flushing.wait)
            for _ in range(5):
                assert (await other.call("channel.timeline", channel_id="Ada"))["messages"] == []
            assert (world.rpc.frames[received:], world.fake.requests) == ([], [])
    assert (await world.rpc.result(sending))["revision"] == 1


async def test_a_wake_costs_one_flush_and_its_reply_another(world, model, disk):
    for _ in range(3):
        await world.settle()
        disk.flushes.clear()
        message_id = await world.send("hi")
        request = await model.next()
        assert len(disk.flushes) == 1
        request.answer(reply("hello"))
        await world.wait(message_id)
        await world.settle()
        assert len(disk.flushes) == 2


async def test_pipelined_sends_share_flushes(world, model, disk):
    disk.flushes.clear()
    async with open_wire(world.endpoint) as wire:
        with disk.stalled():
            await wire.send(
                *(
                    request("channel.send", channel_id="Ada", message_id=f"m{number}", text="hi")
                    for number in range(50)
                )
            )
            for _ in range(100):  # Time for the host to read them all.
                await world.call("host.status")
        for _ in range(50):
            assert "result" in await wire.receive()
    assert len(disk.flushes) <= 3


async def test_starting_flushes_what_a_killed_host_had_only_written(world, disk):
    """Otherwise a repeated send, which writes nothing, could be acknowledged from the cache."""
    await world.settle()
    await world.crash()
    disk.unflushed.add(f"{world.home.database.resolve()}-wal")
    await world.start()
    assert disk.unflushed == set()


async def test_only_a_disk_that_was_just_quick_is_flushed_on_the_event_loop(world, monkeypatch):
    monkeypatch.setattr("actors.store.database._QUICK_FLUSH_SECONDS", 0.5)
    lag, on_loop, commit = 0, [], Writer.commit
    clock = time.perf_counter
    monkeypatch.setattr(time, "perf_counter", lambda: clock() + lag)

    async def flush(takes):
        def flushing(writer):
            nonlocal lag
            on_loop.append(threading.current_thread() is threading.main_thread())
            lag += takes
            commit(writer)

        def change(tx):
            monkeypatch.setattr(Writer, "commit", flushing)
            settings.change(tx, daily_tokens=1000 + len(on_loop))

        await world.runtime.database.write(change)
        monkeypatch.setattr(Writer, "commit", commit)

    await world.settle()
    for takes in (0, 0, 1, 1, 0, 0):
        await flush(takes)
    assert on_loop[1:] == [True, True, False, False, True]
