"""One running browser, as a `Driver`."""

from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from pathlib import Path

import trio

from actors.browser import actions
from actors.browser.actions import Action, Caller
from actors.browser.chromium import focus, gestures, permits, preview, process, relay
from actors.browser.chromium.bot_tabs import BotTabs
from actors.browser.chromium.cdp import CdpConnection, CdpError, CdpSession, Gone, Json, explained
from actors.browser.chromium.cookies import CookieJar
from actors.browser.chromium.downloads import Downloads
from actors.browser.chromium.permits import Permits
from actors.browser.chromium.process import Running
from actors.browser.chromium.tab import Tab
from actors.browser.chromium.targets import Targets
from actors.browser.chromium.transfers import Transfers
from actors.browser.chromium.visit import SETTLE_SECONDS, Visit, navigate
from actors.browser.driver import ActionResult, BrowserUser, Driver
from actors.monitoring.tracebacks import first_cause
from harness.browser import records
from harness.browser.records import BrowserFocus, BrowserFrame, BrowserInput, BrowserTab
from harness.errors import Refusal

_START_SECONDS = 45
_CLOSE_SECONDS = 3
_SAVE_SECONDS = 2
_ALIVE_SECONDS = 5


@asynccontextmanager
async def open_chromium(
    opening: AbstractAsyncContextManager[Running], folder: Path
) -> AsyncIterator[Driver]:
    """The block is left early if the browser ends. Raises a `Refusal` if it does not start.

    `folder` is the profile's on the host, which holds its cookies.
    """
    allowed, started = Permits(), False
    failure: BaseException | None = None
    try:
        async with opening as running:
            child = running.process
            assert child.stdio
            try:
                async with trio.open_nursery() as nursery:
                    relay.start(nursery, allowed, running.entrances)
                    connection = CdpConnection(child.stdio)
                    nursery.start_soon(_until_it_ends, connection, nursery.cancel_scope)
                    chromium = _Chromium(
                        connection.root, folder, running.transfers, allowed, nursery
                    )
                    with trio.move_on_after(_START_SECONDS):
                        await chromium.start()
                        started = True
                    if started:
                        yield chromium
                        with trio.move_on_after(_CLOSE_SECONDS, shield=True):
                            await chromium.close()
                            await child.wait()
                    nursery.cancel_scope.cancel()
            except* (Gone, CdpError):
                pass
            if not started:
                with trio.move_on_after(_CLOSE_SECONDS):
                    await child.wait()
                said = f"The browser did not start. {running.last_words() or ''}"
                failure = Refusal("browser-failed", said.strip())
    except* OSError as errors:
        failure = Refusal("browser-failed", f"The browser cannot run: {first_cause(errors)}")
    except* Refusal as refusals:
        failure = first_cause(refusals)
    if failure:
        raise failure  # Inside `except*`, Python before 3.11.4 would wrap it in a group.


async def _until_it_ends(connection: CdpConnection, scope: trio.CancelScope) -> None:
    await connection.run()
    scope.cancel()


