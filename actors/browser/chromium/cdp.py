"""The Chrome DevTools Protocol over a pipe: JSON messages that end in NUL, with flat sessions."""

import itertools
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

import msgspec
import trio

from actors.kernel.pulse import Pulse
from actors.kernel.reply import Reply
from harness.errors import Refusal

Json = dict[str, Any]

# Far more than any browser needs. One on a Machine could otherwise fill the host's memory.
_MOST_BYTES = 2**26
_MOST_SESSIONS = _MOST_UNANSWERED = 10_000
_SURROGATES = re.compile(rb"\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)", re.IGNORECASE)


class CdpError(Exception):
    """The browser refused a command, mostly because what it names has gone."""


class Gone(Refusal):
    def __init__(self) -> None:
        super().__init__(
            "browser-gone",
            "The browser ended during this call, which may have had its effect. Its tabs are gone "
            "and its logins are kept. browser_open starts it again.",
        )


class _Message(msgspec.Struct, rename="camel"):
    id: int = 0
    session_id: str = ""
    method: str = ""
    params: Json = {}
    result: Json = {}
    error: Json | None = None


_decode = msgspec.json.Decoder(_Message).decode


class CdpSession:
    """The line to one target. `on_event` runs in the reading task, so it must not wait."""

    def __init__(self, connection: "CdpConnection", session_id: str) -> None:
        self.on_event: Callable[[str, Json], None] = lambda method, params: None
        self.connection = connection
        self.session_id = session_id
        self.ended: Exception | None = None
        self.waiting: dict[int, Reply[Json]] = {}

    def post(self, method: str, /, **params: object) -> Reply[Json]:
        """Commands go out in the order of these calls, whether or not anyone awaits the answer."""
        reply: Reply[Json] = Reply()
        if self.ended:
            reply.fail(self.ended.with_traceback(None))
        else:
            self.waiting[self.connection.queue(self.session_id, method, params)] = reply
        return reply

    async def send(self, method: str, /, **params: object) -> Json:
        return await self.post(method, **params).wait()

    def end(self, why: Exception) -> None:
        self.ended = self.ended or why
        while self.waiting:
            self.waiting.popitem()[1].fail(why)


class CdpConnection:
    def __init__(self, stream: trio.abc.Stream) -> None:
        self.root = CdpSession(self, "")
        self._sessions = {"": self.root}
        self._stream = stream
        self._ids = itertools.count(1)
        self._outgoing = bytearray()
        self._queued = Pulse()

    def attach(self, session_id: str) -> CdpSession:
        session = self._sessions[session_id] = CdpSession(self, session_id)
        return session

    def detach(self, session_id: str) -> None:
        if session := self._sessions.pop(session_id, None):
            session.end(CdpError("The tab or frame was closed"))

    def queue(self, session_id: str, method: str, params: Json) -> int:
        message: Json = {"id": next(self._ids), "method": method, "params": params}
        if session_id:
            message["sessionId"] = session_id
        self._outgoing += msgspec.json.encode(message) + b"\0"
        self._queued.fire()
        return int(message["id"])

    async def run(self) -> None:
        """Returns when the browser has hung up. However this ends, no caller is left waiting."""
        try:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(self._write)
                await self._read()
                nursery.cancel_scope.cancel()
        except* trio.BrokenResourceError:
            pass
        finally:
            for session in self._sessions.values():
                session.end(Gone())

    async def _write(self) -> NoReturn:
        while True:
            await self._queued.until(lambda: self._outgoing)
            batch, self._outgoing = self._outgoing, bytearray()
            await self._stream.send_all(batch)

    async def _read(self) -> None:
        unfinished = bytearray()
        while received := await self._stream.receive_some(2**18):
            *ends, rest = received.split(b"\0")
            for end in ends:
                self._dispatch(_parsed(bytes(unfinished + end)))
                unfinished.clear()
            unfinished += rest
            if self._holds_too_much(len(unfinished)):
                return

    def _holds_too_much(self, unfinished: int) -> bool:
        return (
            max(unfinished, len(self._outgoing)) > _MOST_BYTES
            or len(self._sessions) > _MOST_SESSIONS
            or sum(len(each.waiting) for each in self._sessions.values()) > _MOST_UNANSWERED
        )

    def _dispatch(self, message: _Message) -> None:
        if (session := self._sessions.get(message.session_id)) is None:
            return
        if message.method:
            session.on_event(message.method, message.params)
        elif reply := session.waiting.pop(message.id, None):
            if message.error:
                reply.fail(CdpError(message.error["message"]))
            else:
                reply.set(message.result)


@contextmanager
def explained(root: CdpSession) -> Iterator[None]:
    """What the browser refuses during the block becomes a `Refusal`."""
    try:
        yield
    except CdpError as error:
        if root.ended:
            raise Gone from None
        raise Refusal("page-failed", f"{error}. Look at the page before going on.") from None


def _parsed(line: bytes) -> _Message:
    """A page's strings can hold half a surrogate pair, which is no Unicode."""
    whole = _SURROGATES.sub(lambda found: rb"\ufffd" if found[1] else found[0], line)
    return _decode(whole.decode(errors="replace"))
