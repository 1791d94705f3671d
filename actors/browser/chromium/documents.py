"""The documents of a tab, one for each frame, and the refs that lead into them."""

from contextlib import suppress
from dataclasses import dataclass, field
from importlib.resources import files
from typing import Self

import trio

from actors.browser.chromium.cdp import CdpError, CdpSession, Json
from actors.browser.driver import BrowserUser
from harness.errors import Refusal
from harness.quoting import clip

MAX_FRAMES = 30
MAX_CHARACTERS = 4_000_000

_FRAME_SECONDS = 2
_OUTLINE, _HANDS = (
    files(__package__).joinpath(name).read_text("utf-8").rstrip(";\n")
    for name in ("outline.js", "hands.js")
)
# The only scripts that the extension of a daily browser lets run.
ENTER = f"({_HANDS})({_OUTLINE})"
CALL = "function (name, ...rest) { return this[name](...rest) }"


def stale(ref: int) -> Refusal:
    return Refusal("stale-ref", f"Ref {ref} is not on this page now. Call browser_observe.")


@dataclass(eq=False)
class Document:
    """Its handle dies with it, so no call can reach the page that took its place."""

    session: CdpSession
    handle: str
    holder: "tuple[Document, int] | None"  # The frame's element.
    refs: list[range] = field(default_factory=list)

    @classmethod
    async def enter(
        cls, session: CdpSession, frame_id: str, holder: "tuple[Document, int] | None"
    ) -> Self:
        world = await session.send("Page.createIsolatedWorld", frameId=frame_id, worldName="bot")
        made = await session.send(
            "Runtime.evaluate",
            expression=ENTER,
            contextId=world["executionContextId"],
        )
        return cls(session, _result(made)["objectId"], holder)

    async def call(self, method: str, *arguments: object) -> Json:
        value: Json = (await self._invoke(method, arguments, by_value=True))["value"]
        return value

    async def element(self, ref: int) -> str:
        if handle := (await self._invoke("element", (ref,), by_value=False)).get("objectId"):
            return str(handle)
        raise stale(ref)

    async def _invoke(self, method: str, arguments: tuple[object, ...], by_value: bool) -> Json:
        answer = await self.session.send(
            "Runtime.callFunctionOn",
            objectId=self.handle,
            functionDeclaration=CALL,
            arguments=[{"value": each} for each in (method, *arguments)],
            returnByValue=by_value,
            awaitPromise=True,
        )
        return _result(answer)


def _result(answer: Json) -> Json:
    result: Json = answer["result"]
    if "exceptionDetails" in answer:
        raise CdpError(clip(result.get("description", "A script failed"), 200))
    return result


@dataclass(frozen=True)
class PageText:
    document: Document
    url: str
    title: str
    text: str


class Documents:
    def __init__(self, user: BrowserUser, session: CdpSession, main_id: str) -> None:
        self.sessions = {main_id: session}  # Of the frames that have a process of their own.
        self._user = user
        self._main_id = main_id
        self._entered: dict[str, Document] = {}

    def forget(self, frame_id: str) -> None:
        if frame_id == self._main_id:
            self._entered.clear()
        self._entered.pop(frame_id, None)

    async def main(self) -> Document:
        return await self._enter(self._main_id, None)

    def holding(self, ref: int) -> Document:
        for document in self._entered.values():
            if any(ref in given for given in document.refs):
                return document
        raise stale(ref)

    async def snapshot(self, find: str) -> PageText:
        """Text that holds `find` gets refs, like a control."""
        return await self._read(self._main_id, None, [], find)

    async def _enter(self, frame_id: str, holder: tuple[Document, int] | None) -> Document:
        if frame_id not in self._entered:
            above = holder[0].session if holder else self.sessions[self._main_id]
            session = self.sessions.get(frame_id, above)
            self._entered[frame_id] = await Document.enter(session, frame_id, holder)
        return self._entered[frame_id]

    async def _read(
        self, frame_id: str, holder: tuple[Document, int] | None, sizes: list[int], find: str
    ) -> PageText:
        document, user = await self._enter(frame_id, holder), self._user
        first = user.next_ref
        try:
            found = await document.call("outline", first, find)
        except BaseException:
            self._entered.pop(frame_id, None)  # It may have given out refs that nobody learnt.
            raise
        if found["next"] > first:
            document.refs.append(range(first, found["next"]))
            user.next_ref = found["next"]
        user.secret_refs.update(found["hidden"])
        user.sees_secret = bool(found["hidden"]) or (holder is not None and user.sees_secret)
        text, *rest = f"{found['text']}\n".split("\0")
        sizes.append(len(found["text"]))
        for part in rest:
            ref, _, after = part.partition("\n")
            inner = await self._read_frame(document, ref, sizes, find)
            text += f"<frame>\n{inner}\n</frame>\n{after}"
        return PageText(document, found["url"], found["title"], text[:-1])

    async def _read_frame(self, above: Document, ref: str, sizes: list[int], find: str) -> str:
        if len(sizes) <= MAX_FRAMES and sum(sizes) < MAX_CHARACTERS:
            with (
                trio.move_on_after(_FRAME_SECONDS),
                suppress(CdpError, Refusal, KeyError, ValueError),
            ):
                element = await above.element(int(ref))
                node = (await above.session.send("DOM.describeNode", objectId=element))["node"]
                return (await self._read(node["frameId"], (above, int(ref)), sizes, find)).text
        return "(This frame was not read.)"
