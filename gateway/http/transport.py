"""Serves an ASGI application with Hypercorn, one accepted socket at a time.

Hypercorn's own `serve` keeps its sockets to itself and shields its sends from cancellation, so one
client that stops reading would block its handler, and shutdown, for ever. It also lets an error in
one connection end them all. Here each socket can be closed from outside, and fails alone. This
file and `websockets.py` are the only ones that know Hypercorn's insides.
"""

import logging
import socket
from collections.abc import Mapping
from typing import Any, NoReturn

import trio
from hypercorn.app_wrappers import ASGIWrapper
from hypercorn.config import Config
from hypercorn.trio.tcp_server import TCPServer
from hypercorn.trio.worker_context import WorkerContext

from gateway.http import websockets

logger = logging.getLogger(__name__)

_SERVER = "botharness.server"
_LIFETIME = "botharness.lifetime"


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
            websockets.take_over(scope["state"][_SERVER].protocol.protocol, scope, lifetime(scope))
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
