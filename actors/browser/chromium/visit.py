"""One call of a bot: do it, let the page settle, and say what came of it."""

from contextlib import suppress

import trio

from actors.browser import actions
from actors.browser.actions import Action, Caller
from actors.browser.chromium import gestures, permits, wording
from actors.browser.chromium.cdp import CdpError
from actors.browser.chromium.documents import PageText
from actors.browser.chromium.tab import Tab
from actors.browser.chromium.targets import Targets
from actors.browser.chromium.transfers import Transfers
from actors.browser.driver import ActionResult, BrowserUser
from actors.devices import outlines
from harness.errors import Refusal
from harness.quoting import clip

SETTLE_SECONDS = 15

_POPUP_SECONDS = 1
_LOOK_SECONDS = 0.2
_DEBOUNCE_SECONDS = 0.4  # Pages put off suggestions and menus by a timer, which cannot be seen.
_UNREACHABLE = {
    "net::ERR_SOCKS_CONNECTION_FAILED": "its server cannot be reached",
    "net::ERR_HTTP_RESPONSE_CODE_FAILURE": "its server answered with an error and no page",
}


async def navigate(tab: Tab, url: str) -> None:
    tab.begin()
    if tab.dialog:
        tab.answer(accept=False)
    try:
        answer = await tab.session.send("Page.navigate", url=url)
    except CdpError as error:
        raise Refusal("invalid-url", f"{clip(url, 200)} cannot be opened: {error}.") from None
    if tab.blocked:
        raise tab.blocked
    error_text = answer.get("errorText")
    if error_text and not answer.get("isDownload"):
        why = _UNREACHABLE.get(error_text, error_text)
        raise Refusal("open-failed", f"{clip(url, 200)} did not open: {why}.")


