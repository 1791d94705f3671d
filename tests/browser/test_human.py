"""What the Human allows, watches and takes over."""

import base64

import pytest

from actors.browser import programs
from tests.browser.surfing import Surfer, decide, grant, next_card, reached
from tests.browser.test_life import with_login
from tests.cli.conftest import Cli
from tests.kit.fake_model import call, calls
from tests.kit.hands import Hands
from tests.kit.waiting import pass_time, skip_polls


@pytest.fixture
def uninstalled(monkeypatch):
    """A call that gets as far as `no-browser` was allowed."""
    monkeypatch.setenv(programs.VARIABLE, "/nonexistent")


async def test_access_is_off_at_first_and_each_session_asks_once(world, model, uninstalled):
    ada = await Hands.of_orchestrator(world)
    assert not any(name.startswith("browser") for name in ada.request.tool_names)
    assert await ada.refusal("browser_observe") == "browser-off"
    assert await ada.refusal("load_toolset", name="browser") == "switched-off"
    await grant(world)
    await ada("load_toolset", name="browser")
    assert "browser_open" in ada.request.tool_names

    both = calls(call("browser_type", ref=1, text="hunter2"), call("browser_observe"))
    for allow, code in ((False, "denied"), (True, "no-browser")):
        ada.request.answer(both)
        assert "hunter2" not in str(await decide(world, allow=allow))
        assert [result["code"] for result in await ada.results()] == [code, code]
    assert await ada.refusal("browser_observe") == "no-browser"

    worker = await ada.assignment()
    await worker("load_toolset", name="browser")
    worker.request.answer(call("browser_observe"))
    await decide(world, allow=True)
    assert (await worker.results())[0]["code"] == "no-browser"

    await grant(world, profile="bank")
    worker.request.answer(call("browser_observe"))
    await next_card(world)
    await world.call("browser.set_access", bot_id="Ada", enabled=False)
    assert (await worker.results())[0]["code"] == "cancelled"


async def test_the_command_line_gives_access_and_shows_the_trail(world):
    async def run(*words):
        return (await Cli(world.home).ok("browser", *words)).out

    assert "localhost:3000" in await run("on", "Ada", "--private-host", "LOCALHOST:3000")
    assert "paused" in await run("pause", "Ada")
    assert "default localhost:3000" in await run("audit", "Ada")


async def test_bad_settings_change_nothing(world):
    await grant(world)
    before = await world.call("browser.status", bot_id="Ada")
    for bad in ({"profile": "../keys"}, {"profile": ""}, {"private_hosts": ["*:80"]}):
        refusal = await world.refusal("browser.set_access", bot_id="Ada", enabled=True, **bad)
        assert refusal.code == "invalid-params"
    assert (await world.refusal("browser.reset", name="..")).code == "invalid-params"
    assert (await world.refusal("browser.input", bot_id="Ada")).code == "conflict"
    assert await world.call("browser.status", bot_id="Ada") == before


async def test_the_human_watches_takes_over_and_signs_in(world, site):
    with_login(site)
    site.pages |= {"/stall": site.stall, "/asks": "<body onclick='alert(1)' style='height:200vh'>"}
    rpc = world.rpc
    await world.call("views.subscribe")
    await world.call("browser.watch", bot_id="Ada")
    ada = await Surfer.of(world, site)
    await ada.open(site.url)
    await rpc.until(lambda: rpc.notifications("browser.frame"))
    frame = rpc.notifications("browser.frame")[-1]
    assert (frame["width"], frame["height"]) == (1280, 800)
    assert base64.b64decode(frame["jpeg"]).startswith(b"\xff\xd8")
    await rpc.until(
        lambda: any("browser" in n["views"] for n in rpc.notifications("views.changed"))
    )

    ada.begin("browser_wait", seconds=30)
    await world.call("browser.pause", bot_id="Ada")
    assert (await ada.results())[0]["code"] == "browser-paused"
    assert await ada.refusal("browser_observe") == "browser-paused"

    async def do(*events):
        await world.call("browser.input", bot_id="Ada", events=events)

    click = [{"type": "mouse", "action": action, "x": 30, "y": 18} for action in ("down", "up")]
    seen = len(rpc.notifications("browser.frame"))
    await do(*click, *({"type": "key", "key": key} for key in ("a", "d", "a", "Tab")))
    await rpc.until(lambda: len(rpc.notifications("browser.frame")) > seen)
    await do({"type": "text", "text": "hunter2"}, {"type": "key", "key": "Enter"})
    await reached(site, "/login")

    await do({"type": "navigate", "url": f"{site.url}/asks", "new_tab": True})
    await rpc.until(lambda: rpc.notifications("browser.frame")[-1]["tab_id"] == 2)
    await do({"type": "wheel", "x": 9, "y": 9, "dy": 50}, *click)
    tabs = (await world.call("browser.status", bot_id="Ada"))["tabs"]
    assert (tabs[1]["current"], tabs[1]["dialog"]["message"]) == (True, "1")
    await do({"type": "dialog", "accept": True}, {"type": "tab", "action": "close"})
    away = [{"type": "navigate", "url": world.endpoint.origin}]
    assert (
        await world.refusal("browser.input", bot_id="Ada", events=away)
    ).code == "private-address"

    await world.call("browser.resume", bot_id="Ada")
    assert (await ada.click("Sign in"))["code"] == "observe-first"
    assert await ada.observe() == "Welcome back."
    assert (await ada("browser_scroll"))["changed"]
    trail = (await world.call("browser.audit", bot_id="Ada"))["entries"]
    mine = [each["action"] for each in reversed(trail) if each["session_id"] is None]
    assert mine == ["on", "pause", "open", "resume"]
    assert "hunter2" not in str(trail)


async def test_a_busy_page_still_tells_what_the_human_tapped(clock, nursery, world, site):
    site.pages["/busy"] = site.stall
    site.pages["/"] = """<input type=password onmouseup="setTimeout(() => {
        const asked = new XMLHttpRequest; asked.open('GET', '/busy', false); asked.send(); })">"""
    nursery.start_soon(skip_polls, clock)
    await (await Surfer.of(world, site)).open(site.url)
    await world.call("browser.pause", bot_id="Ada")
    click = [{"type": "mouse", "action": action, "x": 30, "y": 18} for action in ("down", "up")]
    tapping = await world.rpc.begin("browser.input", bot_id="Ada", events=click)
    await reached(site, "/busy")
    await pass_time(clock, 2)
    site.closing.set()
    assert (await world.rpc.result(tapping))["field"] == "password"
