"""Acting on a page with real input events, as a bot and as the Human."""

from collections.abc import Awaitable, Callable
from functools import partial

import trio

from actors.browser import actions
from actors.browser.chromium import keys
from actors.browser.chromium.cdp import CdpError, Json
from actors.browser.chromium.documents import Document, stale
from actors.browser.chromium.tab import Tab
from actors.browser.chromium.transfers import Transfers
from harness.browser import records
from harness.devices.records import KeyInput, MouseInput, TextInput, WheelInput
from harness.errors import Refusal
from harness.quoting import clip

_READY_SECONDS = 2  # For an element to be enabled, uncovered and still.
_MOUSE = {"down": "mousePressed", "up": "mouseReleased", "move": "mouseMoved"}


async def act(tab: Tab, action: actions.PageAction, transfers: Transfers) -> None:
    match action:
        case actions.Click(ref, how):
            await _click(tab, ref, how)
            if tab.chooser:
                tab.note("That asks for a file. Use browser_upload on it.")
        case actions.Type(ref, text, submit):
            if not (await _when_ready(ref, partial(_ask, tab, "prepare", ref, text))).get("done"):
                await (_type(tab, text) if text else _press(tab, "Delete"))
            if submit:
                await _press(tab, "Enter")
        case actions.TypeSecret(ref, value_for, submit):
            # Not as keys, which go to whichever frame has taken the focus by then.
            ask = partial(_ask_in, tab.documents.holding(ref))
            value = value_for((await ask("origin", ref))["origin"])
            await _when_ready(ref, partial(ask, "fillPassword", ref, value))
            if submit:
                await _press(tab, "Enter")
        case actions.PressKey(key):
            await _press(tab, key)
        case actions.Select(ref, options):
            await _when_ready(ref, partial(_ask, tab, "choose", ref, options))
        case actions.Scroll(screens, ref):
            if ref is None:
                moved = await (await tab.documents.main()).call("scroll", screens)
            else:
                moved = await _ask(tab, "scroll", ref, screens)
            tab.note(f"It is scrolled {moved['percent']}% of the way down.")
        case actions.Upload():
            await _upload(tab, action, transfers)


async def steer(tab: Tab, event: records.BrowserInput) -> None:
    send = partial(tab.session.send, "Input.dispatchMouseEvent")
    match event:
        case MouseInput(action, x, y, button, clicks):
            held = button or ("none" if action == "move" else "left")
            await send(type=_MOUSE[action], x=x, y=y, button=held, clickCount=clicks)
        case WheelInput(x, y, dx, dy):
            await send(type="mouseWheel", x=x, y=y, deltaX=dx, deltaY=dy)
        case KeyInput(key):
            await _press(tab, key)
        case TextInput(text):
            await _insert(tab, text)
        case records.TabInput(action):
            await travel(tab, action)


async def travel(tab: Tab, where: str) -> None:
    """`back`, `forward` or `reload`."""
    if where == "reload":
        await tab.session.send("Page.reload")
        return
    history = await tab.session.send("Page.getNavigationHistory")
    index = history["currentIndex"] + (1 if where == "forward" else -1)
    entries = history["entries"]
    if not 0 <= index < len(entries) or entries[index]["url"] == "about:blank":
        raise Refusal("not-found", f"This tab has no page to go {where} to.")
    await tab.session.send("Page.navigateToHistoryEntry", entryId=entries[index]["id"])


async def _ask(tab: Tab, name: str, ref: int, *arguments: object) -> Json:
    return await _ask_in(tab.documents.holding(ref), name, ref, *arguments)


async def _ask_in(document: Document, name: str, ref: int, *arguments: object) -> Json:
    try:
        answer = await document.call("act", name, ref, *arguments)
    except CdpError:
        raise stale(ref) from None
    if answer.get("stale"):
        raise stale(ref)
    return answer


async def _when_ready(ref: int, attempt: Callable[[], Awaitable[Json]]) -> Json:
    deadline = trio.current_time() + _READY_SECONDS
    while problem := (answer := await attempt()).get("problem"):
        if not answer.get("passing") or trio.current_time() > deadline:
            raise Refusal("not-actionable", f"Ref {ref} {clip(problem.strip(), 4000)}.")
        await trio.sleep(0.05)
    return answer


async def _locate(tab: Tab, ref: int) -> Json:
    document = tab.documents.holding(ref)
    point = await _ask_in(document, "point", ref)
    while document.holder and "problem" not in point:
        await document.call("rest")
        document, frame = document.holder
        # The browser routes a click to a frame by what was last drawn.
        await document.call("rest")
        point = await _ask_in(document, "lift", frame, point["x"], point["y"])
    return point


async def _click(tab: Tab, ref: int, how: str) -> None:
    point = await _when_ready(ref, partial(_locate, tab, ref))
    post = partial(tab.session.post, "Input.dispatchMouseEvent", x=point["x"], y=point["y"])
    replies = [post(type="mouseMoved")]
    for count in range(1, 1 + {"hover": 0, "double": 2}.get(how, 1)):
        for kind in ("mousePressed", "mouseReleased"):
            button = "right" if how == "right" else "left"
            replies.append(post(type=kind, button=button, clickCount=count))
    await replies[-1].wait()
    if not tab.session.ended and not tab.navigating:
        await _let_frame_react(tab, ref)


async def _let_frame_react(tab: Tab, ref: int) -> None:
    """Settling watches the main document, and a frame may have a process of its own."""
    try:
        if (document := tab.documents.holding(ref)).holder:
            await document.call("rest")
    except (CdpError, Refusal):
        return


async def _press(tab: Tab, chord: str) -> None:
    _, up = (tab.session.post("Input.dispatchKeyEvent", **event) for event in keys.events(chord))
    await up.wait()


async def _insert(tab: Tab, text: str) -> None:
    await tab.session.send("Input.insertText", text=text)


async def _type(tab: Tab, text: str) -> None:
    """Within one press of a key, as from a phone's keyboard: some fields listen only to keys."""
    key = partial(tab.session.send, "Input.dispatchKeyEvent", key="Unidentified")
    await key(type="rawKeyDown")
    await _insert(tab, text)
    await key(type="keyUp")


async def _upload(tab: Tab, upload: actions.Upload, transfers: Transfers) -> None:
    """The browser reads a file only when the form is sent, so it gets a copy that cannot change."""
    ref = upload.ref
    field = await _ask(tab, "files", ref)
    paths = await transfers.give(tab.user.bot_id, upload)
    if field["takes"]:
        document = tab.documents.holding(ref)
        session, many = document.session, field["many"]
        where: Json = {"objectId": await document.element(ref)}
    else:
        await _click(tab, ref, "single")
        with trio.move_on_after(_READY_SECONDS):
            await tab.changed.until(lambda: tab.chooser)
        if tab.chooser is None or "backendNodeId" not in tab.chooser[1]:
            raise Refusal("not-actionable", f"Ref {ref} was clicked, and did not ask for a file.")
        session, asked = tab.chooser
        where, many = {"backendNodeId": asked["backendNodeId"]}, asked["mode"] != "selectSingle"
    if len(paths) > 1 and not many:
        raise Refusal("not-actionable", f"Ref {ref} takes only one file.")
    await session.send("DOM.setFileInputFiles", files=paths, **where)
