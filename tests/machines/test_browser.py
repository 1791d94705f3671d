"""Real Chromium on a Machine, driven from the host."""

# ruff: noqa: F811 (fixtures of other folders)

import os
import re
from pathlib import Path

import pytest

from actors.machines import starting
from actors.processes import open_child
from tests.browser.conftest import names, other, site  # noqa: F401 (fixtures)
from tests.browser.sites import Answer
from tests.browser.surfing import Surfer, browser_pids, decide, grant, reached
from tests.cli.conftest import Cli
from tests.kit.fake_model import call
from tests.kit.world import until
from tests.machines.test_container import engine  # noqa: F401 (a fixture)

pytestmark = pytest.mark.slow

PAGE = """<form action=/order method=post enctype=multipart/form-data>
<input type=file name=file aria-label=Document><input type=password aria-label=Password>
<button>Send</button></form><a href=/report>Report</a>
<p id=kept></p><script>kept.innerText = `Kept: ${localStorage.mark} ${document.cookie}`;
localStorage.mark = "stored"; document.cookie = "login=ada"</script>"""
PAGES = {
    "/": PAGE,
    "/order": lambda request: f"<pre>{request.body.decode()}</pre>",
    "/report": Answer("a,b", headers={"Content-Disposition": "attachment; filename=r.csv"}),
}


async def test_a_profile_on_a_machine_has_the_same_tools_rules_and_viewer(
    bench, world, site, other, tmp_path
):
    site.pages = PAGES | {
        "/stall": site.stall,
        "/reaches": f"""<img src={other.url}/image><script>
            new WebSocket("ws://{other.host}/socket").onerror = () =>
                new WebSocket("ws://{site.host}/socket").onopen = () => fetch("/done")</script>""",
    }
    (project := tmp_path / "project").mkdir()
    (project / "a.txt").write_text("From the host.")
    await world.add_model(images=True)
    await world.call("workspace.grant", bot_id="Ada", path=str(project))
    await world.call("secret.set", bot_id="Ada", name="P", value="decoy-1x", hosts=[site.host])
    await world.call("machine.add", name="other", command=["false"])
    terms = {"bot_id": "Ada", "enabled": True, "profile": "work@other"}
    assert (await world.refusal("browser.set_access", **terms)).code == "forbidden"
    ada = await Surfer.of(world, site, profile="work@bench")
    await world.call("browser.watch", bot_id="Ada")

    assert (await ada.open(other.url))["code"] == "private-address"
    await ada.open(f"{site.url}/reaches")
    await reached(site, "/done")
    assert other.hits == []
    await ada.open(site.url)
    (folder,) = bench.root.glob("browser_*/work")
    assert (folder / "data").exists() and browser_pids(world) == []
    await world.rpc.until(lambda: world.rpc.notifications("browser.frame"))
    await ada("browser_screenshot")
    assert "data:image/" in str(ada.request.raw)
    refused = await ada("browser_type_secret", ref=ada.ref("Password"), name="P")
    assert refused["code"] == "forbidden"

    (saved,) = map(Path, (await ada.click("Report"))["downloads"])
    assert saved.is_relative_to(world.home.root) and saved.read_text() == "a,b"
    assert list((folder / "transfers").iterdir()) == []
    await ada("browser_upload", ref=ada.ref("Document"), paths=[str(project / "a.txt")])
    received = (await ada.click("Send"))["outline"]
    assert 'filename="a.txt"' in received and "From the host." in received

    assert "work@bench still is" in (await Cli(world.home).ok("browser", "stop")).out
    await world.call("browser.stop", name="work@bench")
    assert "Kept: stored login=ada" in (await ada.open(site.url))["outline"]
    ada.begin("browser_open", url=f"{site.url}/stall")
    await reached(site, "/stall")
    for each in bench.running:
        each.kill()
    assert (await ada.results())[0]["code"] == "browser-gone"

    await world.call("browser.reset", name="work@bench")
    await until(lambda: not folder.parent.exists())


async def test_files_pass_between_an_assignment_on_a_machine_and_a_browser_in_a_container(
    bench, world, site, tmp_path, engine, monkeypatch
):
    site.pages = PAGES
    (project := tmp_path / "project").mkdir()
    (project / "a.txt").write_text("From the Machine.")
    await world.call("machine.grant", bot_id="Ada", name="bench", folders=[str(project)])
    hands = await bench.assignment(machine_folder=str(project))
    monkeypatch.setattr(starting, "open_child", open_child)
    target = {"image": "botharness-worker", "engine": str(engine / "docker")}
    await world.call("machine.add", name="box", container=target)
    await world.call("machine.grant", bot_id="Ada", name="box")
    await grant(world, site, profile="work@box")
    world.allow_hosts()
    hands.request.answer(call("browser_tabs"))
    await decide(world, allow=True)
    await hands.result()

    outline = (await hands("browser_open", url=site.url))["outline"]
    field, send, link = (
        int(re.search(rf"\[(\d+) \w+: {name}", outline)[1])
        for name in ("Document", "Send", "Report")
    )
    (saved,) = (await hands("browser_click", ref=link))["downloads"]
    assert (await hands.run(f"cat {saved}"))["output"] == "a,b"
    assert await hands.refusal("browser_upload", ref=field, paths=[saved]) == "out-of-reach"
    await hands("browser_upload", ref=field, paths=["a.txt"])
    assert "From the Machine." in (await hands("browser_click", ref=send))["outline"]

    await world.call("machine.revoke", bot_id="Ada", name="box")
    status = await world.call("browser.status", bot_id="Ada")
    assert not status["access"]["enabled"] and await hands.refusal("browser_tabs") == "browser-off"
    driver = world.runtime.browsers._drivers.running["work@box"]
    assert driver.tabs(world.runtime.browsers.home_user(status["access"]["bot_id"])) == []
    assert await world.call("machine.remove", name="box") == {"not_cleared": None}
    assert [*engine.glob("volumes/*"), *world.home.browsers.iterdir()] == []


@pytest.mark.parametrize(
    ("script", "said"),
    [
        ("echo 'libnss3.so is missing' >&2", "libnss3.so is missing"),
        (r"""printf '{"method":"Target.attachedToTarget"}\0' >&4; cat <&3""", "broke the protocol"),
    ],
    ids=["ends", "junk"],
)
async def test_a_browser_that_fails_there_says_why(
    bench, world, tmp_path, monkeypatch, script, said
):
    (program := tmp_path / "google-chrome-stable").write_text(f"#!/bin/sh\n{script}\n")
    program.chmod(0o700)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    ada = await Surfer.of(world, profile="work@bench")
    assert said in (await ada("browser_tabs"))["message"]
