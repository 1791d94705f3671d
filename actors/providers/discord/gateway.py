"""The Gateway: one session, resumed across connections from the last event that was committed."""

import random
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import IntEnum
from functools import partial

import msgspec
import trio
from msgspec import Raw, Struct
from trio_websocket import ConnectionClosed, WebSocketConnection

from actors.providers.adapter import Fault, NotNow, Port, Unauthorized
from actors.providers.discord.api import BAD_TOKEN, Api
from actors.providers.discord.portal import CONTENT_IS_OFF
from actors.providers.lanes import Lanes
from actors.providers.transport import TIMING, decode, open_socket
from harness.providers.wire import Event, Unplaced

# GUILDS, the messages and the reactions of servers and of DMs, and MESSAGE_CONTENT.
_INTENTS = 1 << 0 | 1 << 9 | 1 << 10 | 1 << 12 | 1 << 13 | 1 << 15
_SPARE_SESSIONS = 5  # Discord resets the token of a bot that uses up its sessions for the day.
_SESSION_IS_OVER = (4003, 4007, 4009)
_HOPELESS = {
    4004: BAD_TOKEN,
    4010: "Discord refused this bot's shard. Sharding is not supported.",
    4011: "This bot is in so many servers that it needs sharding, which is not supported.",
    4012: "Discord no longer takes this version of its Gateway. Update BotHarness.",
    4013: "Discord no longer takes these intents. Update BotHarness.",
    4014: CONTENT_IS_OFF,
}


class _Op(IntEnum):
    DISPATCH = 0
    HEARTBEAT = 1
    IDENTIFY = 2
    RESUME = 6
    RECONNECT = 7
    INVALID_SESSION = 9
    HEARTBEAT_ACK = 11


class _Frame(Struct):
    op: int
    d: Raw = Raw(b"null")
    s: int | None = None
    t: str | None = None


class _Hello(Struct):
    heartbeat_interval: float


class _Greeting(Struct):
    d: _Hello


class _Ready(Struct):
    session_id: str
    resume_gateway_url: str | None = None


class _Allowance(Struct):
    remaining: int = 1000
    reset_after: float = 0


class _Entrance(Struct):
    url: str
    session_start_limit: _Allowance = msgspec.field(default_factory=_Allowance)


@dataclass
class _Session:
    session_id: str
    url: str | None
    committed: int = 0


class _SessionOver(Fault):
    """It cannot be resumed, so the next connection starts another."""


