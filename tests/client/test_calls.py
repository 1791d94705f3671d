import socket
from functools import partial

import msgspec
import pytest
import trio
import trio.testing

from gateway import methods
from gateway.client import connect
from gateway.client.calls import is_repeatable
from gateway.protocol import Endpoint
from gateway.rpc.registry import Kind
from harness.bot_inbox.records import Progress
from harness.bots.records import Bot
from harness.errors import Refusal
from tests.kit.waiting import between_polls, hurrying


async def refusal_of(awaitable):
    with pytest.raises(Refusal) as caught:
        await awaitable
    return caught.value


async def enter(connecting):
    async with connecting:
        pass


async def test_results_are_records(client):
    sent = await client.send("Ada", "hello")
    assert (await client.wait("Ada", sent.message_id)).progress is Progress.DONE
    assert [message.text for message in await client.history("Ada", 9)] == ["hello", "re: hello"]
    assert await client.bots() == [await client.call("bot.get", Bot, bot_id="ada")]


async def test_a_refusal_leaves_the_block_bare_with_its_code(world):
    with pytest.raises(Refusal) as caught:
        async with connect(world.home.root) as client:
            await client.bot("Nobody")
    assert caught.value.code == "not-found"


async def test_many_tasks_each_get_their_own_answer(client, model):
    revisions = {}

    async def send(number):
        revisions[(await client.send("Ada", f"text {number}")).revision] = f"text {number}"

    async with trio.open_nursery() as nursery:
        for number in range(250):
            nursery.start_soon(send, number)
    assert {m.revision: m.text for m in await client.history("Ada", 999)} == revisions
    assert len(revisions) == 250


async def test_a_wait_that_runs_out_says_working(client, model):
    sent = await client.send("Ada", "hello")
    assert (await client.wait("Ada", sent.message_id, seconds=0.05)).progress is Progress.WORKING


async def test_a_profile_without_a_host_says_what_to_run(tmp_path):
    refusal = await refusal_of(enter(connect(tmp_path)))
    assert refusal.code == "host-not-running"
    assert f"botharness start --home {tmp_path}" in refusal.message


async def test_a_stale_endpoint_is_no_host_even_if_another_has_its_port(world, tmp_path_factory):
    home = tmp_path_factory.mktemp("stale")
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        for url in (f"ws://127.0.0.1:{unheard.getsockname()[1]}/ws", world.endpoint.url):
            (home / "gateway.json").write_bytes(msgspec.json.encode(Endpoint(url, "old", 1)))
            assert (await refusal_of(enter(connect(home)))).code == "host-not-running"


async def test_a_wrong_token_is_refused_and_not_repeated_in_the_error(world):
    refusal = await refusal_of(enter(connect(url=world.endpoint.url, token="not-the-one")))
    assert refusal.code == "unauthorized"
    assert "not-the-one" not in refusal.message


async def test_what_is_too_large_is_refused_without_losing_the_connection(relay):
    async with relay.connect() as client:
        assert (await refusal_of(client.send("Ada", "x" * 100_001))).code == "too-large"
        huge = client.create_bot("Bo", "main", "北" * 800_000)
        assert (await refusal_of(huge)).code == "too-large"
        assert (await refusal_of(client.send("Ada", "\udcff"))).code == "invalid-params"
        await client.send("Ada", "😀" * 100_000)
    assert relay.connections == 1


async def test_a_lower_frame_limit_on_the_way_is_not_tried_for_ever(world, monkeypatch):
    monkeypatch.setattr("gateway.http.websockets.MAX_FRAME_BYTES", 1000)
    async with connect(world.home) as client:
        assert (await refusal_of(client.send("Ada", "x" * 5000))).code == "too-large"


async def test_a_send_whose_answer_was_lost_is_repeated_and_stored_once(world, relay, model):
    async with relay.connect() as client, trio.open_nursery() as nursery:
        relay.mute()
        nursery.start_soon(client.send, "Ada", "once")
        await model.next()
        relay.cut()
    assert [message["text"] for message in await world.timeline()] == ["once"]
    assert relay.connections == 2


async def test_a_command_whose_answer_was_lost_is_not_repeated(world, relay, nursery):
    async def sessions():
        return (await world.call("session.list", bot_id="Ada"))["sessions"]

    async def cut_once_done():
        while len(await sessions()) < 2:
            await between_polls()
        relay.cut()

    async with relay.connect() as client:
        relay.mute()
        nursery.start_soon(cut_once_done)
        refusal = await refusal_of(client.call("bot.reset", object, bot_id="Ada"))
        assert refusal.code == "connection-lost"
        await client.status()
    assert len(await sessions()) == 2


async def test_pings_find_a_connection_that_died_in_silence(clock, relay):
    async with relay.connect() as client, hurrying(clock):
        relay.mute()
        assert (await client.bot("Ada")).name == "Ada"
    assert relay.connections == 2


async def test_patience_runs_out_and_the_client_works_again_later(clock, world):
    async with connect(world.home, patience=5) as client, hurrying(clock):
        await world.crash()
        assert (await refusal_of(client.bots())).code == "host-not-running"
        await world.start()
        assert len(await client.bots()) == 1


async def test_sends_made_while_the_host_is_away_keep_their_order(world, client, model):
    await world.crash()
    async with trio.open_nursery() as nursery:
        for text in "abcde":
            nursery.start_soon(partial(client.send, "Ada", text))
            await trio.testing.wait_all_tasks_blocked()
        await world.start()
    assert [message["text"] for message in await world.timeline()] == list("abcde")


def test_only_sending_and_marking_read_count_as_repeatable_commands():
    commands = [name for name, method in methods.every().items() if method.kind is Kind.COMMAND]
    assert list(filter(is_repeatable, commands)) == [
        "channel.send",
        "channel.mark_read",
        "story.send",
    ]