class _Chromium:
    def __init__(
        self,
        root: CdpSession,
        folder: Path,
        transfers: Transfers,
        allowed: Permits,
        nursery: trio.Nursery,
    ) -> None:
        self._root = root
        self._nursery = nursery
        self._transfers = transfers
        self._targets = Targets(root, allowed, nursery)
        self._downloads = Downloads(root, transfers, self._targets.owner, nursery)
        self._cookies = CookieJar(root, folder / "cookies.json")
        root.on_event = self._on_event

    async def start(self) -> None:
        await self._targets.start()
        await self._downloads.start()
        await self._cookies.restore()
        self._nursery.start_soon(self._keep_cookies)

    async def close(self) -> None:
        await self._cookies.save()
        self._root.post("Browser.close")

    async def perform(self, user: BrowserUser, caller: Caller, action: Action) -> ActionResult:
        try:
            with explained(self._root):
                outcome = await Visit(self._targets, user, caller, self._transfers).run(action)
                outcome.downloads = await self._downloads.collect(user, caller.downloads)
                if not isinstance(action, actions.Observe | actions.Screenshot):
                    with trio.move_on_after(_ALIVE_SECONDS):
                        await self._cookies.save()
        except Refusal as refusal:
            if refusal.code == "timeout":
                await self._end_if_hung()
            raise self._targets.bot_tabs(user).with_notes(refusal) from None
        outcome.notes = self._targets.bot_tabs(user).take_notes()
        return outcome

    async def steer(
        self, user: BrowserUser, tab_id: int | None, events: Sequence[BrowserInput]
    ) -> BrowserFocus:
        bot_tabs = self._targets.bot_tabs(user)
        with explained(self._root), trio.move_on_after(SETTLE_SECONDS):
            for event in events:
                await self._steer(bot_tabs, tab_id, event)
            self._targets.traffic.set()
            tab = bot_tabs.tabs.get(tab_id) if tab_id else bot_tabs.front
            return await focus.after(tab, events) if tab else BrowserFocus()
        raise Refusal("timeout", f"The page did not answer within {SETTLE_SECONDS} seconds.")

    async def hand_back(self, user: BrowserUser) -> None:
        bot_tabs = self._targets.bot_tabs(user)
        for tab in bot_tabs.tabs.values():
            tab.must_observe = True
            tab.resize(process.WIDTH, process.HEIGHT)
        with suppress(Gone, CdpError), trio.move_on_after(_ALIVE_SECONDS):
            await self._cookies.save()

    def tabs(self, user: BrowserUser) -> list[BrowserTab]:
        bot_tabs = self._targets.tabs_by_bot.get(user)
        return bot_tabs.listed(bot_tabs.front) if bot_tabs and not self._root.ended else []

    async def watch(
        self, user: BrowserUser, tab_id: int | None, show: Callable[[BrowserFrame], Awaitable[None]]
    ) -> None:
        bot_tabs = self._targets.bot_tabs(user)

        def wanted() -> Tab | None:
            return bot_tabs.front if tab_id is None else bot_tabs.tabs.get(tab_id)

        while self.tabs(user):
            async with trio.open_nursery() as nursery:
                if tab := wanted():
                    nursery.start_soon(preview.stream, tab, show)
                while wanted() is tab and self.tabs(user):
                    await bot_tabs.changed.next()
                nursery.cancel_scope.cancel()

    async def dismiss(self, user: BrowserUser) -> None:
        for tab in list(self._targets.bot_tabs(user).tabs.values()):
            self._targets.close(tab)

    async def _steer(self, bot_tabs: BotTabs, tab_id: int | None, event: BrowserInput) -> None:
        if isinstance(event, records.NavigateInput):
            permits.require_web_url(event.url)
            if event.new_tab or not bot_tabs.tabs:
                await self._open_tab(bot_tabs, event.url)
                return
        tab = bot_tabs.get(tab_id) if tab_id else bot_tabs.current_of(None)
        match event:
            case records.NavigateInput(url):
                await navigate(tab, url)
            case records.DialogInput(accept, text):
                tab.answer(accept, text)
            case records.TabInput("select"):
                bot_tabs.select(tab)
            case records.TabInput("close"):
                self._targets.close(tab)
            case records.SizeInput(width, height):
                if bot_tabs.user.paused:
                    tab.resize(width, height)
            case records.ChooseInput(index):
                with tab.unless_blocked():
                    await focus.choose(tab, index)
            case _:
                try:
                    with tab.unless_blocked():
                        await gestures.steer(tab, event)
                except CdpError:
                    if not tab.session.ended:  # A pop-up may close at the Human's click.
                        raise

    async def _open_tab(self, bot_tabs: BotTabs, url: str) -> None:
        """A mistyped address leaves no empty tab behind."""
        bot_tabs.select(tab := await self._targets.open(bot_tabs))
        try:
            await navigate(tab, url)
        except Refusal:
            self._targets.close(tab)
            raise

    def _on_event(self, method: str, params: Json) -> None:
        (self._downloads if method.startswith("Browser.") else self._targets).on_event(
            method, params
        )

    async def _keep_cookies(self) -> None:
        """For logins that are completed between calls. It also tells the watchers of the end."""
        try:
            while True:
                await self._targets.traffic.wait()
                await trio.sleep(_SAVE_SECONDS)
                self._targets.traffic = trio.Event()
                await self._cookies.save()
        finally:
            self._root.end(Gone())
            for bot_tabs in self._targets.tabs_by_bot.values():
                bot_tabs.announce()
                for tab in bot_tabs.tabs.values():
                    tab.session.end(Gone())
                    tab.changed.fire()

    async def _end_if_hung(self) -> None:
        with trio.move_on_after(_ALIVE_SECONDS):
            await self._root.send("Browser.getVersion")
            return
        self._nursery.cancel_scope.cancel()