class Visit:
    def __init__(
        self, targets: Targets, user: BrowserUser, caller: Caller, transfers: Transfers
    ) -> None:
        self._targets = targets
        self._bot_tabs = targets.bot_tabs(user)
        self._caller = caller
        self._transfers = transfers

    async def run(self, action: Action) -> ActionResult:
        bot_tabs = self._bot_tabs
        if isinstance(action, actions.Tabs) and action.action in ("list", "close"):
            return self._list(action)
        for popup in bot_tabs.popups:
            bot_tabs.note(f"A page has opened tab {popup.tab_id}.")
        bot_tabs.popups, bot_tabs.expects_popup = [], False
        waits = action.seconds if isinstance(action, actions.Wait) else 0
        tab = None
        with trio.move_on_after(SETTLE_SECONDS + waits):
            tab = await self._tab_for(action)
            bot_tabs.select(tab, self._caller.session_id)
            outcome = ActionResult()
            try:
                with tab.unless_blocked():
                    await trio.lowlevel.checkpoint_if_cancelled()
                    outcome = await self._do(tab, action)
            except CdpError:
                if tab.tab_id in bot_tabs.tabs:
                    raise
            if tab.blocked:
                bot_tabs.note(f"A page was not opened: {tab.blocked.message}")
                tab.blocked = None
            if (shown := await self._next_tab(tab)) is not tab:
                if shown is None:
                    bot_tabs.note(f"Tab {tab.tab_id} has closed.")
                    return ActionResult(tabs=bot_tabs.listed(None))
                bot_tabs.select(tab := shown, self._caller.session_id)
                with tab.unless_blocked():
                    outcome = await self._report(tab, whole=True)
                outcome.tabs = bot_tabs.listed(tab)
            outcome.tab_id, outcome.dialog = tab.tab_id, tab.dialog
            outcome.url, outcome.title = wording.address(tab.url), wording.address(tab.title, 200)
            return outcome
        if tab and not await tab.interrupt():
            self._targets.close(tab)
            fate = "" if tab.tab_id in bot_tabs.tabs else ", and was closed"
            why = f"Tab {tab.tab_id} stopped answering{fate}. The action may have had its effect."
            raise Refusal("timeout", why)
        raise Refusal(
            "timeout",
            f"The page did not settle within {SETTLE_SECONDS} seconds, and was stopped. The action "
            "may have had its effect, so call browser_observe before you repeat it.",
        )

    def _list(self, action: actions.Tabs) -> ActionResult:
        bot_tabs, session_id = self._bot_tabs, self._caller.session_id
        if action.action == "close":
            chosen = (
                bot_tabs.get(action.tab_id) if action.tab_id else bot_tabs.current_of(session_id)
            )
            self._targets.close(chosen)
        return ActionResult(tabs=bot_tabs.listed(bot_tabs.current.get(session_id, bot_tabs.front)))

    async def _tab_for(self, action: Action) -> Tab:
        bot_tabs, session_id = self._bot_tabs, self._caller.session_id
        if isinstance(action, actions.Open):
            permits.require_web_url(action.url)
            tab = bot_tabs.current.get(session_id)
            if tab is None or tab.tab_id not in bot_tabs.tabs or action.new_tab:
                return await self._targets.open(bot_tabs)
            if tab.dialog:
                tab.answer(accept=False)
            # A page that spins cannot be left, nor stopped once a navigation waits for it.
            if await tab.answers() or await tab.interrupt():
                return tab
            self._targets.close(tab)
            return await self._targets.open(bot_tabs)
        if isinstance(action, actions.Tabs) and action.tab_id:
            return bot_tabs.get(action.tab_id)
        tab = bot_tabs.current_of(session_id)
        acts = isinstance(action, actions.PageAction | actions.Dialog)
        if isinstance(action, actions.Observe) and tab.dialog:
            tab.must_observe = False  # The dialog is all that there is to see.
        if acts and tab.must_observe:
            raise Refusal("observe-first", "The Human has used the browser. Call browser_observe.")
        if isinstance(action, actions.Dialog):
            tab.begin()
            tab.answer(action.accept, action.text)
        elif acts and tab.dialog:
            raise Refusal("dialog-open", "A dialog blocks the page. Answer it with browser_dialog.")
        return tab

    async def _do(self, tab: Tab, action: Action) -> ActionResult:
        match action:
            case actions.Observe(page, find):
                if page == 1 or tab.seen is None or tab.must_observe:
                    tab.seen = await self._read(tab, find)
                text = outlines.matching(tab.seen.text, find) if find else tab.seen.text
                return self._page_of(tab, text, page)
            case actions.Screenshot():
                taken = await tab.session.send("Page.captureScreenshot", format="jpeg", quality=70)
                return ActionResult(jpeg=taken["data"])
            case actions.Open(url):
                await navigate(tab, url)
            case actions.Wait():
                await self._wait(tab, action)
            case actions.Tabs(where) if where != "select":
                tab.begin()
                await gestures.travel(tab, where)
            case actions.Tabs() | actions.Dialog():
                pass
            case _:
                return await self._act(tab, action)
        return await self._report(tab, whole=isinstance(action, actions.Open | actions.Tabs))

    async def _act(self, tab: Tab, action: actions.PageAction) -> ActionResult:
        tab.begin()
        await gestures.act(tab, action, self._transfers)
        if isinstance(action, actions.Click) and not action.observe:
            await tab.settle()
            return ActionResult()
        if not isinstance(action, actions.Type) or action.submit:
            outcome = await self._report(tab, whole=False)
            if outcome.changed != outlines.NOTHING or self._bot_tabs.expects_popup:
                return outcome
        await trio.sleep(_DEBOUNCE_SECONDS)
        return await self._report(tab, whole=False)

    async def _report(self, tab: Tab, *, whole: bool) -> ActionResult:
        await tab.settle()
        before, now = tab.seen, await self._read(tab)
        tab.seen = now
        if not (whole or tab.must_observe) and before and before.document is now.document:
            changed = outlines.brief_changes(before.text, now.text, self._caller.room)
            if changed is not None:
                return ActionResult(changed=changed)
        if tab.status >= 400:
            tab.note(f"The server answered with status {tab.status}.")
        return self._page_of(tab, now.text, 1)

    async def _read(self, tab: Tab, find: str = "") -> PageText:
        """A navigation can replace the document in the middle of reading it."""
        for _ in range(3):
            with suppress(CdpError):
                return await self._read_once(tab, find)
            await tab.settle()
        return await self._read_once(tab, find)

    async def _read_once(self, tab: Tab, find: str) -> PageText:
        snapshot = await tab.documents.snapshot(find)
        if snapshot.title != tab.title:
            tab.title = snapshot.title
            tab.user.changed()
        if not snapshot.url.startswith("chrome-error:"):
            tab.url = snapshot.url
        return snapshot

    def _page_of(self, tab: Tab, text: str, number: int) -> ActionResult:
        outline, position = outlines.page(text, self._caller.room, number)
        tab.must_observe = False
        return ActionResult(outline=outline, page=position)

    async def _wait(self, tab: Tab, wait: actions.Wait) -> None:
        deadline, wanted = trio.current_time() + wait.seconds, wait.text.casefold()
        if not wanted:
            return await trio.sleep_until(deadline)
        while (wanted in (await self._read(tab)).text.casefold()) == wait.gone:
            if trio.current_time() >= deadline:
                return tab.note(f"The text is {'still' if wait.gone else 'not'} there.")
            await trio.sleep(_LOOK_SECONDS)
        return None

    async def _next_tab(self, tab: Tab) -> Tab | None:
        """Like a person, the bot follows a pop-up, and goes back to its opener when it closes."""
        bot_tabs = self._bot_tabs
        if bot_tabs.expects_popup:
            with trio.move_on_after(_POPUP_SECONDS):
                await bot_tabs.changed.until(lambda: bot_tabs.popups)
        opened = [each for each in bot_tabs.popups if each.opener is tab]
        bot_tabs.popups = [each for each in bot_tabs.popups if each not in opened]
        for popup in opened:
            with popup.unless_blocked():
                with trio.move_on_after(_POPUP_SECONDS):
                    await popup.changed.until(lambda: popup.has_begun)  # noqa: B023 (awaited here)
                await popup.settle()
            if popup.blocked:
                bot_tabs.note(f"A pop-up was not opened: {popup.blocked.message}")
                self._targets.close(popup)
        candidates = (*reversed(opened), tab, tab.opener)
        return next((each for each in candidates if each and each.tab_id in bot_tabs.tabs), None)
