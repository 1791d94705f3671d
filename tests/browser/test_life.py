"""A browser's start and end, and what outlasts it."""

import os
import signal
import subprocess
import sys

import trio

from actors.browser import programs
from harness.portability.backup import contents
from tests.browser.sites import Answer
from tests.browser.surfing import Surfer, browser_pids, decide, grant, reached
from tests.context.test_subagents import is_subagent
from tests.kit.fake_model import call, calls
from tests.kit.hands import Hands
from tests.kit.real_world import open_real_world
from tests.kit.waiting import skip_polls
from tests.kit.world import eventually, results


def with_login(site, more=""):
    def account(request):
        if "session=s3cret" in request.headers.get("Cookie", ""):
            return "Welcome back."
        return """<form method=post action=/login><input name=user aria-label=User>
            <input name=word type=password aria-label=Password><button>Sign in</button></form>"""

    def login(request):
        if request.body != b"user=ada&word=hunter2":
            return "Wrong."
        return Answer("", 303, {"Set-Cookie": f"session=s3cret; HttpOnly{more}", "Location": "/"})

    site.pages |= {"/": account, "/login": login}


async def sign_in(surfer, site):
    opened = await surfer.open(site.url)
    assert opened.get("outline"), opened
    await surfer.type("User", "ada")
    assert (await surfer.type("Password", "hunter2", submit=True))["outline"] == "Welcome back."


async def no_browser_runs(world):
    async def pids():
        return browser_pids(world)

    await eventually(pids, [])


async def test_a_login_survives_a_killed_host_and_the_browser_does_not(tmp_path, site):
    with_login(site)
    async with open_real_world(tmp_path, key="sk-host-secret") as world:
        ada = await Surfer.of(world, site)
        await sign_in(ada, site)
        assert browser_pids(world)
        await world.call("browser.set_access", bot_id="Ada", enabled=False)  # No tab is left.
        await grant(world, site)
        ada.begin("browser_tabs")
        await decide(world, allow=True)
        await ada.results()
        assert (await ada.open(site.url))["outline"] == "Welcome back."
        await world.crash()
        await no_browser_runs(world)
        await world.start()
        await ada.results()  # The turn goes on with the same request.
        assert (await ada.open(site.url))["outline"] == "Welcome back."
    assert world.home.browsers.stat().st_mode & 0o077 == 0
    assert not contents.belongs("browser/default/cookies.json", "file")


async def test_a_killed_or_idle_browser_is_started_again(clock, nursery, world, site, monkeypatch):
    nursery.start_soon(skip_polls, clock)
    monkeypatch.setenv("SOME_API_KEY", "sk-host-secret")
    with_login(site, "; Max-Age=3600")
    site.pages["/stall"] = site.stall
    ada = await Surfer.of(world, site)
    await sign_in(ada, site)
    main = browser_pids(world)[0]
    assert b"sk-host-secret" not in await trio.Path(f"/proc/{main}/environ").read_bytes()

    ada.begin("browser_open", url=f"{site.url}/stall")
    await reached(site, "/stall")
    os.kill(main, signal.SIGKILL)
    (failed,) = await ada.results()
    assert failed["code"] == "browser-gone"
    assert (await ada.open(site.url))["outline"] == "Welcome back."

    site.pages["/out"] = Answer("Bye.", headers={"Set-Cookie": "session=; Max-Age=0"})
    await world.call("browser.stop")  # The browser writes down its own copy of the cookies.
    await ada.open(f"{site.url}/out")
    os.kill(browser_pids(world)[0], signal.SIGKILL)
    await no_browser_runs(world)
    assert "Sign in" in (await ada.open(site.url))["outline"]
    await sign_in(ada, site)

    await world.call("workspace.grant", bot_id="Ada", path=str(world.home.root.parent))
    jar = str(world.home.browsers / "default/cookies.json")
    assert await ada.refusal("read_file", path=jar) == "out-of-reach"
    site.pages["/upload"] = "<input type=file aria-label=File>"
    await ada.open(f"{site.url}/upload")
    assert await ada.refusal("browser_upload", ref=ada.ref("File"), paths=[jar]) == "out-of-reach"

    await world.call("browser.reset", name="default")
    assert not (world.home.browsers / "default").exists()
    assert "Sign in" in (await ada.open(site.url))["outline"]

    await world.call("bot.stop", bot_id="Ada")
    await world.settle()
    clock.jump(1000)
    await no_browser_runs(world)
    assert not (await world.call("browser.status", bot_id="Ada"))["running"]


