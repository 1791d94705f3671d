import email
from pathlib import PurePosixPath
from urllib.parse import unquote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gateway.http import bodies
from harness.attachments import names
from tests.attachments.conftest import picture
from tests.kit.waiting import pass_time, patiently

MIB = 2**20


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("page.html", b"<!doctype html><script>alert(1)</script>"),
        ("logo.svg", b'<svg xmlns="http://www.w3.org/2000/svg" onload="alert(1)"/>'),
        ("photo.png", b"<html><script>alert(1)</script>"),
        ("paper.pdf", b"%PDF-1.7\n"),
        ("empty.txt", b""),
    ],
)
async def test_nothing_is_served_as_active_content(http, name, data):
    response = await http.get(*await http.share(data, name))
    headers = response.headers
    assert response.content == data
    assert headers["Content-Type"] == "application/octet-stream"
    assert headers["Content-Disposition"].startswith("attachment;")
    assert headers["X-Content-Type-Options"] == "nosniff"
    assert headers["Cache-Control"] == "no-store"
    assert headers["Content-Security-Policy"].startswith("sandbox; default-src 'none'")


async def test_a_picture_is_shown_inline_and_still_sandboxed(http):
    headers = (await http.get(*await http.share(picture() + b"<script>", "a.html"))).headers
    assert headers["Content-Type"] == "image/png"
    assert headers["Content-Disposition"].startswith("inline;")
    assert headers["Content-Security-Policy"].startswith("sandbox;")


@pytest.mark.parametrize(
    ("name", "saved_as"),
    [
        ("季度报告 (终).pdf", "季度报告 (终).pdf"),
        ('a"; filename="b%41.exe', 'a"; filename="b%41.exe'),
        ("a\r\nSet-Cookie: x=1\0", "a__Set-Cookie_ x=1_"),
        ("../../gateway.token", "_._.._gateway.token"),
        ("C:\\dir\\x", "C__dir_x"),
        ("photo\u202egnp.exe", "photo_gnp.exe"),
        ("长" * 2000 + ".txt", "长" * 77 + "….txt"),
    ],
    ids=["cjk", "quotes", "crlf", "slashes", "backslashes", "reordering", "long"],
)
async def test_any_name_makes_one_well_formed_header(http, name, saved_as):
    message_id, file_id = await http.share(b"x", name)
    headers = (await http.get(message_id, file_id)).headers
    header = headers["Content-Disposition"]
    assert header.isascii() and "Set-Cookie" not in headers
    assert unquote(header.partition("filename*=UTF-8''")[2]) == saved_as
    assert len(email.message_from_string(f"H: {header}").get_params(header="H")) == 3
    assert list(await http.on_disk()) == [file_id]


@given(st.text(st.characters() | st.sampled_from("./\\ \0\n~-\ud800")), st.integers(1, 90))
def test_any_name_gives_one_visible_path_component(text, times):
    label, name = names.label(text * times), names.file_name(text * times)
    assert names.label(label) == label and len(label.splitlines()) == 1
    assert PurePosixPath(name).parts == (name,)
    assert name[0] not in ".-~" and "\0" not in name and len(name.encode()) <= 240


async def test_ranges(http):
    data = bytes(range(256)) * 10_000
    sent, size = await http.share(data), len(data)
    for asked, start, end in [
        ("0-0", 0, 1),
        ("1000000-2200000", 1_000_000, 2_200_001),
        ("2559990-", size - 10, size),
        ("-5", size - 5, size),
        ("-99999999", 0, size),
        ("7-99999999", 7, size),
    ]:
        response = await http.get(*sent, Range=f"bytes={asked}")
        assert (response.status_code, response.content) == (206, data[start:end])
        assert response.headers["Content-Range"] == f"bytes {start}-{end - 1}/{size}"
    for ignored in ["bytes=0-1,5-6", "bytes=9-2", "lines=1-2", "nonsense"]:
        response = await http.get(*sent, Range=ignored)
        assert (response.status_code, response.content) == (200, data)
    beyond = await http.get(*sent, Range=f"bytes={size}-")
    assert (beyond.status_code, beyond.headers["Content-Range"]) == (416, f"bytes */{size}")
    assert (await http.get(*sent, method="HEAD")).headers["Content-Length"] == str(size)


async def test_a_file_is_served_only_through_a_message_that_carries_it(world, http):
    await world.add_bot("Bob")
    message_id, file_id = await http.share(b"x")
    unsent = (await http.upload(b"y"))["file_id"]
    for wrong in [
        (message_id, unsent),
        (message_id, file_id, "Bob"),
        (await world.send("No file."), file_id),
        (message_id, "%2E%2E"),
    ]:
        response = await http.get(*wrong)
        assert (response.status_code, response.json()["code"]) == (404, "not-found")
    await world.call("channel.send", channel_id="Bob", message_id="../a?b", file_ids=[file_id])
    assert (await http.get("../a?b", file_id, "Bob")).content == b"x"


async def test_a_file_deleted_by_hand_is_reported(world, http):
    message_id, file_id = await http.share(b"x")
    (world.home.attachments / file_id).unlink()
    response = await http.get(message_id, file_id)
    assert (response.status_code, response.json()["code"]) == (410, "file-missing")


async def test_a_connection_is_closed_after_the_response_that_was_to_be_its_last(http):
    for _ in range(20):
        with patiently():
            async with http.begun("GET /files/none", "Connection: close") as stream:
                assert b"invalid-params" in b"".join([data async for data in stream])


@pytest.mark.parametrize("stalls", [False, True])
async def test_a_slow_download_goes_on_and_a_stalled_one_is_cut_off(world, http, clock, stalls):
    message_id, file_id = await http.share(bytes(48 * MIB))
    await world.wait(message_id)
    target, got = f"GET /files/{file_id}?channel_id=Ada&message_id={message_id}", 0
    async with http.begun(target, "Connection: close") as stream:
        for wanted in (1, 16 * MIB, 32 * MIB):
            while got < wanted and (data := await stream.receive_some()):
                got += len(data)
            await pass_time(clock, bodies.STALL_SECONDS * (2 if stalls else 0.6))
        got += sum([len(data) async for data in stream])
    assert (got < 48 * MIB) == stalls
