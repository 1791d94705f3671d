"""A tab's picture as it changes. The browser takes none unless somebody watches."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from math import inf
from typing import NoReturn

import trio

from actors.browser.chromium.cdp import CdpError, Gone
from actors.browser.chromium.tab import Tab
from harness.browser.records import BrowserFrame

_FRAME_SECONDS = 0.1
_OVERDUE_SECONDS = 1
# With this many unacknowledged, the browser drops what it draws, and never makes up for it.
_FRAMES_AHEAD = 2


async def stream(tab: Tab, show: Callable[[BrowserFrame], Awaitable[None]]) -> NoReturn:
    """The last frame that is shown is the page as it came to rest."""
    tab.watchers += 1
    shown, is_final = None, False
    try:
        await _start_anew(tab)
        while True:
            was_asked = False
            while (picture := tab.picture) is shown or picture is None:
                # A frame, or what is asked of a tab between documents, can be lost with no event.
                # So a picture is final only once a fresh one, of the right size, was the same.
                is_done = is_final and shown and shown.size == tab.size
                with trio.move_on_after(inf if is_done else _OVERDUE_SECONDS) as waiting:
                    await tab.changed.next()
                if waiting.cancelled_caught:
                    tab.resize(*tab.size)
                    await _start_anew(tab)
                    was_asked = True
            is_final, is_new = picture == shown and (is_final or was_asked), picture != shown
            shown = picture
            if is_new:
                await show(BrowserFrame(tab.user.bot_id, tab.tab_id, picture.jpeg, *picture.size))
            await trio.sleep(_FRAME_SECONDS)
            if tab.user.paused:
                await _retitle(tab)
            if len(tab.unacknowledged) >= _FRAMES_AHEAD:
                await _start_anew(tab)
            elif tab.unacknowledged:
                tab.session.post("Page.screencastFrameAck", sessionId=tab.unacknowledged.pop())
    finally:
        tab.watchers -= 1
        if not tab.watchers:
            tab.session.post("Page.stopScreencast")
            tab.picture = None


async def _start_anew(tab: Tab) -> None:
    """That takes a picture at once. A tab that is between two documents refuses."""
    while True:
        tab.unacknowledged.clear()
        tab.session.post("Page.stopScreencast")
        with suppress(CdpError, Gone):
            await tab.session.send("Page.startScreencast", format="jpeg", quality=60)
            return
        await trio.sleep(_FRAME_SECONDS)


async def _retitle(tab: Tab) -> None:
    """No event tells of a new title, and no bot reads the pages that the Human opens."""
    with suppress(CdpError, Gone, KeyError, TypeError):  # A Machine may answer anything.
        about = await tab.session.connection.root.send(
            "Target.getTargetInfo", targetId=tab.target_id
        )
        if tab.title != (title := str(about["targetInfo"]["title"])):
            tab.title = title
            tab.user.changed()
