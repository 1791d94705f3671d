"""A tab's picture as it changes. The browser takes none unless somebody watches."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import NoReturn

import trio

from actors.browser.chromium.cdp import CdpError, Gone
from actors.browser.chromium.tab import Tab
from harness.browser.records import BrowserFrame

_FRAME_SECONDS = 0.1


async def stream(tab: Tab, show: Callable[[BrowserFrame], Awaitable[None]]) -> NoReturn:
    """The browser sends a few frames ahead, and then waits to be acknowledged."""
    if not tab.watchers:
        tab.session.post("Page.startScreencast", format="jpeg", quality=60)
    tab.watchers += 1
    shown = None
    try:
        while True:
            while (picture := tab.picture) is shown or picture is None:
                await tab.changed.next()
            shown, about = picture, picture["metadata"]
            size = round(about["deviceWidth"]), round(about["deviceHeight"])
            await show(BrowserFrame(tab.seat.bot_id, tab.tab_id, picture["data"], *size))
            await trio.sleep(_FRAME_SECONDS)
            if tab.seat.paused:
                await _retitle(tab)
            while tab.unacknowledged:
                tab.session.post("Page.screencastFrameAck", sessionId=tab.unacknowledged.pop())
    finally:
        tab.watchers -= 1
        if not tab.watchers:
            tab.session.post("Page.stopScreencast")
            tab.picture = None


async def _retitle(tab: Tab) -> None:
    """No event tells of a new title, and no bot reads the pages that the Human opens."""
    with suppress(CdpError, Gone):
        about = await tab.session.connection.root.send(
            "Target.getTargetInfo", targetId=tab.target_id
        )
        if tab.title != (title := about["targetInfo"]["title"]):
            tab.title = title
            tab.seat.changed()