class Gateway:
    def __init__(
        self,
        api: Api,
        translate: Callable[[str, bytes], Awaitable[list[Event]]],
        interact: Callable[[bytes, Port], Awaitable[None]],
    ) -> None:
        self._interact = interact
        self._api = api
        self._translate = translate
        self._session: _Session | None = None
        self._url = ""
        self._taken: dict[int, bool] = {}  # By the numbers after `committed`, as they arrived.
        self._acked = trio.Event()

    async def listen(self, port: Port) -> None:
        """The socket is dropped without a close frame, which leaves the session to be resumed."""
        try:
            async with open_socket(await self._address()) as socket, trio.open_nursery() as nursery:
                interval = await _hello(socket)
                await self._introduce(socket)
                lanes, self._taken = Lanes[_Frame](port), {}
                nursery.start_soon(self._beat, socket, interval)
                lanes.start(nursery, partial(self._commit, port))
                await self._read(socket, lanes, port)
        except _SessionOver:
            self._session = None
            raise

    async def _address(self) -> str:
        """A session's own address gets one try, so that a dead one cannot strand the account."""
        if self._session and self._session.url:
            url, self._session.url = self._session.url, None
        else:
            entrance = await self._api.get("/gateway/bot", _Entrance)
            url, allowance = entrance.url, entrance.session_start_limit
            if not self._session and allowance.remaining <= _SPARE_SESSIONS:
                wait = allowance.reset_after / 1000
                raise NotNow("This bot has used up Discord's connections for the day.", wait)
        if self._api.base_url.startswith("https:") and not url.startswith("wss:"):
            raise Fault("Discord named a Gateway that is not encrypted.")
        self._url = url
        return f"{url.rstrip('/')}/?v=10&encoding=json"

    async def _introduce(self, socket: WebSocketConnection) -> None:
        token = {"token": self._api.token}
        if session := self._session:
            position = {"session_id": session.session_id, "seq": session.committed}
            await _send(socket, _Op.RESUME, token | position)
        else:
            client = {"os": "any", "browser": "botharness", "device": "botharness"}
            await _send(socket, _Op.IDENTIFY, token | {"intents": _INTENTS, "properties": client})

    async def _read(self, socket: WebSocketConnection, lanes: Lanes[_Frame], port: Port) -> None:
        while True:
            data = await _receive(socket)
            try:
                frame = decode(data, _Frame)
            except Fault:
                await port.accept(Unplaced())
                continue
            if frame.op == _Op.DISPATCH:
                if frame.s:
                    self._taken[frame.s] = False
                await lanes.put(frame, bytes(frame.d))
            elif frame.op == _Op.HEARTBEAT:
                await self._heartbeat(socket)
            elif frame.op == _Op.HEARTBEAT_ACK:
                self._acked.set()
            elif frame.op == _Op.INVALID_SESSION and bytes(frame.d) != b"true":
                raise _SessionOver("Discord has ended the session.")
            elif frame.op in (_Op.RECONNECT, _Op.INVALID_SESSION):
                raise Fault("Discord asked for a new connection.")

    async def _commit(self, port: Port, queued: trio.MemoryReceiveChannel[_Frame]) -> None:
        async for frame in queued:
            if frame.t == "READY":
                ready = decode(bytes(frame.d), _Ready)
                self._session = _Session(ready.session_id, ready.resume_gateway_url)
                port.online()
            elif frame.t == "RESUMED" and self._session:
                self._session.url = self._url
                port.online(resumed=True)
            elif frame.t == "INTERACTION_CREATE":
                await self._interact(bytes(frame.d), port)
            elif events := await self._translate(frame.t or "", bytes(frame.d)):
                await port.accept(*events)
            if frame.s:
                self._note_taken(frame.s)

    def _note_taken(self, number: int) -> None:
        """The session is resumed from before the first event that either lane still holds."""
        self._taken[number] = True
        while self._taken and self._taken[first := next(iter(self._taken))]:
            del self._taken[first]
            if self._session:
                self._session.committed = first

    async def _beat(self, socket: WebSocketConnection, interval: float) -> None:
        interval = min(interval, TIMING.ping_every)
        due = trio.current_time() + interval * random.random()
        while True:
            await trio.sleep_until(due)
            due, self._acked = trio.current_time() + interval, trio.Event()
            with trio.move_on_after(TIMING.pong_within) as waiting:
                await self._heartbeat(socket)
                await self._acked.wait()
            if waiting.cancelled_caught:
                raise Fault("The connection went silent.")

    async def _heartbeat(self, socket: WebSocketConnection) -> None:
        await _send(socket, _Op.HEARTBEAT, self._session.committed if self._session else None)


async def _hello(socket: WebSocketConnection) -> float:
    """The seconds between heartbeats."""
    with trio.move_on_after(TIMING.pong_within):
        return decode(await _receive(socket), _Greeting).d.heartbeat_interval / 1000
    raise Fault("The connection went silent.")


async def _send(socket: WebSocketConnection, op: _Op, data: object) -> None:
    with _reading_close_codes():
        await socket.send_message(msgspec.json.encode({"op": op, "d": data}).decode())


async def _receive(socket: WebSocketConnection) -> str | bytes:
    with _reading_close_codes():
        return await socket.get_message()


@contextmanager
def _reading_close_codes() -> Iterator[None]:
    try:
        yield
    except ConnectionClosed as closed:
        code = closed.reason.code if closed.reason else None
        if code in _HOPELESS:
            raise Unauthorized(_HOPELESS[code]) from None
        kind = _SessionOver if code in _SESSION_IS_OVER else Fault
        raise kind(f"The connection was closed ({code}).") from None
