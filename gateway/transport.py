"""Serves an ASGI application with Hypercorn, one accepted socket at a time.

Hypercorn's own `serve` keeps its sockets to itself and shields its sends from cancellation, so one
client that stops reading would block its handler, and shutdown, for ever. It also lets an error in
one connection end them all. Here each socket can be closed from outside, and fails alone. This is
the only file that knows Hypercorn's insides.
"""

import logging
import socket
from collections.abc import Callable, Mapping
from typing import Any, NoReturn

import trio
from hypercorn.app_wrappers import ASGIWrapper
from hypercorn.config import Config
from hypercorn.protocol.ws_stream import FrameTooLargeError, WebsocketBuffer
from hypercorn.trio.tcp_server import TCPServer
from hypercorn.trio.worker_context import WorkerContext
from wsproto.events import Message

from gateway.protocol import MAX_FRAME_BYTES

logger = logging.getLogger(__name__)

_CONNECTION = "botharness.connection"


def socket_closer(scope: Mapping[str, Any]) -> Callable[[], None]:
    """Closing the socket is the one thing that frees a blocked send."""
    close: Callable[[], None] = scope["state"][_CONNECTION].stream.socket.close
    return close


async def serve(app: Any, listening: socket.socket) -> NoReturn:
    """Cancelling this closes every connection at once, and leaves `listening` open."""
    config = Config()
    config.include_server_header = False
    config.errorlog = logger
    context = WorkerContext(None)

    async def adjusted(scope: Any, receive: Any, send: Any) -> None:
        if scope["type"] == "websocket":
            _adjust_websocket(scope["state"][_CONNECTION].protocol.protocol, scope)
        await app(scope, receive, send)

    async def connection(stream: Any) -> None:
        state: Any = {}
        server = state[_CONNECTION] = TCPServer(
            ASGIWrapper(adjusted), config, context, state, stream
        )
        try:
            stream.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, True)
            async with trio.open_nursery() as nursery:
                nursery.start_soon(_close_when_cancelled, stream)
                await server.run()
                nursery.cancel_scope.cancel()
        except Exception as error:
            logger.warning("a connection failed: %r", error)
        finally:
            state.clear()

    listener = trio.SocketListener(trio.socket.from_stdlib_socket(listening.dup()))
    await trio.serve_listeners(connection, [listener])


async def _close_when_cancelled(stream: trio.SocketStream) -> None:
    try:
        await trio.sleep_forever()
    finally:
        stream.socket.close()


def _adjust_websocket(protocol: Any, scope: Mapping[str, Any]) -> None:
    streams = [protocol.stream] if scope["http_version"] == "1.1" else protocol.streams.values()
    for stream in streams:
        if getattr(stream, "scope", None) is scope:
            # Compression would cost each client 100 KiB and each frame time, mostly on loopback.
            stream.handshake.extensions = None
            stream.buffer = _FrameBuffer(MAX_FRAME_BYTES)


class _FrameBuffer(WebsocketBuffer):
    """Counts bytes where Hypercorn counts characters, and stores nothing past the limit."""

    size = 0

    def extend(self, event: Message[Any]) -> None:
        data = event.data
        self.size += len(data.encode() if isinstance(data, str) else data)
        if self.size > self.max_length:
            raise FrameTooLargeError
        super().extend(event)

    def clear(self) -> None:
        super().clear()
        self.size = 0
