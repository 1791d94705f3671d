"""The frames of a WebSocket, straight from and to Hypercorn.

Quart admits, accepts and closes the connection. By way of it a frame would also pass two queues
and two tasks on its way in, and take a write of its own on its way out.
"""

from collections import deque
from collections.abc import Iterable, Mapping
from typing import Any

import trio
from hypercorn.protocol.events import Data
from hypercorn.protocol.ws_stream import FrameTooLargeError, WebsocketBuffer
from wsproto.connection import ConnectionState
from wsproto.events import Message, TextMessage

from actors.kernel.pulse import Pulse
from gateway.protocol import MAX_FRAME_BYTES

_FRAMES = "botharness.frames"
_CLOSING_SECONDS = 5  # For a client to answer close code 1009.
_READ_AHEAD = 16


class Frames:
    def __init__(self, stream: Any) -> None:
        self._stream = stream
        self._to_quart = stream.app_put
        self._received: deque[str | bytes] = deque()
        self._arrived, self._taken = Pulse(), Pulse()
        stream.app_put = self._put

    async def receive(self) -> str | bytes:
        """With no checkpoint if a frame is waiting, which only a few do at a time."""
        await self._arrived.until(lambda: self._received)
        self._taken.fire()
        return self._received.popleft()

    async def send(self, texts: Iterable[str]) -> None:
        """In one write. Once the connection is closing, nothing is sent."""
        stream = self._stream
        if not stream.closed and stream.connection.state is ConnectionState.OPEN:
            data = b"".join([stream.connection.send(TextMessage(text)) for text in texts])
            await stream.send(Data(stream.stream_id, data))

    async def _put(self, event: Mapping[str, Any]) -> None:
        if event["type"] != "websocket.receive":
            await self._to_quart(event)
            return
        await self._taken.until(lambda: len(self._received) < _READ_AHEAD)
        self._received.append(event["text"] if event["bytes"] is None else event["bytes"])
        self._arrived.fire()


def frames_of(scope: Mapping[str, Any]) -> Frames:
    frames: Frames = scope["state"][_FRAMES]
    return frames


def take_over(protocol: Any, scope: Mapping[str, Any], connection: trio.CancelScope) -> None:
    """Call this before the handshake is accepted."""
    streams = [protocol.stream] if scope["http_version"] == "1.1" else protocol.streams.values()
    for stream in streams:
        if getattr(stream, "scope", None) is scope:
            # Compression would cost each client 100 KiB and each frame time, mostly on loopback.
            stream.handshake.extensions = None
            stream.buffer = _FrameBuffer(connection)
            scope["state"][_FRAMES] = Frames(stream)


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
