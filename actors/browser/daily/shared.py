"""What the Human has shared, as a `Driver`.

The extension enforces the share. What is refused here is refused for the sake of a clear answer,
except for the bot's address rules, which only the host knows.
"""

from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path

import trio
from msgspec import structs

from actors.browser import actions
from actors.browser.actions import Action, Caller
from actors.browser.chromium import permits
from actors.browser.chromium.cdp import CdpSession, explained
from actors.browser.chromium.permits import Permits
from actors.browser.chromium.tab import Tab
from actors.browser.chromium.transfers import Transfers
from actors.browser.chromium.visit import SETTLE_SECONDS, Visit
from actors.browser.daily.targets import SharedTargets
from actors.browser.driver import ActionResult, BrowserUser
from harness.browser.records import BrowserFocus, BrowserFrame, BrowserInput, BrowserTab, ShareMode
from harness.errors import Refusal

_INTRODUCTIONS: dict[ShareMode, str] = {
    "read": "This is a tab that the Human shares with you to read. Field values are left out.",
    "control": "This is a tab that the Human shares with you. Leaving its page ends that.",
    "profile": "This is the Human's own browser, with their tabs and logins.",
}


class SharedBrowser:
    def __init__(
        self, root: CdpSession, user: BrowserUser, mode: ShareMode, nursery: trio.Nursery
    ) -> None:
        self._root = root
        self._mode = mode
        self._targets = SharedTargets(root, user, nursery)
        self._permits = Permits()
        root.on_event = self._targets.on_event

    async def perform(self, user: BrowserUser, caller: Caller, action: Action) -> ActionResult:
        shared = self._targets.shared
        self._require_within_share(action)
        if caller.session_id not in shared.current:
            shared.note(_INTRODUCTIONS[self._mode])
        try:
            # A visit keeps its own time. This is for a browser that has fallen silent.
            with trio.move_on_after(4 * SETTLE_SECONDS), explained(self._root):
                outcome = await self._visit(user, caller, action)
                outcome.notes = outcome.notes + shared.take_notes()
                return outcome
        except Refusal as refusal:
            raise shared.with_notes(refusal) from None
        finally:
            self._targets.acting_on = None
        raise Refusal("timeout", "The Human's browser does not answer.")

    async def steer(
        self, user: BrowserUser, tab_id: int | None, events: Sequence[BrowserInput]
    ) -> BrowserFocus:
        raise Refusal("conflict", "These tabs are in your own browser. Use them there.")

    async def hand_back(self, user: BrowserUser) -> None:
        for tab in self._targets.shared.tabs.values():
            tab.must_observe = True

    def tabs(self, user: BrowserUser) -> list[BrowserTab]:
        return self._targets.shared.listed(self._targets.shared.front)

    async def watch(
        self, user: BrowserUser, tab_id: int | None, show: Callable[[BrowserFrame], Awaitable[None]]
    ) -> None:
        """No pictures are taken: the Human has the tabs themselves."""
        await self._targets.shared.changed.until(lambda: not self.tabs(user))

    async def dismiss(self, user: BrowserUser) -> None:
        """Every tab stays open."""

    def close(self) -> None:
        tabs = self._targets.shared.tabs.values()
        for session in [self._root, *(s for tab in tabs for s in tab.documents.sessions.values())]:
            session.connection.detach(session.session_id)

    def _require_within_share(self, action: Action) -> None:
        lists = isinstance(action, actions.Tabs) and action.action in ("list", "select")
        if isinstance(action, actions.Upload):
            why = "No file can be given to a page in the Human's own browser."
        elif self._mode == "profile" or lists or isinstance(action, actions.Observe | actions.Wait):
            return
        elif self._mode == "read":
            why = "The Human shares one tab with you, only to read. Use browser_observe."
        elif isinstance(action, actions.Open | actions.Tabs):
            why = "The Human shares one page with you, which you cannot leave. Use browser_observe."
        else:
            return
        raise Refusal("not-shared", why)

    async def _visit(self, user: BrowserUser, caller: Caller, action: Action) -> ActionResult:
        targets, shared = self._targets, self._targets.shared
        if isinstance(action, actions.Open):
            permits.require_web_url(action.url)
            await self._permits.issue(action.url, user.rules)
            if shared.current.get(caller.session_id) not in targets.own:
                action = structs.replace(action, new_tab=True)
        elif not (isinstance(action, actions.Tabs) and action.action in ("list", "close")):
            chosen = action.tab_id if isinstance(action, actions.Tabs) else None
            tab = shared.get(chosen) if chosen else shared.current_of(caller.session_id)
            await self._vet(tab)
            await targets.wake(tab)
            if self._mode != "read":
                targets.acting_on = tab
        outcome = await Visit(targets, user, caller, Transfers(Path())).run(action)
        if reached := shared.tabs.get(outcome.tab_id or 0):
            notes = shared.take_notes()  # They may quote a page that is refused.
            await self._vet(reached)
            outcome.notes = notes
        if shared.expects_popup and self._mode == "control":
            shared.expects_popup = False
            outcome.notes.append("The page has opened another tab, which is not shared with you.")
        if outcome.tabs and self._mode == "profile":
            outcome.tabs = [each for each in outcome.tabs if await self._is_open(each.url, user)]
        return outcome

    async def _vet(self, tab: Tab) -> None:
        """With all its frames. A single tab was the Human's own choice, wherever it is."""
        if self._mode == "profile":
            found = await self._root.send("Share.addresses", targetId=tab.target_id)
            for origin in dict.fromkeys(found["origins"]):
                await self._permits.issue(origin, tab.user.rules)

    async def _is_open(self, url: str, user: BrowserUser) -> bool:
        if url in ("", "about:blank"):  # Only the bot's own are shown while they are blank.
            return True
        try:
            await self._permits.issue(url, user.rules)
        except Refusal:
            return False
        return True
