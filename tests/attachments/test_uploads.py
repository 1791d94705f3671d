import errno
import os

import pytest
import trio

from actors.host.root import TOOLS
from gateway.http import bodies
from harness import disk
from harness.attachments import catalog, content, records
from harness.deadlines import timetable
from tests.attachments.conftest import Http, picture
from tests.kit.real_world import open_real_world
from tests.kit.waiting import between_polls, pass_time, patiently
from tests.kit.world import World, eventually

MIB = 2**20
PUT = "PUT /files?key=k&name=big"


def refused(response):
    return response.status_code, response.json()["code"]


async def deadline_of(world):
    return world.runtime.database.peek(timetable.next_due)


async def test_a_repeat_gets_the_first_result_even_after_a_restart(world, http):
    first = await http.upload(b"a,b\n", "table.csv", key="k")
    assert first == {
        "file_id": first["file_id"],
        "name": "table.csv",
        "mime": "text/csv",
        "size": 4,
    }
    await world.restart()
    assert await http.upload(b"a,b\n", "table.csv", key="k") == first
    assert refused(await http.put(b"a,c\n", "table.csv", key="k")) == (409, "conflict")
    assert refused(await http.put(b"a,b\n", "other.csv", key="k")) == (409, "conflict")
    await eventually(http.on_disk, {first["file_id"]: 4})


async def test_simultaneous_repeats_store_one_file(http):
    ids = []

    async def upload():
        ids.append((await http.upload(bytes(3 * MIB), key="k"))["file_id"])

    async with trio.open_nursery() as nursery:
        for _ in range(4):
            nursery.start_soon(upload)
    assert len(set(ids)) == 1
    await eventually(http.on_disk, {ids[0]: 3 * MIB})


async def test_files_are_behind_the_token_and_the_site_check(http):
    sent = await http.share(b"secret")
    for headers, expected in [
        ({"Authorization": "Bearer wrong"}, (401, "unauthorized")),
        ({"Origin": "https://elsewhere.example"}, (403, "forbidden-origin")),
        ({"Host": "elsewhere.example"}, (403, "forbidden-host")),
    ]:
        assert refused(await http.put(bytes(8 * MIB), **headers)) == expected
        assert refused(await http.get(*sent, **headers)) == expected
    assert await http.on_disk() == {sent[1]: 6}


async def test_an_upload_needs_a_name_and_a_short_key(http):
    assert refused(await http.put(b"x", name="")) == (400, "invalid-params")
    assert refused(await http.request("PUT", "/files", {"name": "a"})) == (400, "invalid-params")
    assert refused(await http.put(b"x", key="k" * 201)) == (413, "too-large")


