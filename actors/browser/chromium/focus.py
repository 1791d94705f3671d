"""What has the focus after the Human's input. A select's list is drawn in no picture of a page."""

from collections.abc import Sequence
from contextlib import suppress
from importlib.resources import files

import msgspec

from actors.browser.chromium import gestures
from actors.browser.chromium.cdp import CdpError, Json
from actors.browser.chromium.documents import MAX_FRAMES, Document
from actors.browser.chromium.tab import Tab
from harness.browser.records import BrowserFocus, BrowserInput
from harness.devices.records import KeyInput, MouseInput
from harness.errors import Refusal

_SCRIPT = files(__package__).joinpath("focus.js").read_text("utf-8")
_LOOK_SECONDS = 10  # Without its answer, the Human gets no keyboard and no list.


async def after(tab: Tab, events: Sequence[BrowserInput]) -> BrowserFocus:
    """An open list is closed again, since it would swallow all keys unseen."""
    blocked, tab.blocked = tab.blocked.message if tab.blocked else None, None
    clicked = any(isinstance(each, MouseInput) and each.action == "up" for each in events)
    keys = [each.key for each in events if isinstance(each, KeyInput)]
    if (clicked or any(len(key.strip()) != 1 for key in keys)) and not tab.navigating:
        with tab.unless_left(_LOOK_SECONDS), tab.unless_blocked(), suppress(CdpError):
            _, found = await _find(tab, clicked)
            if found.get("open"):
                await gestures.steer(tab, KeyInput("Escape"))
            return msgspec.convert({"field": "none", **found, "blocked": blocked}, BrowserFocus)
    return BrowserFocus(blocked=blocked)


async def choose(tab: Tab, index: int) -> None:
    document, _ = await _find(tab, clicked=False)
    if (await document.call("choose", index)).get("missing"):
        raise Refusal("conflict", "That list has changed. Open it again.")


async def _find(tab: Tab, clicked: bool) -> tuple[Document, Json]:
    session, frame_id = tab.session, tab.target_id
    for _ in range(MAX_FRAMES):
        session = tab.documents.sessions.get(frame_id, session)
        world = await session.send("Page.createIsolatedWorld", frameId=frame_id, worldName="human")
        made = await session.send(
            "Runtime.evaluate", expression=_SCRIPT, contextId=world["executionContextId"]
        )
        document = Document(session, made["result"]["objectId"], None)
        if not (found := await document.call("describe", clicked)).get("frame"):
            break
        node = await session.send("DOM.describeNode", objectId=await document.element(0))
        if not (frame_id := node["node"].get("frameId")):
            break
    return document, found
