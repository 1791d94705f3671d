"""The tabs that an extension shows. They are the Human's, except those that the bot opened."""

import trio

from actors.browser.chromium.bot_tabs import MAX_TABS, BotTabs
from actors.browser.chromium.cdp import CdpSession, Json
from actors.browser.chromium.permits import Permits
from actors.browser.chromium.tab import Tab
from actors.browser.chromium.targets import Targets
from actors.browser.driver import BrowserUser
from harness.errors import Refusal

_WAKE_SECONDS = 3  # A page with a dialog does not answer.


class SharedTargets(Targets):
    """A tab is left alone until the bot turns to it."""

    def __init__(self, root: CdpSession, user: BrowserUser, nursery: trio.Nursery) -> None:
        super().__init__(root, Permits(), nursery)
        self.shared = self.bot_tabs(user)
        self.own: set[Tab] = set()
        self.acting_on: Tab | None = None
        self._awake: set[Tab] = set()

    async def wake(self, tab: Tab) -> None:
        if tab not in self._awake:
            self._wake(tab)
            with trio.move_on_after(_WAKE_SECONDS):
                await tab.session.send("Page.getFrameTree")

    async def open(self, bot_tabs: BotTabs) -> Tab:
        if len(self.own) >= MAX_TABS:
            raise Refusal("too-many-tabs", f"You have opened {MAX_TABS} tabs. Close one first.")
        made = await self._root.send("Target.createTarget")
        if (tab := self._tabs.get(made.get("targetId", ""))) is None:
            raise Refusal("open-failed", "The Human's browser did not open a tab. Try again.")
        await self.wake(tab)
        return tab

    def close(self, tab: Tab) -> None:
        if tab in self.own:
            super().close(tab)
        else:
            tab.note(f"Tab {tab.tab_id} is the Human's, so it stays open.")

    def _on_attached(self, session: CdpSession, params: Json) -> None:
        about, shared = params["targetInfo"], self.shared
        tab = Tab(shared.user, session, about["targetId"], shared.note)
        self._tabs[tab.target_id] = shared.tabs[tab.tab_id] = tab
        if about["own"]:
            self.own.add(tab)
        if self.acting_on and about.get("openerId") == self.acting_on.target_id:
            tab.opener = self.acting_on
            shared.popups.append(tab)
            self._wake(tab)
        elif not shared.current:
            shared.front = tab
        shared.announce()

    def _wake(self, tab: Tab) -> None:
        self._awake.add(tab)
        self._set_up(tab, tab.session, is_frame=True)

    def _drop(self, tab: Tab) -> None:
        self.own.discard(tab)
        self._awake.discard(tab)
        super()._drop(tab)

    def _on_target_event(
        self, tab: Tab | None, session: CdpSession, method: str, params: Json
    ) -> None:
        if method == "Page.downloadWillBegin" and (tab is self.acting_on or tab in self.own):
            self.shared.note("A download began. It goes to the Human's own folder, and not to you.")
        if method == "Page.javascriptDialogOpening" and tab not in self.own:
            # The driver would accept these unasked, but the Human may have work on the page.
            if params["type"] == "beforeunload":
                params = {"type": "confirm", "message": "Leave this page, and lose its changes?"}
            elif params["type"] == "alert" and tab is not self.acting_on:
                params = params | {"type": "confirm"}
        super()._on_target_event(tab, session, method, params)
