"""The host's end, against a worker that the test plays. All is in memory, on a mock clock."""

import random
from contextlib import asynccontextmanager, suppress

import msgspec
import pytest
import trio
import trio.testing

from actors.machines import link, protocol, starting
from actors.machines.connection import ANSWER_SECONDS, Connection
from actors.machines.kinds import Programs
from actors.machines.link import Frame, Kind, Link
from actors.machines.remote_box import RemoteBox
from actors.sandboxes.box import MOST_LINGERING
from actors.sandboxes.command import Command, Terms
from harness.access.records import Reach
from harness.errors import Refusal
from harness.sandbox.limits import Limits
from harness.sandbox.records import Outcome
from harness.workspace import writing

REACH = Reach("/work", (), "/profile")


@asynccontextmanager
async def connected():
    """A connection, and the raw stream of its worker."""
    ours, theirs = trio.testing.memory_stream_pair()
    async with trio.open_nursery() as nursery:
        connection = Connection("far", Link(ours), workers=None)
        nursery.start_soon(connection.link.run)
        yield connection, theirs, nursery
        nursery.cancel_scope.cancel()


def data(payload, channel=1):
    return Frame(Kind.DATA, channel, payload).encoded()


def labelled(label, value):
    body = msgspec.msgpack.encode((label, value))
    return data(len(body).to_bytes(4) + body)


async def write_answered_with(answer, *, pings=False):
    async def play():
        await theirs.receive_some()
        await (theirs.send_all(answer) if answer is not None else theirs.aclose())
        while pings:
            await trio.sleep(link.PING_SECONDS)
            await theirs.send_all(Frame(Kind.PING, 0).encoded())

    async with connected() as (connection, theirs, nursery):
        nursery.start_soon(play)
        try:
            return await connection.in_thread(writing.write, REACH, "a", "text"), None
        except Refusal as refusal:
            return refusal, connection.link.problem


@pytest.mark.parametrize(
    "answer",
    [
        b"\x09" + bytes(8),
        b"\x02\0\0\0\1\xff\xff\xff\xff",
        Frame(Kind.OPEN, 7).encoded(),
        Frame(Kind.CREDIT, 1, b"\xff" * 4).encoded(),
        Frame(Kind.CLOSE, 1).encoded(),
        data(b"\xff" * 4),
        data(b"\0\0\0\1\xc1"),
        labelled("FileWritten", {"bytes": "many"}),
        labelled("Moved", {"moved_to": "b"}),
        labelled("!", {"code": "Obey me", "message": ""}),
        labelled("!", {"code": "long", "message": "x" * 20_000}),
        labelled("!", {"code": "wide", "message": "", "beside_it": ["x" * 1000] * 100}),
    ],
    ids=lambda answer: answer[:24].hex(),
)
async def test_a_worker_that_breaks_the_protocol_is_dropped(answer, autojump_clock):
    refusal, problem = await write_answered_with(answer)
    assert (refusal.code, problem) == ("outcome-unknown", "broke the protocol")
    assert trio.current_time() == 0


async def test_answers_and_refusals_arrive_as_their_types(autojump_clock):
    assert (await write_answered_with(labelled("FileWritten", {"bytes": 4})))[0].bytes == 4
    refused = {"code": "too-large", "message": "No.", "limit": 3, "status": "pending"}
    refusal, problem = await write_answered_with(labelled("!", refused))
    assert (refusal.code, refusal.details, problem) == ("too-large", {"limit": 3}, None)


@pytest.mark.parametrize(
    ("answer", "pings", "seconds"),
    [(None, False, 0), (b"", False, link.HOST_PATIENCE_SECONDS), (b"", True, ANSWER_SECONDS)],
)
async def test_no_wait_for_a_worker_is_endless(answer, pings, seconds, autojump_clock):
    refusal, _ = await write_answered_with(answer, pings=pings)
    assert refusal.code == "outcome-unknown"
    assert trio.current_time() <= seconds


async def test_a_worker_cannot_make_the_host_hold_more_than_a_window(autojump_clock):
    async with connected() as (connection, theirs, _):
        connection.link.open()
        await theirs.send_all(data(bytes(2**16)) * 4)
        await trio.testing.wait_all_tasks_blocked()
        assert connection.link.problem is None
        await theirs.send_all(data(b"!"))
        await trio.testing.wait_all_tasks_blocked()
        assert connection.link.problem == "broke the protocol"
        with pytest.raises(Refusal, match="changed nothing"):
            await connection.in_thread(writing.write, REACH, "a", "text")


