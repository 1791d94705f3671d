"""Serves an ASGI application with Hypercorn, one accepted socket at a time.

Hypercorn's own `serve` keeps its sockets to itself and shields its sends from cancellation, so one
client that stops reading would block its handler, and shutdown, for ever. It also lets an error in
one connection end them all. Here each socket can be closed from outside, and fails alone. This is
the only file that knows Hypercorn's insides.
"""

import logging
import socket
from collections.abc import Mapping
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

_SERVER = "botharness.server"
_LIFETIME = "botharness.lifetime"
_CLOSING_SECONDS = 5  # For a client to answer close code 1009.


def lifetime(scope: Mapping[str, Any]) -> trio.CancelScope:
    """Cancelling this ends the connection's tasks and closes its socket, whatever they wait for."""
    found: trio.CancelScope = scope["state"][_LIFETIME]
    return found


async def serve(app: Any, listening: socket.socket) -> NoReturn:
    """Cancelling this closes every connection at once, and leaves `listening` open."""
    config = Config()
    config.include_server_header = False
    config.errorlog = logger
    context = WorkerContext(None)

    async def adjusted(scope: Any, receive: Any, send: Any) -> None:
        if scope["type"] == "websocket":
            _adjust_websocket(scope["state"][_SERVER].protocol.protocol, scope)
        else:
            receive, send = _finishing(receive, send)
        try:
            await app(scope, receive, send)
        except* Exception as errors:
            # Quart logs the faults of its handlers. These are a client's, and earn no traceback.
            logger.warning("a connection failed: %r", errors)
            lifetime(scope).cancel()

    async def connection(stream: Any) -> None:
        state: Any = {}
        server = state[_SERVER] = TCPServer(ASGIWrapper(adjusted), config, context, state, stream)
        try:
            stream.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, True)
            async with trio.open_nursery() as nursery:
                state[_LIFETIME] = nursery.cancel_scope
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
    """Closing the socket is the one thing that frees a blocked send."""
    try:
        await trio.sleep_forever()
    finally:
        stream.socket.close()


def _finishing(receive: Any, send: Any) -> tuple[Any, Any]:
    """Hypercorn reports a disconnect from within the last send of a response.

    Quart would cancel that send, which leaves the connection neither closed nor on its idle timer.
    """
    ending = False

    async def receiving() -> Any:
        message = await receive()
        if ending and message["type"] == "http.disconnect":
            await trio.sleep_forever()
        return message

    async def sending(message: Any) -> None:
        nonlocal ending
        ending = message["type"] == "http.response.body" and not message.get("more_body")
        await send(message)

    return receiving, sending


def _adjust_websocket(protocol: Any, scope: Mapping[str, Any]) -> None:
    streams = [protocol.stream] if scope["http_version"] == "1.1" else protocol.streams.values()
    for stream in streams:
        if getattr(stream, "scope", None) is scope:
            # Compression would cost each client 100 KiB and each frame time, mostly on loopback.
            stream.handshake.extensions = None
            stream.buffer = _FrameBuffer(lifetime(scope))


class _FrameBuffer(WebsocketBuffer):
    """Counts bytes where Hypercorn counts characters, and stores nothing past the limit."""

    def __init__(self, connection: trio.CancelScope) -> None:
        super().__init__(MAX_FRAME_BYTES)
        self._connection = connection
        self._size = 0
        self._refused = False

    def extend(self, event: Message[Any]) -> None:
        if self._refused:
            return  # Raising again would keep Hypercorn from reading on to the client's close.
        data = event.data
        self._size += len(data.encode() if isinstance(data, str) else data)
        if self._size > self.max_length:
            self._refused = True
            self._connection.relative_deadline = _CLOSING_SECONDS
            self.clear()
            raise FrameTooLargeError
        super().extend(event)

    def clear(self) -> None:
        super().clear()
        self._size = 0
