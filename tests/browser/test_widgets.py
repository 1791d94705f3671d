"""What component libraries do to a page, and what a bot must still get from it."""

import os

from actors.browser.chromium import file_cache
from tests.browser.sites import Answer
from tests.browser.surfing import Surfer, reached

READ = """<ul><li style=display:inline>One<li style=display:inline-block>Two</ul>
<table><tr><td><div><input type=checkbox></div><td><p>Tea</table>
<div role=listbox style="width:0;overflow:hidden"><div role=option>Twin</div></div>
<div inert><button>Behind</button></div>
<p><button><i role=img aria-label=Next></i></button><a href=# aria-current=page>Here</a>
<div role=slider aria-label=Volume aria-valuenow=7></div>
<form action=/read><label>密码 <input name=pw value=hunter2></label><button>Go</button></form>"""

OPERATE = """<p id=out></p><div id=bare>Bare listener</div>
<input aria-label=City onkeyup="setTimeout(() => out.innerText = `Try ${value}`, 50)">
<button onclick="setTimeout(() => out.innerText = 'Put off', 50)">Timer</button>
<button onclick="animate({opacity: 0}, 200).onfinish = () => this.remove(); out.innerText = ''"
    >Fade</button>
<button onclick="out.innerText = 'Quiet'">Quietly</button>
<div style="height:50px;overflow:auto" onscroll="out.innerText = 'More'">
    <p style=height:500px></p></div>
<script>bare.addEventListener('click', () => out.innerText = 'Heard')</script>"""


async def test_widgets_are_read_whole_and_their_late_effects_are_reported(world, site, monkeypatch):
    site.pages = {
        "/read": READ,
        "/operate": OPERATE,
        "/locked": Answer("", 401, {"WWW-Authenticate": "Basic"}),
        "/spins": """<button onclick="setTimeout(() => {
            const told = new XMLHttpRequest; told.open('GET', '/spinning', false); told.send();
            for (;;); }, 200)">Spin</button>""",
    }
    ada = await Surfer.of(world, site)
    assert (await ada.open(f"{site.url}/read"))["outline"].split("\n") == [
        "One Two",
        "<table>", "[1 checkbox] | Tea", "</table>",
        "[2 button: Next] [3 link current: Here]",
        "[4 slider: Volume = 7]",
        "<form>", "[5 textbox: 密码 = (hidden)] [6 button: Go]", "</form>",
    ]  # fmt: skip
    assert "hunter2" not in str([await ada.click("Go"), await ada("browser_tabs")])

    await ada.open(f"{site.url}/operate")
    found = (await ada("browser_observe", find="bare LISTENER"))["outline"]
    assert (await ada("browser_click", ref=int(found[1:].split()[0])))["changed"] == "+ Heard"
    assert "+ Try Rome" in (await ada.type("City", "Rome"))["changed"]
    assert "+ Put off" in (await ada.click("Timer"))["changed"]
    assert "Fade]" in (await ada.click("Fade"))["changed"].partition("- ")[2]
    assert "changed" not in await ada.click("Quietly", observe=False)
    assert (await ada("browser_wait", seconds=0))["changed"] == "+ Quiet"
    assert "+ More" in (await ada("browser_scroll"))["changed"]
    assert "HTTP authentication" in (await ada.open(f"{site.url}/locked"))["message"]

    await ada.open(f"{site.url}/spins")
    await ada.click("Spin", observe=False)
    await reached(site, "/spinning")
    monkeypatch.setattr("actors.browser.chromium.tab._LINGER_SECONDS", 0.5)
    assert "One Two" in (await ada.open(f"{site.url}/read"))["outline"]


def test_the_oldest_uploads_or_downloads_make_room(tmp_path, monkeypatch):
    monkeypatch.setattr(file_cache, "KEPT_BYTES", 25)
    folders = []
    for number in range(4):
        folders.append(folder := file_cache.make_room(tmp_path))
        (folder / "0").mkdir()
        (folder / "0/file").write_bytes(bytes(10))
        os.utime(folder, (number, number))
    assert [each.exists() for each in folders] == [False, True, True, True]
