"""One WebSocket connection, from its handshake until it is lost."""

import math
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import cached_property

import trio
from trio_websocket import ConnectionClosed, WebSocketConnection
from wsproto.utilities import ProtocolError

from actors.net.websocket import CANNOT_OPEN, open_websocket
from gateway.client import frames
from gateway.client.addresses import Address
from gateway.client.background import open_background
from gateway.client.frames import Frame
from harness.errors import Refusal

_MAX_INCOMING_CHARACTERS = 64 * 1024 * 1024
_MESSAGE_TOO_BIG = 1009


@dataclass(frozen=True)
class Route:
    """How to reach a host, and how long to keep trying."""

    address: Address
    patience: float
    ping_seconds: float

    @cached_property
    def tls(self) -> ssl.SSLContext:
        """For the WebSocket and for files alike. It is slow to load, so only TLS asks for it."""
        return ssl.create_default_context()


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
    remote = route.address.locate()
    try:
        async with (
            open_background() as nursery,
            open_websocket(
                nursery,
                remote.url,
                tls=lambda: route.tls,
                connect_seconds=route.ping_seconds,
                max_message_size=_MAX_INCOMING_CHARACTERS,
                headers=[(b"Authorization", f"Bearer {remote.token}".encode())],
            ) as socket,
        ):
            try:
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
    except (*CANNOT_OPEN, ProtocolError) as failure:
        raise route.address.explain(failure) from None


def connection_lost() -> Refusal:
    return Refusal(
        "connection-lost",
        "The connection to the host was lost before it answered, so the request may or may not "
        "have been carried out. Check before you repeat it.",
    )
