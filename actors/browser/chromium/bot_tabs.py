"""One bot's tabs, and the news that waits for its next result."""

from actors.browser.chromium.tab import Tab
from actors.browser.chromium.wording import address
from actors.browser.driver import BrowserUser
from actors.kernel.pulse import Pulse
from harness.browser.records import BrowserTab
from harness.errors import Refusal
from harness.ids import SessionId
from harness.quoting import clip

MAX_TABS = 12

_MAX_NOTES = 8
_MAX_REFUSAL_CHARACTERS = 4000


class BotTabs:
    def __init__(self, user: BrowserUser) -> None:
        self.user = user
        self.tabs: dict[int, Tab] = {}
        self.front: Tab | None = None  # The one that was used last.
        self.current: dict[SessionId, Tab] = {}
        self.popups: list[Tab] = []  # Since the action began.
        self.expects_popup = False
        self.changed = Pulse()
        self._notes: list[str] = []

    def note(self, text: str) -> None:
        if text not in self._notes and len(self._notes) < _MAX_NOTES:
            self._notes.append(text)

    def take_notes(self) -> list[str]:
        notes, self._notes = self._notes, []
        return notes

    def with_notes(self, refusal: Refusal) -> Refusal:
        said = " ".join([refusal.message, *self.take_notes()])
        return Refusal(refusal.code, clip(said, _MAX_REFUSAL_CHARACTERS))

    def listed(self, current: Tab | None) -> list[BrowserTab]:
        return [
            BrowserTab(n, address(tab.url), address(tab.title, 200), tab is current, tab.dialog)
            for n, tab in self.tabs.items()
        ]

    def get(self, tab_id: int) -> Tab:
        if tab_id not in self.tabs:
            raise Refusal("no-tab", f"There is no tab {tab_id}. List the tabs.")
        return self.tabs[tab_id]

    def current_of(self, session_id: SessionId | None) -> Tab:
        """A Session whose tab has closed is never moved to another unasked."""
        tab = self.current.get(session_id, self.front) if session_id else self.front
        if tab is None or tab.tab_id not in self.tabs:
            advice = "Select another with browser_tabs, or open" if self.tabs else "Open"
            raise Refusal("no-tab", f"No page is open, or its tab was closed. {advice} a URL.")
        return tab

    def select(self, tab: Tab, session_id: SessionId | None = None) -> None:
        if session_id:
            self.current[session_id] = tab
        if self.front is not tab:
            self.front = tab
            self.announce()

    def remove(self, tab: Tab) -> None:
        if self.tabs.pop(tab.tab_id, None) and self.front is tab:
            left = list(self.tabs.values())
            self.front = tab.opener if tab.opener in left else next(reversed(left), None)
        tab.changed.fire()
        self.announce()

    def announce(self) -> None:
        self.changed.fire()
        self.user.changed()
