"""`/ws`, from the handshake to the goodbye.

The frames are read and written with wsproto, on the client's own socket. Hypercorn would pass each
through a queue and a write of its own, keep what follows a message that is too big, and agree to
compression, which costs each client 100 KiB.
"""

import time
from collections.abc import Iterable
from functools import partial
from typing import NoReturn

import msgspec
import trio
from wsproto import ConnectionType, WSConnection
from wsproto.connection import ConnectionState
from wsproto.events import AcceptConnection, CloseConnection, Event, Message, Ping, TextMessage
from wsproto.frame_protocol import CloseReason

from actors.kernel.pulse import Pulse
from gateway.http import transport
from gateway.http.asgi import Scope, Send, header
from gateway.http.senders import Sender, Senders, turned_away
from gateway.http.tickets import SUBPROTOCOL
from gateway.protocol import MAX_FRAME_BYTES
from gateway.rpc.outgoing import Outgoing
from gateway.rpc.peer import Hub, Peer
from gateway.signin import SignIn
from harness.errors import Refusal

_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "[::1]")
_WAITING_MESSAGES = 10  # With so many not taken, no more is read.
_TAKEN_AT_ONCE = 8
_TURN_SECONDS = 0.0005  # For a client's pipelined requests, before other tasks have theirs.
_CLOSING_SECONDS = 5  # For a client to finish sending, and to read why it is closed.


async def answer(hub: Hub, senders: Senders, closing: trio.Event, scope: Scope, send: Send) -> None:
    """Take over the connection of a handshake, or refuse it."""
    try:
        senders.check_site(scope)
        sender = senders.identify(scope)
        if scope["path"] != "/ws":
            raise Refusal("forbidden-path", "The only WebSocket here is at /ws.")
    except Refusal as refusal:
        await refuse(refusal, send)
    else:
        await transport.upgrade(scope, partial(_converse, hub, scope, sender, closing))


async def refuse(refusal: Refusal, send: Send) -> None:
    body, status, named = turned_away(refusal)
    named["Content-Type"] = "application/json"
    headers = [(name.encode(), value.encode()) for name, value in named.items()]
    await send({"type": "websocket.http.response.start", "status": status, "headers": headers})
    await send({"type": "websocket.http.response.body", "body": msgspec.json.encode(body)})


async def accept(
    scope: Scope, stream: trio.SocketStream, greeting: str | None = None
) -> WSConnection:
    protocol = WSConnection(ConnectionType.SERVER)
    protocol.initiate_upgrade_connection(scope["headers"], scope["raw_path"])
    accepted = AcceptConnection(SUBPROTOCOL if SUBPROTOCOL in scope["subprotocols"] else None)
    opening = [accepted, TextMessage(greeting)] if greeting else [accepted]
    await stream.send_all(b"".join(map(protocol.send, opening)))
    return protocol


async def _converse(
    hub: Hub, scope: Scope, sender: Sender, closing: trio.Event, stream: trio.SocketStream
) -> None:
    """Returns when the client has left, was cut off, or has had the goodbye."""
    protocol = await accept(scope, stream, sender.greeting)
    async with trio.open_nursery() as nursery:
        lifetime = nursery.cancel_scope
        frames = Frames(protocol, stream, lifetime)
        outgoing = Outgoing(hub.runtime.database.flusher, lifetime.cancel)
        if sender.sign_in:
            nursery.start_soon(_cut_off_when_over, hub, sender.sign_in, lifetime)
        peer = Peer(hub, outgoing, nursery, _loopback_ports(scope))
        hub.peers.add(peer)
        try:
            nursery.start_soon(outgoing.pump, frames.send)
            async with trio.open_nursery() as reading:
                reading.start_soon(frames.read)
                reading.start_soon(peer.serve, frames.receive)
                await closing.wait()
                reading.cancel_scope.cancel()
            await outgoing.finish()
            await frames.close(CloseReason.GOING_AWAY)
        finally:
            hub.peers.remove(peer)
            hub.left.fire()
            hub.streams.unwatch_activity(outgoing)


def _loopback_ports(scope: Scope) -> tuple[int, int] | None:
    """The client's and the host's, unless the request shows that it came from further away."""
    (address, port), (own_address, own_port) = scope["client"], scope["server"]
    host = header(scope, "host")
    is_direct = host in [f"{name}:{own_port}" for name in _LOOPBACK_NAMES]
    is_direct &= header(scope, "origin") in (None, f"http://{host}")
    is_relayed = any(header(scope, name) for name in ("forwarded", "x-forwarded-for", "via"))
    return (port, own_port) if address == own_address and is_direct and not is_relayed else None


async def _cut_off_when_over(hub: Hub, sign_in: SignIn, lifetime: trio.CancelScope) -> None:
    await hub.sign_ins.until_over(sign_in)
    lifetime.cancel()


class Frames:
    def __init__(
        self, protocol: WSConnection, stream: trio.SocketStream, lifetime: trio.CancelScope
    ) -> None:
        self._protocol = protocol
        self._stream = stream
        self._lifetime = lifetime
        self._received: list[str | None] = []
        self._close_with: int | None = None
        self._arrived, self._taken = Pulse(), Pulse()
        self._turn_ends = 0.0
        self._writing = trio.Lock()

    async def read(self) -> None:
        """In a task of its own, so that pings are answered while a request waits."""
        self._close_with = await self._read_messages()
        self._arrived.fire()

    async def receive(self) -> list[str | None]:
        """The texts of the next few messages that have arrived, with None for a binary one."""
        if not self._received or time.perf_counter() > self._turn_ends:
            if self._received:
                await trio.lowlevel.checkpoint()
            await self._arrived.until(lambda: self._received or self._close_with)
            self._turn_ends = time.perf_counter() + _TURN_SECONDS
        taken = self._received[:_TAKEN_AT_ONCE]
        del self._received[:_TAKEN_AT_ONCE]
        self._taken.fire()
        if not taken:
            assert self._close_with is not None
            await self.close(self._close_with)
        return taken

    async def send(self, texts: Iterable[str]) -> None:
        await self._write(map(TextMessage, texts))

    async def close(self, code: int) -> NoReturn:
        with trio.move_on_after(_CLOSING_SECONDS):
            await self._write([CloseConnection(code)], last=True)
            # A socket closed with requests unread is reset, which can destroy answers on their way.
            async for _ in self._stream:
                pass
        self._lifetime.cancel()
        await trio.sleep_forever()

    async def _read_messages(self) -> int:
        text, size = "", 0
        async for data in self._stream:
            self._protocol.receive_data(bytes(data))
            for event in self._protocol.events():
                if isinstance(event, Message):
                    if isinstance(part := event.data, str):
                        text += part
                        part = part.encode()
                    size += len(part)
                    if size > MAX_FRAME_BYTES:
                        return CloseReason.MESSAGE_TOO_BIG
                    if event.message_finished:
                        self._received.append(text if isinstance(event, TextMessage) else None)
                        self._arrived.fire()
                        text, size = "", 0
                elif isinstance(event, Ping):
                    await self._write([event.response()])
                elif isinstance(event, CloseConnection):
                    return event.code
            await self._taken.until(lambda: len(self._received) < _WAITING_MESSAGES)
        return CloseReason.NORMAL_CLOSURE

    async def _write(self, events: Iterable[Event], *, last: bool = False) -> None:
        async with self._writing:
            state = self._protocol.state
            if state is ConnectionState.OPEN or (last and state is ConnectionState.REMOTE_CLOSING):
                await self._stream.send_all(b"".join(map(self._protocol.send, events)))
            if last:
                await self._stream.send_eof()
