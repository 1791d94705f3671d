"""`/ws`, from the handshake that Quart has admitted to the goodbye."""

from collections.abc import Iterable, Mapping
from typing import Any, NoReturn

import trio
from wsproto.frame_protocol import CloseReason

from gateway.http import transport
from gateway.protocol import MAX_FRAME_BYTES
from gateway.rpc.outgoing import Outgoing
from gateway.rpc.peer import Hub, Peer
from gateway.signin import SignIn


async def converse(
    hub: Hub, scope: Mapping[str, Any], sign_in: SignIn | None, closing: trio.Event
) -> None:
    """Ends by cancellation: the client has left, was cut off, or has answered the goodbye."""
    frames, lifetime = _Frames(scope), transport.lifetime(scope)
    outgoing = Outgoing(hub.runtime.database.flusher, lifetime.cancel)
    async with trio.open_nursery() as nursery:
        if sign_in:
            nursery.start_soon(_cut_off_when_over, hub, sign_in, lifetime)
        peer = Peer(hub, outgoing, nursery)
        hub.peers.add(peer)
        try:
            nursery.start_soon(outgoing.pump, frames.send)
            nursery.start_soon(outgoing.watch)
            async with trio.open_nursery() as reading:
                reading.start_soon(peer.serve, frames.receive)
                await closing.wait()
                reading.cancel_scope.cancel()
            await outgoing.finish()
            await frames.close(CloseReason.GOING_AWAY)
        finally:
            hub.peers.remove(peer)
            hub.left.fire()
            hub.streams.unwatch_activity(outgoing)


async def _cut_off_when_over(hub: Hub, sign_in: SignIn, lifetime: trio.CancelScope) -> None:
    await hub.sign_ins.until_over(sign_in)
    lifetime.cancel()


class _Frames:
    """As plain ASGI messages. By way of Quart each would pass another queue and task."""

    def __init__(self, scope: Mapping[str, Any]) -> None:
        self._receive, self._send = transport.asgi(scope)
        self._lifetime = transport.lifetime(scope)
        self._open = True

    async def receive(self) -> str | bytes:
        message = await self._next()
        text: str | None = message["text"]
        if text is None:
            return bytes(message["bytes"])
        if len(text.encode()) > MAX_FRAME_BYTES:  # Hypercorn has counted only the characters.
            await self.close(CloseReason.MESSAGE_TOO_BIG)
        return text

    async def send(self, texts: Iterable[str]) -> None:
        for text in texts:
            if self._open:
                await self._send({"type": "websocket.send", "text": text})

    async def close(self, code: CloseReason) -> NoReturn:
        if self._open:
            self._open = False
            await self._send({"type": "websocket.close", "code": code})
        # A socket closed with requests unread is reset, which can destroy answers on their way.
        while True:
            await self._next()

    async def _next(self) -> Any:
        while (message := await self._receive())["type"] != "websocket.receive":
            if message["type"] == "websocket.disconnect":
                self._lifetime.cancel()
        return message
