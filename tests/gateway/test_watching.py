"""What a client needs in order to watch one bot closely."""

import io
import zipfile

import httpx2
import pytest

from gateway.rpc import logs
from harness.memory import exporting
from tests.kit.world import open_world


@pytest.fixture
async def world(tmp_path):
    async with open_world(tmp_path / "home") as opened:
        yield opened


async def numbers(world, **params):
    page = await world.call("session.log", session_id="Ada", **params)
    return [logged["seq"] for logged in page["events"]]


async def download(world, **params):
    headers = {"Authorization": f"Bearer {world.endpoint.token}"}
    async with httpx2.AsyncClient(headers=headers, trust_env=False) as http:
        return await http.get(f"{world.endpoint.origin}/memory/Ada", params=params)


async def test_a_followed_log_tells_where_it_ends_and_is_read_from_any_place(world):
    start = await world.call("session.subscribe", session_id="Ada")
    await world.ask("Hello")
    everything = await numbers(world)
    end = start | {"seq": everything[-1]}
    await world.rpc.until(lambda: end in world.rpc.notifications("session.grew"))
    assert start["seq"] == 0
    assert await numbers(world, after_seq=1, limit=2) == [2, 3]
    assert await numbers(world, before_seq=4, limit=2) == [2, 3]
    assert await numbers(world, after_seq=everything[-1]) == []
    both = await world.refusal("session.log", session_id="Ada", after_seq=1, before_seq=3)
    assert both.code == "invalid-params"


async def test_a_connection_follows_only_so_many_logs(world, monkeypatch):
    monkeypatch.setattr(logs, "MAX_FOLLOWED", 1)
    await world.add_bot("Bo")
    first = await world.call("session.subscribe", session_id="Ada")
    assert (await world.refusal("session.subscribe", session_id="Bo")).code == "too-large"
    await world.call("session.unsubscribe", session_id=first["session_id"])
    assert (await world.call("session.subscribe", session_id="Bo"))["seq"] == 0


async def test_rules_triggers_and_memory_have_views(world):
    ada = await world.call("bot.get", bot_id="Ada")
    await world.call("group.create", name="Crew", bot_ids=["Ada"])
    await world.call("memory.status", bot_id="Ada")
    await world.call("views.subscribe")
    for view, method, params in [
        ("attention", "attention.set", {"channel_id": "Crew", "mode": "silent"}),
        ("attention", "trigger.set", {"name": "outage", "keywords": ["outage"]}),
        ("attention", "trigger.remove", {"name": "outage"}),
        ("memory", "memory.set_remote", {"url": None}),
    ]:
        world.rpc.frames.clear()
        await world.call(method, bot_id="Ada", **params)
        await world.rpc.until(lambda: world.rpc.notifications("views.changed"))
        assert world.rpc.notifications("views.changed") == [{"views": [view]}]
    rules = (await world.call("attention.members", channel_id="Crew"))["rules"]
    assert {bot: rule["mode"] for bot, rule in rules.items()} == {ada["bot_id"]: "silent"}


async def test_memory_downloads_as_a_file_or_an_archive_and_follows_no_link(world, tmp_path):
    first = await world.call("memory.status", bot_id="Ada")
    folder = world.home.memory((await world.call("bot.get", bot_id="Ada"))["bot_id"])
    (folder / "notes").mkdir()
    (folder / "notes" / "页.html").write_bytes(b"<script>\xff\0")
    (tmp_path / "private").write_text("private")
    (folder / "notes" / "link").symlink_to(tmp_path / "private")

    file = await download(world, path="notes/页.html")
    assert file.content == b"<script>\xff\0"
    assert file.headers["content-disposition"].startswith("attachment;")
    assert "sandbox" in file.headers["content-security-policy"]
    archive = zipfile.ZipFile(io.BytesIO((await download(world, path="notes")).content))
    assert archive.namelist() == ["页.html"]
    old = zipfile.ZipFile(io.BytesIO((await download(world, revision=first["head"])).content))
    assert "PERSONA.md" in old.namelist() and "notes/页.html" not in old.namelist()
    for path, status in [("notes/link", 404), ("gone", 404), ("../x", 400), (".git/HEAD", 400)]:
        assert (await download(world, path=path)).status_code == status

    (folder / "large").write_bytes(bytes(exporting.MAX_BYTES))
    assert len((await download(world, path="large")).content) == exporting.MAX_BYTES
    (folder / "large").write_bytes(bytes(exporting.MAX_BYTES + 1))
    assert (await download(world, path="large")).status_code == 413
