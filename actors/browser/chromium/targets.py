"""Whose each page, frame and worker is. None runs before its requests can be vetted."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

import trio

from actors.browser.chromium import process
from actors.browser.chromium.bot_tabs import MAX_TABS, BotTabs
from actors.browser.chromium.cdp import CdpError, CdpSession, Json
from actors.browser.chromium.permits import Permits
from actors.browser.chromium.tab import Tab
from actors.browser.driver import BrowserUser
from actors.kernel.pulse import Pulse
from actors.net.addresses import Rules
from harness.errors import Refusal

_ATTACH = {"autoAttach": True, "waitForDebuggerOnStart": True, "flatten": True}
_OWNER_SECONDS = 0.5  # A frame's first request can overtake the news of the frame.
_ASKS_FOR_LOGIN = "The site asks for HTTP authentication: open it as https://USER:PASSWORD@HOST."


class Targets:
    def __init__(self, root: CdpSession, permits: Permits, nursery: trio.Nursery) -> None:
        self.tabs_by_bot: dict[BrowserUser, BotTabs] = {}
        self.traffic = trio.Event()  # Whoever waits for it puts a new one in its place.
        self._root = root
        self._permits = permits
        self._nursery = nursery
        self._tabs: dict[str, Tab] = {}
        self._unclaimed: dict[str, CdpSession] = {}
        self._creating = trio.Lock()
        self._attached = Pulse()

    async def start(self) -> None:
        await self._root.send("Fetch.enable", handleAuthRequests=True)
        await self._root.send("Target.setDiscoverTargets", discover=True)
        await self._root.send("Target.setAutoAttach", **_ATTACH)
        # When its last window closes, the browser drops the session cookies. This one never does.
        async with self._creating:
            _, blank = await self._create()
        blank.post("Runtime.runIfWaitingForDebugger")

    def bot_tabs(self, user: BrowserUser) -> BotTabs:
        return self.tabs_by_bot.get(user) or self.tabs_by_bot.setdefault(user, BotTabs(user))

    def owner(self, frame_id: str) -> Tab | None:
        return next((tab for tab in self._tabs.values() if frame_id in tab.frame_ids), None)

    async def open(self, bot_tabs: BotTabs) -> Tab:
        """In a window of its own, so that it is drawn whatever other bots do."""
        if len(bot_tabs.tabs) >= MAX_TABS:
            raise Refusal("too-many-tabs", f"{MAX_TABS} tabs are open. Close one first.")
        async with self._creating:
            target_id, session = await self._create()
            tab = self._adopt(bot_tabs, session, target_id)
        await tab.session.send("Page.getFrameTree")  # Its answer comes after those of the set-up.
        return tab

    def close(self, tab: Tab) -> None:
        self._root.post("Target.closeTarget", targetId=tab.target_id)
        self._drop(tab)

    def on_event(self, method: str, params: Json) -> None:
        """The events of the browser as a whole."""
        match method:
            case "Fetch.requestPaused":
                self._nursery.start_soon(self._vet_request, params)
                self.traffic.set()
            case "Fetch.authRequired":
                cancel = {"response": "CancelAuth"}  # Nobody could answer the browser's own prompt.
                if tab := self.owner(params["frameId"]):
                    tab.note(_ASKS_FOR_LOGIN)
                self._root.post(
                    "Fetch.continueWithAuth",
                    requestId=params["requestId"],
                    authChallengeResponse=cancel,
                )
            case "Target.attachedToTarget":
                self._on_attached(self._root.connection.attach(params["sessionId"]), params)
            case "Target.detachedFromTarget":
                self._root.connection.detach(params["sessionId"])
                if tab := self._tabs.get(params["targetId"]):
                    self._drop(tab)
            case "Target.targetCrashed" if tab := self._tabs.get(params["targetId"]):
                tab.note(f"Tab {tab.tab_id} crashed.")
                self.close(tab)
            case "Target.targetInfoChanged":
                about = params["targetInfo"]
                if tab := self._tabs.get(about["targetId"]):
                    tab.url, tab.title = str(about["url"]), str(about["title"])
                    tab.user.changed()

    async def _create(self) -> tuple[str, CdpSession]:
        made = await self._root.send("Target.createTarget", url="about:blank", newWindow=True)
        await self._attached.until(lambda: made["targetId"] in self._unclaimed)
        return made["targetId"], self._unclaimed.pop(made["targetId"])

    def _on_attached(self, session: CdpSession, params: Json) -> None:
        about = params["targetInfo"]
        target_id, opener = about["targetId"], self._tabs.get(about.get("openerId", ""))
        if about["type"] != "page":
            self._set_up(None, session, is_frame=False)
        elif opener and len((bot_tabs := self.bot_tabs(opener.user)).tabs) < MAX_TABS:
            tab = self._adopt(bot_tabs, session, target_id)
            tab.url, tab.opener = str(about["url"]), opener
            bot_tabs.popups.append(tab)
            if opener is bot_tabs.front and bot_tabs.user.paused:
                bot_tabs.select(tab)
        else:
            if opener:
                opener.note(f"A pop-up was closed, because {MAX_TABS} tabs are open.")
            self._unclaimed[target_id] = session
            self._attached.fire()
            self._nursery.start_soon(self._close_unclaimed, target_id)

    async def _close_unclaimed(self, target_id: str) -> None:
        async with self._creating:
            if session := self._unclaimed.pop(target_id, None):
                session.post("Runtime.runIfWaitingForDebugger")  # Its opener waits with it.
                self._root.post("Target.closeTarget", targetId=target_id)

    def _adopt(self, bot_tabs: BotTabs, session: CdpSession, target_id: str) -> Tab:
        tab = Tab(bot_tabs.user, session, target_id, bot_tabs.note)
        self._tabs[target_id] = bot_tabs.tabs[tab.tab_id] = tab
        tab.resize(process.WIDTH, process.HEIGHT)
        self._set_up(tab, session, is_frame=True)
        bot_tabs.announce()
        return tab

    def _drop(self, tab: Tab) -> None:
        self._tabs.pop(tab.target_id, None)
        tab.session.end(CdpError("The tab was closed"))
        self.bot_tabs(tab.user).remove(tab)

    def _set_up(self, tab: Tab | None, session: CdpSession, *, is_frame: bool) -> None:
        session.on_event = partial(self._on_target_event, tab, session)
        session.post("Network.enable", maxTotalBufferSize=0, maxPostDataSize=1)
        if is_frame:
            # A service worker serves every bot, so what it fetches is nobody's in particular.
            session.post("Network.setBypassServiceWorker", bypass=True)
            session.post("Page.enable")
            session.post("Page.setInterceptFileChooserDialog", enabled=True)
            session.post("Emulation.setFocusEmulationEnabled", enabled=True)
        session.post("Target.setAutoAttach", **_ATTACH)
        session.post("Runtime.runIfWaitingForDebugger")

    def _on_target_event(
        self, tab: Tab | None, session: CdpSession, method: str, params: Json
    ) -> None:
        match method:
            case "Target.attachedToTarget":
                child, about = session.connection.attach(params["sessionId"]), params["targetInfo"]
                owner = tab if about["type"] in ("iframe", "worker") else None
                if owner:
                    owner.frame_ids.add(about["targetId"])
                    owner.documents.sessions[about["targetId"]] = child
                    owner.documents.forget(about["targetId"])
                self._set_up(owner, child, is_frame=about["type"] == "iframe")
            case "Target.detachedFromTarget":
                session.connection.detach(params["sessionId"])
                if tab:
                    tab.documents.sessions.pop(params["targetId"], None)
                    tab.documents.forget(params["targetId"])
            case "Network.webSocketCreated":
                self._nursery.start_soon(self._vet_socket, tab, params)
            case "Network.webSocketClosed":
                self._permits.withdraw(params["requestId"])
            case "Page.windowOpen" if tab:
                self.bot_tabs(tab.user).expects_popup = True
            case _ if tab:
                tab.on_event(session, method, params)
        if method in ("Page.frameAttached", "Target.attachedToTarget"):
            self._attached.fire()

    async def _vet_request(self, params: Json) -> None:
        frame_id, request_id = params.get("frameId", ""), params["requestId"]
        with trio.move_on_after(_OWNER_SECONDS):
            await self._attached.until(lambda: self.owner(frame_id))
        tab = self.owner(frame_id)
        try:
            await self._permits.issue(params["request"]["url"], self._rules(tab))
        except Refusal as refusal:
            if tab and frame_id == tab.target_id and params["resourceType"] == "Document":
                tab.blocked = refusal
            elif tab and refusal.code == "private-address":
                tab.note(f"A part of the page was blocked: {refusal.message}")
            self._root.post("Fetch.failRequest", requestId=request_id, errorReason="Aborted")
        else:
            self._root.post("Fetch.continueRequest", requestId=request_id)

    async def _vet_socket(self, tab: Tab | None, params: Json) -> None:
        with suppress(Refusal):
            await self._permits.issue(params["url"], self._rules(tab), params["requestId"])

    def _rules(self, tab: Tab | None) -> Rules:
        """What belongs to no bot may reach only public addresses."""
        if tab:
            return tab.user.rules
        for user in self.tabs_by_bot:
            return replace(user.rules, opened=frozenset())
        raise Refusal("denied", "No bot has opened a page.")
