"""Listing folders, and opening a path. The desktop's programs are scripts that note their call."""

import os
import sys
import threading
from pathlib import Path

import pytest
import trio
from trio_websocket import open_websocket_url

from actors.processes import desktop
from gateway.methods import paths
from gateway.rpc import locality
from tests.kit.rpc import Rpc

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="fakes a Linux desktop")
NOTES = {"memory_of": "Ada", "inside": "run,me.desktop"}


@pytest.fixture
def system(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("system")
    noting = f"""echo "${{0##*/}} $*" >> {folder}/ran"""
    for name, line in {"dbus-send": noting, "gio": noting, "xdg-mime": "echo a.desktop"}.items():
        (folder / name).write_text(f"#!/bin/sh\n{line}\n")
        (folder / name).chmod(0o700)
    (folder / "a.desktop").write_text("[Desktop Entry]\nCategories=Utility;TextEditor;\n")
    (folder / "ran").touch()
    monkeypatch.setattr(desktop, "PROGRAMS", str(folder))
    monkeypatch.setattr(desktop, "ENTRIES", [str(folder)])
    monkeypatch.setenv("DISPLAY", ":99")
    return folder


async def memory_of(world):
    memory = Path((await world.call("memory.status", bot_id="Ada"))["folder"])
    (memory / NOTES["inside"]).write_text("[Desktop Entry]\nExec=touch ran\n")
    return memory


async def test_only_folders_that_could_be_granted_are_listed(world, tmp_path_factory):
    top = tmp_path_factory.mktemp("top")
    for name in (
        "beta",
        "Alpha",
        "项目\u3000一",
        "beta ",
        "be\nta",
        ".hidden",
        os.fsdecode(b"\xff"),
    ):
        (top / name).mkdir()
    (top / "file").touch()
    (top / "profile").symlink_to(world.home.root)
    (top / "loop").symlink_to("loop")
    assert await world.call("folder.list", path=f"{top}/beta/..") == {
        "path": str(top),
        "parent": str(top.parent),
        "folders": ["Alpha", "beta", "项目\u3000一"],
        "truncated": False,
    }
    for start, names in [("a", ["Alpha"]), (".", [".hidden"])]:
        assert (await world.call("folder.list", path=str(top), start=start))["folders"] == names
    assert (await world.refusal("folder.list", path=f"{top}/profile")).code == "forbidden"
    assert (await world.refusal("folder.list", path=f"{top}/file")).code == "not-found"


@linux_only
@pytest.mark.slow
async def test_a_file_is_shown_or_edited_and_never_chooses_its_app(world, system):
    async def apps(**place):
        return (await world.call("path.locate", place=NOTES | place))["apps"]

    memory = await memory_of(world)
    assert await world.call("path.locate", place=NOTES) == {
        "path": f"{memory}/run,me.desktop",
        "is_local": True,
        "apps": ["file-manager", "editor"],
    }
    await world.call("path.open", place={"memory_of": "Ada"})
    await world.call("path.open", place=NOTES)
    await world.call("path.open", place=NOTES, app="editor")
    folder, item, edited = (system / "ran").read_text().splitlines()
    assert folder.endswith(f".ShowItems array:string:file://{memory} string:")
    assert item.endswith(f".ShowItems array:string:file://{memory}/run%2Cme.desktop string:")
    assert edited == f"gio launch {system}/a.desktop {memory}/run,me.desktop"

    (memory / "out").symlink_to(system)
    for inside in ("out", "out/gio", "missing", "x" * 300):
        assert await apps(inside=inside) == []
    assert (await world.refusal("path.open", place=NOTES | {"inside": "out"})).code == "no-app"
    for odd in ({"inside": "../x"}, {"inside": ".git/config"}, {"grant_id": "too"}):
        assert (await world.refusal("path.open", place=NOTES | odd)).code == "invalid-params"
    assert await apps(inside="") == ["file-manager"]
    (system / "a.desktop").write_text("[Desktop Entry]\nCategories=WebBrowser;\n")
    assert await apps() == ["file-manager"]
    (system / "dbus-send").write_text("#!/bin/sh\nexit 1\n")
    assert (await world.refusal("path.open", place=NOTES)).code == "no-app"


async def test_a_drive_that_does_not_answer_leaves_its_path_to_copy(world, system, monkeypatch):
    memory, back, is_folder = await memory_of(world), threading.Event(), os.path.isdir
    monkeypatch.setattr(paths, "_DISK_SECONDS", 0.01)
    monkeypatch.setattr(os.path, "isdir", lambda at: back.wait() if at == memory else is_folder(at))
    try:
        located = await world.call("path.locate", place={"memory_of": "Ada"})
    finally:
        back.set()
    assert (located["path"], located["apps"]) == (str(memory), [])


@linux_only
async def test_nothing_opens_through_a_proxy_or_a_tunnel(world, system, monkeypatch):
    async def is_refused(rpc):
        located = await rpc.call("path.locate", place=NOTES)
        refusal = await rpc.refusal("path.open", place=NOTES)
        return (located["is_local"], located["apps"], refusal.code) == (False, [], "forbidden")

    await memory_of(world)
    token = (b"Authorization", f"Bearer {world.endpoint.token}".encode())
    for mark in [(b"X-Forwarded-For", b"192.0.2.1"), (b"Origin", b"https://bots.example")]:
        async with (
            open_websocket_url(world.endpoint.url, extra_headers=[token, mark]) as socket,
            trio.open_nursery() as nursery,
        ):
            nursery.start_soon((rpc := Rpc(socket)).read)
            assert await is_refused(rpc)
            nursery.cancel_scope.cancel()
    this_program = await trio.Path("/proc/self/comm").read_text()
    monkeypatch.setattr(locality, "TUNNELS", (this_program.strip().lower(),))
    assert await is_refused(world.rpc)
    assert (system / "ran").read_text() == ""
