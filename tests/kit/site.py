"""A host and a real Chromium. Playwright is synchronous, so the host has its own thread."""

import json
import os
import re
import shutil
import socket
import threading
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from urllib.parse import urljoin, urlsplit

import trio

from tests.kit.waiting import PATIENCE_SECONDS
from tests.kit.world import open_world

AXE = Path(__file__).parents[2] / "node_modules" / "axe-core" / "axe.min.js"
WIDE, NARROW = {"width": 1280, "height": 800}, {"width": 390, "height": 780}


def find_chromium():
    """The headless shell comes first: it opens a page for half the CPU."""
    names = (
        "chromium-headless-shell", "chromium", "chromium-browser", "google-chrome",
        "google-chrome-stable",
    )  # fmt: skip
    return os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, names)), None)


def launch(playwright):
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    plain = ["--disable-gpu", "--disable-software-rasterizer"]  # An emulated GPU only costs time.
    return playwright.chromium.launch(executable_path=find_chromium(), args=quiet + plain)


def sign_in(context, link):
    """Leave in a browser what following the link would, without the time to load the client."""
    with context.new_page() as page:
        _sign_in_from(page, link)


def _sign_in_from(page, link):
    key = re.search(r'data-key="(\w+)"', page.request.get(link).text())[1]
    if page.url != (icon := urljoin(link, "/web/any/icon.svg")):
        page.goto(icon)
    page.evaluate("async key => (await import('/web/any/core/host.js')).signIn(key)", key)


def _new_context(browser, **options):
    context = browser.new_context(**{"viewport": WIDE, "locale": "en-GB", **options})
    context.set_default_timeout(PATIENCE_SECONDS * 1000)
    return context


class _ReturningVisitor:
    """A context that one test after another finds empty, but for the client's files in its cache.

    Fetching and compiling those is a third of a typical test. They are kept by origin, and in the
    memory of a process, so each host takes the last one's port, and one tab stays open.
    """

    def __init__(self, browser):
        self.port = 0
        self._browser = browser
        self._tab = None

    def free_port(self):
        with suppress(OSError), socket.create_server(("127.0.0.1", self.port)):
            return self.port
        return 0

    def arrive(self, link):
        """Returns a blank page, signed in. Opened by the tab, it is in the same process."""
        self._tab = self._tab or _new_context(self._browser).new_page()
        self.port = urlsplit(link).port
        _sign_in_from(self._tab, link)
        with self._tab.expect_popup() as opened:
            self._tab.evaluate("() => { open().opener = null }")
        return opened.value

    def leave(self):
        tab, self._tab = self._tab, None
        context = tab.context
        # Nothing takes a clock out of a context again.
        if tab.is_closed() or "[native code]" not in tab.evaluate("String(Date)"):
            context.close()
            return
        for page in set(context.pages) - {tab}:
            page.close()
        context.unroute_all()
        context.set_offline(False)
        context.clear_cookies()
        context.clear_permissions()
        tab.evaluate("localStorage.clear()")
        self._tab = tab


_visitor_in = cache(_ReturningVisitor)


class Site:
    """Has each method of `World`, as a blocking call. `problems` collects what the pages log."""

    def __init__(self, browser, world, token):
        self.world = world
        self.problems = []
        self._browser = browser
        self._token = token
        self._has_visitor = False
        self._closing = ExitStack()

    def __getattr__(self, name):
        return partial(self.run, getattr(self.world, name))

    def run(self, function, /, *args, **kwargs):
        """Await `function` on the host's thread."""
        return trio.from_thread.run(partial(function, *args, **kwargs), trio_token=self._token)

    def link(self):
        return self.world.endpoint.origin + self.call("web.link")["path"]

    def open(self, at="", *, viewport=WIDE, color_scheme="light", cold=False, **options):
        """A newly signed-in browser, showing the view `at`, such as `#/inbox`.

        If `cold`, its cache is empty, and no later test gets what is left there.
        """
        if cold or options or self._has_visitor:
            context = self._closing.enter_context(_new_context(self._browser, **options))
            sign_in(context, self.link())
            page = context.new_page()
        else:
            self._has_visitor, visitor = True, _visitor_in(self._browser)
            page = visitor.arrive(self.link())
            self._closing.callback(visitor.leave)
        self._watch(page)
        page.context.on("page", self._watch)
        self._closing.callback(page.context.remove_listener, "page", self._watch)
        page.set_viewport_size(viewport)
        # An avatar that moves is painted for as long as the test lasts.
        page.emulate_media(color_scheme=color_scheme, reduced_motion="reduce")
        page.goto(f"{self.world.endpoint.origin}/{at}")
        return page

    def close(self):
        self._closing.close()

    def _watch(self, page):
        def note(message):
            # The browser itself logs each try to reach a host that is down.
            if message.type == "error" and "net::ERR_" not in message.text:
                self.problems.append(message.text)

        page.on("console", note)
        page.on("pageerror", lambda error: self.problems.append(error.stack))


@contextmanager
def open_site(browser, folder, *arguments, **options):
    """The arguments are those of `open_world`. A page that logs an error fails the test."""
    ready, shared, port = threading.Event(), {}, _visitor_in(browser).free_port()

    async def serve():
        async with open_world(folder, *arguments, port=port, **options) as world:
            shared.update(site=Site(browser, world, trio.lowlevel.current_trio_token()))
            shared["over"] = trio.Event()
            ready.set()
            await shared["over"].wait()

    def run():
        try:
            trio.run(serve)
        except BaseException as error:
            shared["error"] = error
            ready.set()

    thread = threading.Thread(target=run)
    thread.start()
    ready.wait()
    try:
        if site := shared.get("site"):
            yield site
    finally:
        if site:
            site.close()
        if "error" not in shared:
            trio.from_thread.run_sync(shared["over"].set, trio_token=site._token)
        thread.join()
        if "error" in shared:
            raise shared["error"]
    assert site.problems == []


def accessibility_violations(page):
    """What axe-core finds serious or critical on the page as it is now."""
    if page.evaluate("typeof axe") == "undefined":
        page.evaluate(AXE.read_text())
    found = page.evaluate("axe.run({resultTypes: ['violations']})")["violations"]
    return [
        f"{each['id']}: {json.dumps([node['html'][:150] for node in each['nodes'][:3]])}"
        for each in found
        if each["impact"] in ("serious", "critical")
    ]