@pytest.mark.parametrize(
    ("name", "data", "mime"),
    [
        *[
            ("x.html", picture(kind), f"image/{kind.lower()}")
            for kind in ("PNG", "JPEG", "GIF", "WEBP")
        ],
        ("x.png", b"<script>alert(1)</script>", records.OPAQUE),
        ("x.gif", b"GIFT ideas for the whole family, and more", records.OPAQUE),
        ("x.webp", b"RIFF\0\0\0\0WAVEfmt " + bytes(64), records.OPAQUE),
        ("data:image/png,x", b"", records.OPAQUE),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_only_its_bytes_make_a_file_a_picture(http, name, data, mime):
    assert (await http.upload(data, name))["mime"] == mime


async def test_a_declared_size_past_the_limit_is_refused_before_any_byte(http):
    async with http.begun(PUT, f"Content-Length: {records.MAX_BYTES + 1}") as stream:
        assert (await stream.receive_some()).startswith(b"HTTP/1.1 413")
    assert await http.on_disk() == {}


async def test_a_body_of_unknown_length_is_stopped_at_the_limit(http, monkeypatch):
    monkeypatch.setattr(records, "MAX_BYTES", 2 * MIB)

    async def chunks(count):
        for _ in range(count):
            yield bytes(MIB)

    assert refused(await http.put(chunks(9))) == (413, "too-large")
    assert await http.on_disk() == {}
    assert (await http.upload(chunks(2)))["size"] == 2 * MIB


async def test_a_broken_upload_leaves_nothing_and_its_key_is_still_free(world, http):
    async with http.begun(PUT, f"Content-Length: {9 * MIB}") as stream:
        await stream.send_all(bytes(3 * MIB))
        await eventually(http.has_bytes, True)
    await eventually(http.on_disk, {})
    await eventually(lambda: deadline_of(world), None)
    assert (await http.upload(b"whole", "big", key="k"))["size"] == 5


async def test_a_stalled_upload_is_given_up(http, clock):
    async with http.begun(PUT, f"Content-Length: {9 * MIB}") as stream:
        await stream.send_all(bytes(2 * MIB))
        await eventually(http.has_bytes, True)
        await pass_time(clock, bodies.STALL_SECONDS)
        assert await http.on_disk() == {}
        assert (await stream.receive_some()).startswith(b"HTTP/1.1 408")


async def test_the_last_of_the_disk_is_left_to_the_database(world, http, monkeypatch):
    monkeypatch.setattr(disk, "LEAST_RESERVE_BYTES", 2**62)
    assert refused(await http.put(bytes(4 * MIB))) == (507, "disk-full")
    assert await http.on_disk() == {}
    assert await world.ask("Still there?") == "done"


async def test_a_disk_that_fills_at_the_last_moment_leaves_nothing(http, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(content, "sync_file", full)
    assert refused(await http.put(b"data")) == (507, "disk-full")
    assert await http.on_disk() == {}


async def test_recovery_mode_takes_and_serves_nothing(world, http):
    sent = await http.share(b"data")
    await world.crash()
    for path in world.home.root.glob("botharness.db*"):
        path.write_bytes(b"not a database" * 100)
    await world.start()
    assert refused(await http.put(b"more")) == (503, "database-unavailable")
    assert refused(await http.get(*sent)) == (503, "database-unavailable")
    assert await http.on_disk() == {sent[1]: 4}


async def test_a_file_in_no_message_goes_after_a_day_and_then_nothing_is_due(world, http, clock):
    unused = await http.upload(b"unused")
    message_id, used = await http.share(b"used")
    await world.wait(message_id)
    await pass_time(clock, catalog.UNUSED_SECONDS - 600)
    await world.restart()
    assert len(await http.on_disk()) == 2
    await pass_time(clock, 1200)
    await eventually(http.on_disk, {used: 4})
    await eventually(lambda: deadline_of(world), None)
    error = await world.refusal(
        "channel.send", channel_id="Ada", message_id="late", file_ids=[unused["file_id"]]
    )
    assert error.code == "not-found"


@pytest.mark.slow
async def test_a_kill_keeps_what_was_answered_and_the_rest_is_swept(tmp_path):
    async with open_real_world(tmp_path) as killed:
        http = Http(killed)
        kept = await http.upload(b"kept")
        async with http.begun(PUT, f"Content-Length: {9 * MIB}") as stream:
            await stream.send_all(bytes(3 * MIB))
            with patiently():
                while max((await http.on_disk()).values()) < MIB:
                    await between_polls()
            await killed.crash()
    async with trio.open_nursery() as nursery:
        world = World(nursery, killed.home, None, TOOLS)
        await world.start()
        http = Http(world)
        await world.call("bot.pause", bot_id="Ada")
        again = await http.upload(bytes(9 * MIB), "big", key="k")
        await world.send("", file_ids=[kept["file_id"], again["file_id"]])
        assert len(await http.on_disk()) == 3
        world.set_clock(catalog.UNUSED_SECONDS + 60)
        await world.restart()
        await eventually(http.on_disk, {kept["file_id"]: 4, again["file_id"]: 9 * MIB})
        nursery.cancel_scope.cancel()
