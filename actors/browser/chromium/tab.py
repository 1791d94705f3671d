"""One tab, as its events describe it, and waiting for it to settle."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

import trio

from actors.browser.chromium.cdp import CdpError, CdpSession, Json
from actors.browser.chromium.documents import Documents, PageText
from actors.browser.driver import BrowserUser
from actors.kernel.pulse import Pulse
from harness.browser.records import BrowserDialog
from harness.errors import Refusal
from harness.quoting import clip

# A long poll or a stalled picture never ends, so neither is awaited for longer than this.
_LINGER_SECONDS = 3
_RESTLESS_SECONDS = 5  # A page that polls is never done.
_LEAVING_SECONDS = 1  # A move within the document also begins as a navigation.
_AWAITED = ("Document", "Fetch", "XHR", "Script")


class Picture(NamedTuple):
    jpeg: str
    size: tuple[int, int]


class Tab:
    def __init__(
        self, user: BrowserUser, session: CdpSession, target_id: str, note: Callable[[str], None]
    ) -> None:
        self.user = user
        self.session = session
        self.target_id = target_id
        self.tab_id = next(user.tab_ids)
        self.documents = Documents(user, session, target_id)
        self.frame_ids = {target_id}  # With those of its workers.
        self.url = self.title = ""
        self.status = 200
        self.dialog: BrowserDialog | None = None
        self.chooser: tuple[CdpSession, Json] | None = None
        self.blocked: Refusal | None = None  # Why its last navigation was refused.
        self.seen: PageText | None = None  # What the bot was last told.
        self.must_observe = False
        self.opener: Tab | None = None
        self.navigating = False  # Until the new document is parsed.
        self.size = (0, 0)
        self.watchers = 0
        self.picture: Picture | None = None
        self.unacknowledged: list[int] = []
        self.changed = Pulse()
        self.note = note
        self._loading_until = 0.0
        self._requests: dict[str, float] = {}  # Until when each is awaited.
        self._events = 0
        self._waits: set[trio.CancelScope] = set()
        self._waits_on_document: set[trio.CancelScope] = set()

    @property
    def has_begun(self) -> bool:
        """Whether a new tab is on its way to a page, or never will be."""
        return bool(self._events or self.blocked or self.session.ended)

    @contextmanager
    def unless_blocked(self) -> Iterator[None]:
        """A page with a dialog answers nothing, so the block is left when one opens."""
        with trio.CancelScope() as scope:
            self._waits.add(scope)
            if self.dialog:
                scope.cancel()
            try:
                yield
            finally:
                self._waits.remove(scope)

    @contextmanager
    def unless_left(self, seconds: float) -> Iterator[None]:
        """Wait less for a page that is being left: it answers only once the next has come."""
        with trio.move_on_after(seconds) as scope:
            self._waits_on_document.add(scope)
            try:
                yield
            finally:
                self._waits_on_document.remove(scope)

    def resize(self, width: int, height: int) -> None:
        self.size = width, height
        self.changed.fire()
        size = {"width": width, "height": height, "deviceScaleFactor": 1}
        self.session.post("Emulation.setDeviceMetricsOverride", mobile=False, **size)

    def begin(self) -> None:
        """What the page was waiting for before an action is not that action's effect."""
        self._requests.clear()
        self.blocked = self.chooser = None

    async def settle(self) -> None:
        """Until it is parsed, and then until its requests and changes end, if they soon do."""
        while True:
            await self.changed.until(lambda: not self.navigating or self.session.ended)
            with trio.move_on_after(_RESTLESS_SECONDS):
                await self._rest()
            if not self.navigating or self.session.ended:
                return

    async def _rest(self) -> None:
        while not (self.navigating or self.session.ended):
            due, events = max([self._loading_until, *self._requests.values()]), self._events
            if due > trio.current_time():
                with trio.move_on_at(due):
                    await self.changed.next()
                continue
            try:
                await (await self.documents.main()).call("rest")
                if events == self._events:
                    return
            except CdpError:  # The document is being replaced.
                self.documents.forget(self.target_id)
                await trio.sleep(0.02)

    async def interrupt(self) -> bool:
        """Stop its loading and its running script. Returns whether it answers again."""
        self.session.post("Page.stopLoading")
        self.session.post("Runtime.terminateExecution")
        return await self.answers()

    async def answers(self) -> bool:
        with trio.move_on_after(_LINGER_SECONDS) as patience, suppress(CdpError):
            await self.session.send("Runtime.evaluate", expression="0")
        return not patience.cancelled_caught

    def answer(self, accept: bool, text: str = "") -> None:
        if self.dialog is None:
            raise Refusal("no-dialog", "This tab shows no dialog.")
        self.session.post("Page.handleJavaScriptDialog", accept=accept, promptText=text)
        self.dialog = None
        self.user.changed()

    def on_event(self, session: CdpSession, method: str, params: Json) -> None:
        """From the page, or from one of its frames or workers."""
        is_main = params.get("frameId") == self.target_id
        match method:
            case "Network.requestWillBeSent" if params.get("type") in _AWAITED:
                self._requests[params["requestId"]] = trio.current_time() + _LINGER_SECONDS
                self._events += 1
            case "Network.loadingFinished" | "Network.loadingFailed":
                self._requests.pop(params["requestId"], None)
            case "Network.responseReceived" if params["type"] == "Document":
                # A frame that moves to another process finishes its request there.
                self._requests.pop(params["requestId"], None)
                self.status = params["response"]["status"] if is_main else self.status
            case "Page.frameStartedLoading" if is_main:
                self.navigating = True
                self._events += 1
                for scope in self._waits_on_document:
                    scope.relative_deadline = min(scope.relative_deadline, _LEAVING_SECONDS)
            case "Page.domContentEventFired" if session is self.session:
                self.navigating = False
                self._loading_until = trio.current_time() + _LINGER_SECONDS
            case "Page.frameStoppedLoading" if is_main:
                self.navigating, self._loading_until = False, 0
            case "Page.frameAttached":
                self.frame_ids.add(params["frameId"])
            case "Page.frameNavigated":
                self.documents.forget(params["frame"]["id"])
                if params["frame"]["id"] == self.target_id:
                    self._requests.clear()
                    self.navigating = True
                    self._events += 1
            case "Page.frameDetached":
                self.documents.forget(params["frameId"])
                if params["reason"] == "remove":
                    self.frame_ids.discard(params["frameId"])
            case "Page.javascriptDialogOpening":
                self._on_dialog(BrowserDialog(params["type"], clip(params["message"], 1000)))
            case "Page.javascriptDialogClosed":
                self.dialog = None
                self.user.changed()
            case "Page.fileChooserOpened":
                self.chooser = session, params
            case "Page.screencastFrame":
                about = params["metadata"]
                size = round(about["deviceWidth"]), round(about["deviceHeight"])
                self.picture = Picture(str(params["data"]), size)
                self.unacknowledged.append(params["sessionId"])
            case _:
                return
        self.changed.fire()

    def _on_dialog(self, dialog: BrowserDialog) -> None:
        """One that offers no choice is not worth a model call."""
        if dialog.kind == "beforeunload" or (dialog.kind == "alert" and not self.user.paused):
            self.session.post("Page.handleJavaScriptDialog", accept=True)
            if dialog.kind == "alert":
                self.note(f"The page showed an alert: {dialog.message}")
            return
        self.dialog = dialog
        self.user.changed()
        for scope in self._waits:
            scope.cancel()
