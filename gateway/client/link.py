"""One WebSocket connection, from its handshake until it is lost."""

import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import trio
from trio_websocket import ConnectionClosed, WebSocketConnection
from wsproto.utilities import ProtocolError

from actors.net.websocket import CANNOT_OPEN, target_of, upgrade
from gateway.client import frames
from gateway.client.addresses import Unproven
from gateway.client.background import open_background
from gateway.client.frames import Frame
from gateway.client.proving import Route, open_proven
from harness.errors import Refusal

_MAX_INCOMING_CHARACTERS = 64 * 1024 * 1024
_MESSAGE_TOO_BIG = 1009


class Link:
    def __init__(self, socket: WebSocketConnection) -> None:
        self._socket = socket
        self._listening_since = math.inf

    async def send(self, frame: str) -> None:
        await self._socket.send_message(frame)

    async def receive(self) -> Frame:
        self._listening_since = trio.current_time()
        text = await self._socket.get_message()
        self._listening_since = math.inf
        return frames.decode(text, Frame)

    async def watch(self, seconds: float) -> None:
        """A pong queues behind unread frames, so only silence while listening counts as death."""
        while True:
            await trio.sleep(seconds)
            pinged_at = trio.current_time()
            with trio.move_on_after(seconds) as waiting:
                await self._socket.ping()
            if waiting.cancelled_caught and self._listening_since <= pinged_at:
                raise connection_lost()


@asynccontextmanager
async def open_link(route: Route) -> AsyncIterator[Link]:
    """However the connection fails, the block ends with a Refusal."""
    try:
        async with open_background() as nursery, open_proven(route) as proven:
            url = proven.remote.url
            ticket = proven.authorization("GET", target_of(url))
            with trio.fail_after(route.ping_seconds):
                socket = await upgrade(
                    nursery,
                    proven.stream,
                    url,
                    max_message_size=_MAX_INCOMING_CHARACTERS,
                    headers=[(b"Authorization", ticket.encode())],
                )
            try:
                with trio.fail_after(route.ping_seconds):
                    proven.check_greeting(await socket.get_message())
                link = Link(socket)
                nursery.start_soon(link.watch, route.ping_seconds)
                yield link
            finally:
                await trio.aclose_forcefully(socket)
    except ConnectionClosed as closed:
        if closed.reason and closed.reason.code == _MESSAGE_TOO_BIG:
            raise Refusal(
                "too-large",
                "A frame was too large for the connection. Send or ask for less at once, or raise "
                "the limit of the proxy in between.",
            ) from None
        raise connection_lost() from None
    except (*CANNOT_OPEN, ProtocolError, Unproven) as failure:
        raise route.address.explain(failure) from None


def connection_lost() -> Refusal:
    return Refusal(
        "connection-lost",
        "The connection to the host was lost before it answered, so the request may or may not "
        "have been carried out. Check before you repeat it.",
    )