@pytest.mark.parametrize(
    ("answer", "problem"),
    [
        (data(protocol.message(False)), None),
        (labelled("!", {"code": "cancelled", "message": "Gone."}), None),
        (labelled("", "yes"), "broke the protocol"),
        (Frame(Kind.CLOSE, 1).encoded(), "broke the protocol"),
    ],
    ids=["no", "refused", "junk", "nothing"],
)
async def test_a_stream_may_be_declined_but_not_with_junk(answer, problem, autojump_clock):
    async with connected() as (connection, theirs, nursery):
        nursery.start_soon(theirs.send_all, answer)
        assert await connection.stream(protocol.Connect(1, 80)) is None
        assert connection.link.problem == problem


async def test_a_flood_of_frames_is_taken_at_a_pace(autojump_clock):
    async with connected() as (connection, theirs, _):
        channel = connection.link.open()
        await theirs.send_all(Frame(Kind.PING, 0).encoded() * 6400 + data(b"!"))
        assert await channel.receive_some() == b"!"
    assert trio.current_time() > 0.1


async def test_a_file_that_trickles_in_is_given_up(autojump_clock):
    async def play():
        await theirs.receive_some()
        await theirs.send_all(data(protocol.message(1000)))
        while True:
            await theirs.send_all(data(b"x"))
            await trio.sleep(link.PING_SECONDS)

    async def take(_, chunks):
        return [each async for each in chunks]

    async with connected() as (connection, theirs, nursery):
        nursery.start_soon(play)
        with pytest.raises(Refusal, match="did not answer in time"):
            await connection.get_file("a", take)
    assert trio.current_time() == ANSWER_SECONDS


async def test_a_worker_cannot_keep_the_proxy_of_every_command_open(autojump_clock):
    async def play(channel):
        if isinstance(await protocol.receive(channel, protocol.Request), protocol.RunCommand):
            await channel.send_all(protocol.message(protocol.Began(None)))
            await channel.send_all(protocol.message(protocol.Ended(Outcome(0), lingers=True)))

    async def run():
        with suppress(Refusal):
            await box.run(Command(terms, None), lambda _: None, lambda: lingering.append(1))

    lingering = []
    plain = {"text": "true", "owner": None, "variables": {}, "seconds": 1, "room": 1}
    terms = Terms(reach=REACH, limits=Limits(1, 1, 1), **plain)
    async with connected() as (connection, theirs, nursery):
        nursery.start_soon(Link(theirs, lambda channel: nursery.start_soon(play, channel)).run)
        box = RemoteBox(connection, connection.link.open(), has_ram_disks=False)
        for _ in range(40):
            nursery.start_soon(run)
            await trio.sleep(1)
        assert connection.link.problem == "broke the protocol"
    assert MOST_LINGERING <= len(lingering) < 40


async def test_channels_carry_their_bytes_whole_and_one_that_is_stuck_holds_up_no_other():
    async def echo(channel):
        async with channel:
            async for chunk in channel:
                await channel.send_all(chunk)

    async def round_trip(seed):
        chance, channel, back = random.Random(seed), connection.link.open(), b""
        sent = chance.randbytes(chance.randrange(3 * link.WINDOW_BYTES))

        async def send():
            await channel.send_all(sent)
            await channel.send_eof()

        async with trio.open_nursery() as sending:
            sending.start_soon(send)
            while chunk := await channel.receive_some(chance.randrange(1, 100_000)):
                back += chunk
        assert back == sent

    async with connected() as (connection, theirs, nursery):
        nursery.start_soon(Link(theirs, lambda channel: nursery.start_soon(echo, channel)).run)
        nursery.start_soon(connection.link.open().send_all, bytes(10 * link.WINDOW_BYTES))
        async with trio.open_nursery() as trips:
            for seed in range(6):
                trips.start_soon(round_trip, seed)


async def test_a_worker_gives_up_on_a_silent_host_before_the_host_would(autojump_clock, tmp_path):
    from actors.machines import worker

    await worker.serve(trio.testing.memory_stream_pair()[0], tmp_path)
    assert trio.current_time() == link.WORKER_PATIENCE_SECONDS < link.HOST_PATIENCE_SECONDS


@pytest.mark.parametrize(
    ("printed", "expected"),
    [
        (b"Welcome!\n" + protocol.greeting() + b"rest", b"rest"),
        (b"botharness-worker 0 0.0.1\n", "version-mismatch"),
        (b"junk" * 50_000, "machine-unavailable"),
        (b"", "machine-unavailable"),
    ],
    ids=["after a banner", "another version", "junk", "silence"],
)
async def test_the_greeting(printed, expected, autojump_clock):
    send, receive = trio.testing.memory_stream_one_way_pair()
    await send.send_all(printed)
    try:
        found = await starting._greeted(Programs(None, "far"), receive)
    except Refusal as refusal:
        found = refusal.code
    assert found == expected
