from functools import partial
from operator import call

import trio
import trio.testing

from actors import attachments
from actors.store.flusher import Flusher
from gateway.rpc.outgoing import STALL_SECONDS
from harness.attachments import catalog
from harness.messaging import sources
from harness.messaging.records import HUMAN
from harness.store import copies
from tests.gateway.wire import get, open_wire, request
from tests.kit.fake_model import say
from tests.kit.world import reply


async def test_only_the_model_hears_of_a_message_before_its_flush(world, model, disk):
    await world.call("channel.subscribe", channel_id="Ada")
    await world.settle()
    async with world.connect() as other, trio.open_nursery() as nursery:
        with disk.stalled():
            received = len(world.rpc.frames)
            sending = await world.rpc.begin(
                "channel.send", channel_id="Ada", message_id="m", text="hi"
            )
            (await model.next()).answer(say("hello"))
            looking = await other.begin("channel.timeline", channel_id="Ada")
            nursery.start_soon(get, world.endpoint, "/")
            while world.runtime.database.peek(sources.last_id) < 2:
                assert (await get(world.endpoint, "/healthz")).status == 200
            assert (world.rpc.frames[received:], other.frames) == ([], [])
            assert len(nursery.child_tasks) == 1
        assert (await other.result(looking))["messages"][0]["text"] == "hi"
    assert (await world.rpc.result(sending))["revision"] == 1


async def test_a_wake_goes_before_its_flush(clock, world, monkeypatch):
    async def catch_up(flusher, flush, real=Flusher.catch_up):
        order.append("flush")
        await real(flusher, flush)

    async def send_all(stream, data, real=trio.SocketStream.send_all):
        order.extend(["request"] * (b'"messages":' in bytes(data)))
        await real(stream, data)

    order = []
    await world.ask("to open a connection")
    await world.settle()
    monkeypatch.setattr(Flusher, "catch_up", catch_up)
    monkeypatch.setattr(trio.SocketStream, "send_all", send_all)
    await world.ask("Hi.")
    assert order[:2] == ["request", "flush"]


async def test_a_slow_flush_is_not_taken_for_a_client_that_stalls(clock, world, disk):
    with disk.stalled():
        changing = await world.rpc.begin("settings.set", daily_tokens=1234)
        await trio.to_thread.run_sync(disk.flushing.wait)
        for _ in range(3):
            clock.jump(STALL_SECONDS)
            await trio.testing.wait_all_tasks_blocked()
    assert (await world.rpc.result(changing))["daily_tokens"] == 1234


async def test_a_failed_flush_acknowledges_nothing_and_the_log_is_written_anew(world, disk, clock):
    await world.settle()
    log = world.home.database.with_name("botharness.db-wal")
    disk.failing = True
    async with open_wire(world.endpoint) as wire:
        await wire.send(request("channel.send", channel_id="Ada", message_id="m", text="hi"))
        assert await wire.receive_all() == []
    assert (await get(world.endpoint, "/healthz")).status == 503
    doubtful = log.read_bytes()
    await world.runtime.database.try_again()
    assert log.read_bytes()[:32] != doubtful[:32]
    await world.call("channel.send", channel_id="Ada", message_id="m", text="hi")
    await world.wait("m")
    assert await world.said() == ["re: hi"]


async def test_an_http_response_that_waited_for_a_failed_flush_is_refused(world, disk, clock):
    async def ask():
        assert (await get(world.endpoint, "/")).status == 503

    await world.settle()
    async with trio.open_nursery() as nursery:
        with disk.stalled():
            disk.failing = True
            await world.rpc.begin("settings.set", daily_tokens=1234)
            await trio.to_thread.run_sync(disk.flushing.wait)
            nursery.start_soon(ask)
            for _ in range(3):
                await get(world.endpoint, "/healthz")


async def test_a_file_is_removed_only_once_its_row_is_gone_for_good(world, disk):
    async def content():
        yield b"bytes"

    runtime = world.runtime
    file_id = (await attachments.store(runtime, HUMAN.id, "a.txt", content())).file_id
    _, path = attachments.uploaded(runtime, file_id)
    with disk.stalled():
        await runtime.database.commit(partial(catalog.discard, file_id=file_id))
        await trio.to_thread.run_sync(disk.flushing.wait)
        await get(world.endpoint, "/healthz")
        assert path.exists()
    await world.settle()
    assert not path.exists()


async def test_a_copy_holds_nothing_that_a_power_cut_could_undo(world, disk, tmp_path):
    await world.settle()
    await world.runtime.database.commit(catalog.reserve, synced=False)
    assert (unflushed := disk.unflushed.copy())
    with (
        copies.unnamed(tmp_path / "copy") as copy,
        copies.snapshot(world.home.database, copy, call, sources.last_id),
    ):
        assert not unflushed & disk.unflushed


async def test_a_wake_costs_one_flush_and_its_reply_another(world, model, disk):
    for _ in range(3):
        await world.settle()
        disk.flushes.clear()
        message_id = await world.send("hi")
        request = await model.next()
        await world.runtime.database.durable()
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
            while world.runtime.database.peek(sources.last_id) < 50:
                await trio.lowlevel.checkpoint()
        for _ in range(50):
            assert "result" in await wire.receive()
    assert len(disk.flushes) <= 2


async def test_starting_flushes_what_a_killed_host_had_only_written(world, disk):
    """Otherwise a repeated send, which writes nothing, could be acknowledged from the cache."""
    await world.settle()
    await world.crash()
    disk.unflushed.add(f"{world.home.database.resolve()}-wal")
    await world.start()
    assert disk.unflushed == set()
