"""What is done in the browser. Playwright blocks, so all of this runs in a thread."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct
from playwright.sync_api import CDPSession, Page, sync_playwright

from benchmarks.kit.latency import Latency
from benchmarks.web.profile import GROUP, LAST_WORDS
from tests.kit.site import WIDE, launch, sign_in

_PROBE = Path(__file__).with_name("probe.js").read_text().rstrip().removesuffix(";")
_SETTLE_MS = 500
_PATIENCE_MS = 60_000


class Site(Struct, frozen=True):
    origin: str
    sign_in_path: str
    channel_id: str
    bots: int


class Visit(NamedTuple):
    """Seconds until the Channel's newest message is on the screen."""

    first_click: float  # The host has served no Channel since it started.
    click: float  # The page is new again, and remembers no message.
    cold_load: float  # The Channel's URL, with nothing in the browser's cache,
    load: float  # and with the client's files in it.


class Scrolling(Struct, frozen=True):
    messages: int  # How many were passed.
    page: Latency
    most_elements: int  # In the timeline.
    nodes_halfway: int  # All that the tab holds, attached or not, after a garbage collection.
    nodes_at_last: int


@contextmanager
def _signed_in(site: Site) -> Iterator[Page]:
    with sync_playwright() as playwright:
        context = launch(playwright).new_context(viewport=WIDE, locale="en-GB")
        context.set_default_timeout(_PATIENCE_MS)
        context.add_init_script(f"({_PROBE})({json.dumps(LAST_WORDS)})")
        sign_in(context, site.origin + site.sign_in_path)
        yield context.new_page()


def visit(site: Site) -> Visit:
    with _signed_in(site) as page:
        first_click, click = _click(page, site), _click(page, site)
        load = _load(page, site)
        page.context.new_cdp_session(page).send("Network.clearBrowserCache")
        return Visit(first_click, click, _load(page, site), load)


def scroll(site: Site, pages: int) -> Scrolling:
    with _signed_in(site) as page:
        devtools = page.context.new_cdp_session(page)
        _load(page, site)
        newest = int(page.locator("[role=log] article").last.get_attribute("data-revision") or 0)
        steps = [page.evaluate("scrollBack()") for _ in range(pages // 2)]
        halfway = _live_nodes(devtools)
        steps += [page.evaluate("scrollBack()") for _ in range(pages - len(steps))]
        return Scrolling(
            messages=newest - steps[-1]["oldest"] + 1,
            page=Latency.of(step["ms"] / 1000 for step in steps),
            most_elements=max(step["elements"] for step in steps),
            nodes_halfway=halfway,
            nodes_at_last=_live_nodes(devtools),
        )


def _click(page: Page, site: Site) -> float:
    _go(page, f"{site.origin}/#/search")
    links = page.locator("nav a[href^='#/channel/']")
    links.nth(site.bots).wait_for(state="attached")
    page.wait_for_timeout(_SETTLE_MS)
    links.filter(has=page.get_by_text(GROUP, exact=True)).click()
    return _painted(page)


def _load(page: Page, site: Site) -> float:
    _go(page, f"{site.origin}/#/channel/{site.channel_id}")
    return _painted(page)


def _go(page: Page, url: str) -> None:
    page.goto("about:blank")  # Or only the fragment would change.
    page.wait_for_timeout(_SETTLE_MS)
    page.goto(url, wait_until="commit")


def _painted(page: Page) -> float:
    milliseconds: float = page.wait_for_function("window.painted", polling=100).json_value()
    return milliseconds / 1000


def _live_nodes(devtools: CDPSession) -> int:
    devtools.send("HeapProfiler.collectGarbage")
    nodes: int = devtools.send("Memory.getDOMCounters")["nodes"]
    return nodes
