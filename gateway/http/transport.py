"""Serves an ASGI application with Hypercorn, one accepted socket at a time.

`hypercorn.trio.serve` will not do. It keeps its sockets to itself and shields its sends, so a
client that stops reading blocks shutdown, and one malformed header ends every connection. So we
accept the sockets and give each to the `TCPServer` that `serve` would. Here a connection can be
closed from outside, and fails alone.
"""

import logging
import re
import socket
from collections.abc import Mapping
from typing import Any, NoReturn

import trio
from hypercorn.app_wrappers import ASGIWrapper
from hypercorn.config import Config
from hypercorn.trio.tcp_server import TCPServer
from hypercorn.trio.worker_context import WorkerContext
from wsproto.frame_protocol import CloseReason, FrameProtocol

from gateway.protocol import MAX_FRAME_BYTES

logger = logging.getLogger(__name__)

_ASGI = "botharness.asgi"
_LIFETIME = "botharness.lifetime"
_EXTENSIONS = re.compile(rb"^sec-websocket-extensions:.*\n", re.IGNORECASE | re.MULTILINE)
_TOO_BIG = FrameProtocol(client=False, extensions=[]).close(CloseReason.MESSAGE_TOO_BIG)
_CLOSING_SECONDS = 5  # For a client to finish sending, and to read `_TOO_BIG`.


def lifetime(scope: Mapping[str, Any]) -> trio.CancelScope:
    """Cancelling this ends the connection's tasks and closes its socket, whatever they wait for."""
    found: trio.CancelScope = scope["state"][_LIFETIME]
    return found


def asgi(scope: Mapping[str, Any]) -> Any:
    """A WebSocket's `receive` and `send`. The application itself is given nothing to receive."""
    return scope["state"][_ASGI]


async def serve(app: Any, listening: socket.socket) -> NoReturn:
    """Cancelling this closes every connection at once, and leaves `listening` open."""
    config = Config()
    config.include_server_header = False
    config.errorlog = logger
    config.websocket_max_message_size = MAX_FRAME_BYTES
    context = WorkerContext(max_requests=None)

    async def adjusted(scope: Any, receive: Any, send: Any) -> None:
        if scope["type"] == "websocket":
            scope["state"][_ASGI], receive = (receive, send), trio.sleep_forever
        else:
            receive, send = _finishing(receive, send)
        try:
            await app(scope, receive, send)
        except* Exception as errors:
            # Quart logs the faults of its handlers. These are a client's, and earn no traceback.
            logger.warning("a connection failed: %r", errors)
            lifetime(scope).cancel()

    async def connection(stream: trio.SocketStream) -> None:
        try:
            stream.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, True)
            async with trio.open_nursery() as nursery:
                nursery.start_soon(_close_when_cancelled, stream)
                state: Any = {_LIFETIME: nursery.cancel_scope}
                client: Any = _ClientStream(stream, nursery.cancel_scope)
                await TCPServer(ASGIWrapper(adjusted), config, context, state, client).run()
                nursery.cancel_scope.cancel()
        except Exception as error:
            logger.warning("a connection failed: %r", error)

    listener = trio.SocketListener(trio.socket.from_stdlib_socket(listening.dup()))
    await trio.serve_listeners(connection, [listener])


class _ClientStream:
    """A `trio.SocketStream` with the two rules for WebSockets that Hypercorn has no setting for.

    An offer of compression is left out of the handshake that opens a connection: it would cost
    each client 100 KiB. And what follows a message that is too big is dropped, not stored.
    """

    def __init__(self, stream: trio.SocketStream, lifetime: trio.CancelScope) -> None:
        self.socket, self.send_eof, self.aclose = stream.socket, stream.send_eof, stream.aclose
        self._stream = stream
        self._lifetime = lifetime
        self._fresh = True
        self._refused = False

    async def receive_some(self, max_bytes: int) -> bytes:
        while (data := await self._stream.receive_some(max_bytes)) and self._refused:
            pass
        fresh, self._fresh = self._fresh, False
        return _EXTENSIONS.sub(b"", data) if fresh and data.startswith(b"GET /ws") else data

    async def send_all(self, data: bytes) -> None:
        try:
            await self._stream.send_all(data)
        except trio.BrokenResourceError:
            self._lifetime.cancel()  # Hypercorn's word of it would queue behind unread requests.
            raise
        if data == _TOO_BIG:
            self._refused, self._lifetime.relative_deadline = True, _CLOSING_SECONDS
            await self._stream.send_eof()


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