async def test_two_bots_share_logins_and_nothing_else(world, site):
    with_login(site)
    site.pages |= {
        "/stall": site.stall,
        "/asks": "<button onclick='confirm()'>Ask</button><input aria-label=Note>",
    }
    for name in ("Bo", "Cy"):
        await world.add_bot(name)
    ada, bo = await Surfer.of(world, site), await Surfer.of(world, site, name="Bo")
    await sign_in(ada, site)
    assert await bo.refusal("browser_observe") == "no-tab"
    assert (await bo.open(site.url))["outline"] == "Welcome back."
    await bo.open(f"{site.url}/asks")
    await ada.open(f"{site.url}/asks")
    assert (await ada.click("Ask"))["dialog"]
    assert "Note = mine" in (await bo.type("Note", "mine"))["changed"]
    ada.begin("browser_open", url=f"{site.url}/stall")
    await reached(site, "/stall")
    assert "Note = mine" in await bo.observe()

    await world.call("browser.set_access", bot_id="Ada", enabled=False)
    assert (await ada.results())[0]["code"] == "browser-off"
    assert "Note = mine" in await bo.observe()
    cy = await Surfer.of(world, site, name="Cy", profile="work")
    assert "Sign in" in (await cy.open(site.url))["outline"]
    profiles = (await world.call("browser.profiles"))["profiles"]
    assert [(p["name"], len(p["bot_ids"])) for p in profiles] == [("default", 1), ("work", 1)]

    bo_id = (await world.call("bot.archive", bot_id="Bo"))["bot_id"]
    assert (await world.call("browser.status", bot_id="Bo"))["tabs"] == []
    await world.call("bot.delete", bot_id="Bo", purge=True)
    assert (await world.call("browser.audit", bot_id=bo_id))["entries"] == []


async def test_subagents_that_browse_side_by_side_keep_their_pages(world, model, site):
    site.pages = {"/one": "one", "/two": "two"}
    ada = await Surfer.of(world, site)
    worker = await Hands(ada.model, ada.request).assignment()
    worker.request.answer(call("browser_tabs"))
    await decide(world, allow=True)
    await worker.results()
    worker.request.answer(calls(*(call("bot_subagent", task=path) for path in site.pages)))

    async def step(path):
        return await model.next(lambda r: is_subagent(r) and path in r.messages[0].text)

    held = {}
    for path in site.pages:
        (await step(path)).answer(call("browser_open", url=site.url + path))
        held[path] = await step(path)
    held["/one"].answer(call("browser_observe"))
    assert results(await step("/one"))[0]["outline"] == "one"


async def test_a_missing_or_broken_browser_says_so(world, monkeypatch, tmp_path_factory):
    program = tmp_path_factory.mktemp("bin") / "browser"
    monkeypatch.setenv(programs.VARIABLE, str(program))
    ada = await Surfer.of(world)
    assert "Install Chrome, Chromium or Edge" in (await ada("browser_tabs"))["message"]
    program.write_text("#!/bin/sh\necho 'libnss3.so is missing' >&2\n")
    program.chmod(0o700)
    assert "libnss3.so is missing" in (await ada("browser_tabs"))["message"]


def test_a_host_loads_no_driver_until_it_is_used():
    script = """import sys, actors.host.root, gateway.methods as methods
methods.every()
print(*sorted(name for name in sys.modules if name.startswith("actors.browser.")))"""
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert loaded.split() == ["actors.browser.actions", "actors.browser.programs"]
