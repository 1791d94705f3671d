"""One WebSocket connection, from its handshake until it is lost."""

import math
import ssl
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import SplitResult, urlsplit, urlunsplit

import trio
from trio_websocket import (
    ConnectionClosed,
    HandshakeError,
    WebSocketConnection,
    wrap_client_stream,
)
from wsproto.utilities import ProtocolError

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
        url = urlsplit(remote.url)
        async with open_background() as nursery, AsyncExitStack() as closing:
            with trio.fail_after(route.ping_seconds):
                stream = await _dial(route, url)
                closing.push_async_callback(trio.aclose_forcefully, stream)
                if isinstance(stream, trio.SSLStream):
                    # Left to trio-websocket, a failed handshake would show only as silence.
                    await stream.do_handshake()
                socket = await wrap_client_stream(
                    nursery,
                    stream,
                    url.netloc,
                    urlunsplit(("", "", url.path or "/", url.query, "")),
                    extra_headers=[(b"Authorization", f"Bearer {remote.token}".encode())],
                    max_message_size=_MAX_INCOMING_CHARACTERS,
                    receive_buffer_size=None,
                )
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
    except (
        OSError,
        ValueError,
        HandshakeError,
        ProtocolError,
        trio.TooSlowError,
        trio.BrokenResourceError,
    ) as failure:
        raise route.address.explain(failure) from None


async def _dial(
    route: Route, url: SplitResult
) -> "trio.SocketStream | trio.SSLStream[trio.SocketStream]":
    if url.scheme not in ("ws", "wss") or not url.hostname:
        raise ValueError(url.scheme)
    if url.scheme == "ws":
        return await trio.open_tcp_stream(url.hostname, url.port or 80)
    return await trio.open_ssl_over_tcp_stream(
        url.hostname, url.port or 443, ssl_context=route.tls, https_compatible=True
    )


def connection_lost() -> Refusal:
    return Refusal(
        "connection-lost",
        "The connection to the host was lost before it answered, so the request may or may not "
        "have been carried out. Check before you repeat it.",
    )
