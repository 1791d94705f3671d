"""Files that pages save. Each waits in the browser's folder until a result hands it to its bot."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import trio

from actors.browser.chromium import file_cache
from actors.browser.chromium.cdp import CdpSession, Json
from actors.browser.chromium.tab import Tab
from actors.browser.chromium.transfers import Transfers
from actors.browser.driver import BrowserUser
from actors.kernel.pulse import Pulse
from harness.disk import Space
from harness.errors import Refusal
from harness.quoting import clip_bytes

MAX_BYTES = 200_000_000
MAX_WAITING = 10  # For each bot.

_PATIENCE_SECONDS = 3


@dataclass
class _Download:
    tab: Tab
    name: str
    awaited_until: float
    done: bool = False


class Downloads:
    def __init__(
        self,
        root: CdpSession,
        transfers: Transfers,
        owner: Callable[[str], Tab | None],
        nursery: trio.Nursery,
    ) -> None:
        self._root = root
        self._transfers = transfers
        self._nursery = nursery
        self._owner = owner
        self._known: dict[str, _Download] = {}
        self._ended = Pulse()

    async def start(self) -> None:
        await self._root.send(
            "Browser.setDownloadBehavior",
            behavior="allowAndName",
            downloadPath=str(self._transfers.there),
            eventsEnabled=True,
        )

    def on_event(self, method: str, params: Json) -> None:
        guid = params["guid"]
        if method == "Browser.downloadWillBegin":
            tab = self._owner(params["frameId"])
            if tab and len(self._of(tab.user)) < MAX_WAITING:
                name = re.sub(r"[^\w.() -]", "_", params["suggestedFilename"])[-100:]
                due = trio.current_time() + _PATIENCE_SECONDS
                self._known[guid] = _Download(tab, clip_bytes(name, 200), due)
            else:
                self._root.post("Browser.cancelDownload", guid=guid)
        download, state = self._known.get(guid), params.get("state")
        if download and state:
            if why := self._problem(state, params["totalBytes"], params["receivedBytes"]):
                self._root.post("Browser.cancelDownload", guid=guid)
                download.tab.note(f"The download of {download.name} {why}.")
                del self._known[guid]
            download.done = state == "completed"
            self._ended.fire()
        if state == "completed" and guid not in self._known:
            self._nursery.start_soon(self._transfers.discard, guid)

    async def collect(self, user: BrowserUser, into: Path) -> list[str]:
        """The paths of those that have arrived."""
        due = [each.awaited_until for each in self._of(user).values()]
        with trio.move_on_at(max(due, default=0)):
            await self._ended.until(lambda: all(each.done for each in self._of(user).values()))
        paths: list[str] = []
        folder: Path | None = None
        for guid, download in self._of(user).items():
            if download.done:
                folder = folder or await trio.to_thread.run_sync(file_cache.make_room, into)
                path = folder / f"{len(paths) + 1}-{download.name}"
                try:
                    await self._transfers.take(guid, path, MAX_BYTES)
                    paths.append(str(path))
                except Refusal as refusal:
                    download.tab.note(f"The download of {download.name} failed. {refusal.message}")
                self._known.pop(guid, None)
            else:
                download.tab.note(f"{download.name} is still downloading. Wait for it.")
        return paths

    def _problem(self, state: str, total: int, received: int) -> str | None:
        if max(total, received) > MAX_BYTES:
            return f"has more than {MAX_BYTES:,} bytes"
        if Space(self._transfers.here.parent).spare <= max(0, total - received):
            return "was stopped, since the host's disk has no room for it"
        return "failed" if state == "canceled" else None

    def _of(self, user: BrowserUser) -> dict[str, _Download]:
        return {guid: each for guid, each in self._known.items() if each.tab.user is user}
