"""The bots' browser beside Playwright: the size of an observation, and the time of each step.

Each is called as a library, and each observation is of the whole page.
"""

import re
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated

import trio
from msgspec import Struct
from playwright.sync_api import Page, sync_playwright

from actors.browser import actions, driver, programs
from actors.browser.chromium.browser import open_chromium
from actors.browser.chromium.process import open_process
from actors.net.addresses import Rules
from benchmarks.browser.pages import PAGES
from benchmarks.kit.latency import Latency
from benchmarks.kit.options import Count, Options
from benchmarks.kit.result import Result
from harness.home import Home
from harness.ids import BotId, SessionId
from harness.settings import hosts
from tests.browser.sites import serve

WARM_UP = 2
TABLE = "Page and driver"


class Plan(Options, frozen=True, kw_only=True):
    runs: Annotated[Count, "The calls timed for one figure."] = 20
    pages: tuple[str, ...] = tuple(PAGES)


class Score(Struct, frozen=True):
    contestant: str
    page: str
    size: int  # Bytes of UTF-8.
    observe: Latency
    click_and_observe: Latency
    click: Latency  # Ours also waits for the page to settle.


async def measure(plan: Plan, folder: Path) -> Result:
    result, pages = Result.timed_in(folder, plan), plan.pages
    with serve() as site:
        site.pages = {f"/{name}": html for name, html in PAGES.items()}
        scores = await _ours(site.host, pages, folder, plan.runs)
        scores += await trio.to_thread.run_sync(_playwright, site.host, pages, plan.runs)
    for score in sorted(scores, key=lambda each: pages.index(each.page)):
        result.row(TABLE, f"{score.page.capitalize()}: {score.contestant}").update(
            {
                "Bytes": score.size,
                "Observe (ms)": score.observe.p50_ms,
                "Click and observe (ms)": score.click_and_observe.p50_ms,
                "Click alone (ms)": score.click.p50_ms,
            }
        )
    return result


async def _ours(host: str, pages: Sequence[str], folder: Path, runs: int) -> list[Score]:
    home, scores = Home(folder), []
    user = driver.BrowserUser(BotId("bench"), lambda: None, Rules(hosts.parse(host), None))
    caller = actions.Caller(SessionId("bench"), room=10**8, downloads=folder)
    profile = home.browsers / "bench"
    async with open_chromium(open_process(home, profile), profile) as browser:

        async def timed(action: actions.Action) -> Latency:
            durations = []
            for _ in range(WARM_UP + runs):
                began = time.perf_counter()
                await browser.perform(user, caller, action)
                durations.append(time.perf_counter() - began)
            return Latency.of(durations[WARM_UP:])

        for name in pages:
            opened = await browser.perform(user, caller, actions.Open(f"http://{host}/{name}"))
            outline = opened.outline or ""
            (button,) = re.findall(r"\[(\d+) button: Add\]", outline)
            observe, click = await timed(actions.Observe()), await timed(actions.Click(int(button)))
            _require_clicked((await browser.perform(user, caller, actions.Observe())).outline, runs)
            alone = await timed(actions.Click(int(button), observe=False))
            after = await browser.perform(user, caller, actions.Observe())
            _require_clicked(after.outline, WARM_UP + 2 * runs)
            scores.append(Score("BotHarness", name, len(outline.encode()), observe, click, alone))
    return scores


def _playwright(host: str, pages: Sequence[str], runs: int) -> list[Score]:
    # The browser reaches the site and nothing else.
    offline = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND,EXCLUDE 127.0.0.1"]
    with sync_playwright() as library:
        browser = library.chromium.launch(executable_path=programs.find(), args=offline)
        page = browser.new_page(viewport={"width": 1280, "height": 800})
        return [score for name in pages for score in _measure(page, host, name, runs)]


def _measure(page: Page, host: str, name: str, runs: int) -> list[Score]:
    def timed(action: Callable[[], object]) -> Latency:
        durations = []
        for _ in range(WARM_UP + runs):
            began = time.perf_counter()
            action()
            durations.append(time.perf_counter() - began)
        return Latency.of(durations[WARM_UP:])

    def score(label: str, snapshot: Callable[[], str]) -> Score:
        page.goto(f"http://{host}/{name}")
        text = snapshot()
        ref = re.search(r'button "Add" \[ref=(\w+)\]', text)
        click = page.locator(f"aria-ref={ref[1]}" if ref else "main > p > button").click

        def both() -> str:
            click()
            return snapshot()

        observe, together = timed(snapshot), timed(both)
        _require_clicked(page.inner_text("main"), runs)
        return Score(label, name, len(text.encode()), observe, together, timed(click))

    return [
        score("Playwright, with refs", lambda: page.aria_snapshot(mode="ai")),
        score("Playwright, no refs", page.aria_snapshot),
    ]


def _require_clicked(text: str | None, runs: int) -> None:
    if f"Added: {WARM_UP + runs}" not in (text or ""):
        raise RuntimeError("Not every click arrived.")
