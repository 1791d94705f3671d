"""What the Human allows, and where."""

import os
import subprocess
import sys
from contextlib import closing

import pytest

from actors.computer.x11 import keyboard
from actors.computer.x11.display import Display
from actors.devices import chords
from harness.errors import Refusal
from harness.portability.backup import saving
from tests.backup.test_running_host import replace
from tests.browser.surfing import decide, next_card
from tests.computer.operating import Operator
from tests.kit.fake_model import call, calls
from tests.kit.hands import Hands
from tests.kit.world import eventually

# A session as the Human would have, but with no monitor. It prints how to reach it.
SESSION = """
import os, sys
from actors.computer.x11 import virtual
virtual.WIDTH, virtual.HEIGHT = 2000, 1000
virtual.start()
print(os.environ["DISPLAY"], os.environ["DBUS_SESSION_BUS_ADDRESS"], flush=True)
sys.stdin.read()
os.killpg(0, 15)
"""


@pytest.fixture
def screen(world, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    argv = [sys.executable, "-c", SESSION]
    with subprocess.Popen(argv, env=environment, start_new_session=True, **pipes) as session:
        display, bus = session.stdout.readline().split()
        monkeypatch.setenv("DISPLAY", display)
        monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", bus)
        yield


async def give(world, **more):
    return await world.call("computer.set_access", bot_id="Ada", enabled=True, **more)


async def test_access_is_off_at_first_and_each_session_asks_once(world, model):
    """There is no screen, so a call that gets as far as `no-desktop` was allowed."""
    ada = await Hands.of_orchestrator(world)
    assert "computer" not in str(ada.request.raw).replace(str(world.home.root), "")
    assert await ada.refusal("computer_observe") == "computer-off"
    assert await ada.refusal("load_toolset", name="computer") == "switched-off"
    await give(world, target="screen")
    await ada("load_toolset", name="computer")
    assert "computer_observe" in ada.request.tool_names

    both = calls(call("computer_type", text="hunter2"), call("computer_observe"))
    for allow, code in ((False, "denied"), (True, "no-desktop")):
        ada.request.answer(both)
        card = await decide(world, allow=allow)
        assert "your own screen" in card["title"] and "hunter2" not in str(card)
        assert [result["code"] for result in await ada.results()] == [code, code]
    assert await ada.refusal("computer_observe") == "no-desktop"

    worker = await ada.assignment()
    worker.request.answer(call("computer_observe"))
    await next_card(world)
    await give(world, target="sandbox")
    assert (await worker.results())[0]["code"] == "cancelled"

    refusal = await world.refusal("computer.set_access", bot_id="Ada", enabled=True, target="..")
    assert refusal.code == "invalid-params"
    assert (await world.refusal("computer.input", bot_id="Ada")).code == "conflict"
    await give(world, target="screen")
    assert (await world.refusal("computer.stop", bot_id="Ada", erase=True)).code == "conflict"
    await world.call("computer.set_access", bot_id="Ada", enabled=False)
    assert (await give(world))["access"]["target"] == "sandbox"


async def test_the_humans_screen_is_a_target_with_approvals_and_refs_of_its_own(
    world, screen, tmp_path, monkeypatch
):
    await world.add_model(images=True)
    ada = await Operator.of(world, target="screen")
    await ada.do("start", command="l3afpad note.txt")
    await ada.see("menu: File")
    field = ada.find("text")
    # The screen is larger than its screenshot, whose middle this is.
    await ada.do("click", x=800, y=400, how="right")
    await ada.do("press_key", key="Escape")
    await ada.do("type", ref=field, text="On the screen")
    await ada.do("press_key", key="Control+s")

    async def saved():
        return [each.read_text() for each in tmp_path.glob("note.txt")]

    await eventually(saved, ["On the screen"])
    assert await ada.refusal("computer_get_file", name="note.txt", path="n.txt") == "forbidden"
    await ada("computer_screenshot")
    assert "data:image/jpeg" in str(ada.request.raw)

    monkeypatch.setattr(keyboard, "TYPING_SECONDS", 0)
    with closing((display := Display()).connection), pytest.raises(Refusal, match="first 1 char"):
        keyboard.Keyboard(display).type("slow", lambda: None)

    assert not (await give(world, target="sandbox"))["running"]
    assert "virtual desktop" in (await ada.ask(world))["title"]
    assert ada.outline == "No window is open."
    assert await ada.refusal("computer_click", ref=field) == "stale-ref"


async def test_a_restore_forgets_the_screen_and_a_purge_takes_the_home_folder(world, tmp_path):
    bot_id = (await give(world, target="screen"))["access"]["bot_id"]
    (home := world.home.desktop(bot_id)).mkdir(parents=True)
    saving.save(world.home, file := tmp_path / "backup")
    await replace(world, file)
    assert not (await world.call("computer.status", bot_id="Ada"))["access"]["enabled"]

    assert home.exists()
    await world.call("bot.delete", bot_id="Ada", purge=True)
    assert not home.exists()


def test_keys_go_by_their_common_names_and_none_that_types_is_audited():
    assert chords.parse("ctrl+Shift+Return") == ({"control", "shift"}, "Enter")
    audited = [chords.for_audit(each) for each in ("F5", "Control+s", "Shift+a", "hunter", " ")]
    assert audited == ["F5", "Control+s", "", "", ""]


def test_a_host_loads_no_driver_at_its_start():
    script = """import sys, actors.host.root, gateway.server, gateway.methods as methods
from actors.tools import catalog
catalog.gather(), methods.every()
DRIVERS = ("actors.computer", "actors.browser.daily", "gateway.extension", "Xlib", "jeepney")
print(*(name for name in sys.modules if name.startswith(DRIVERS)))"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == []
