"""The least client that speaks the gateway's protocol. It drives BotHarness and the floor alike.

The product's own client does more, and that work would be timed as the host's.
"""

import itertools
import time
import uuid
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

import msgspec
import trio
from trio_websocket import WebSocketConnection, open_websocket_url


class HostRefused(Exception):
    """The host answered with an error, or posted a notice where a reply was due."""


class SocketClient:
    def __init__(self, socket: WebSocketConnection) -> None:
        self._socket = socket
        self._ids = itertools.count(1)
        self._callers: dict[int, trio.MemorySendChannel[Any]] = {}
        self._replies: defaultdict[str, trio.Semaphore] = defaultdict(lambda: trio.Semaphore(0))

    async def call(self, method: str, **params: object) -> Any:
        call_id = next(self._ids)
        self._callers[call_id], result = trio.open_memory_channel[Any](1)
        frame = {"jsonrpc": "2.0", "id": call_id, "method": method, "params": params}
        await self._socket.send_message(msgspec.json.encode(frame).decode())
        return await result.receive()

    async def reply_in(self, channel_id: str) -> None:
        await self._replies[channel_id].acquire()

    async def read_frames(self) -> None:
        while True:
            match frame := msgspec.json.decode(await self._socket.get_message()):
                case {"id": call_id, "result": result}:
                    self._callers.pop(call_id).send_nowait(result)
                case {"params": {"channel_id": channel_id, "message": {"author": {"kind": "bot"}}}}:
                    self._replies[channel_id].release()
                case {"error": _} | {"params": {"message": {"author": {"kind": "system"}}}}:
                    raise HostRefused(frame)


@dataclass(frozen=True)
class ChannelConversation:
    client: SocketClient
    channel_id: str

    @property
    def id(self) -> str:
        return self.channel_id

    async def send(self, text: str) -> float:
        params = {"channel_id": self.channel_id, "message_id": uuid.uuid4().hex, "text": text}
        sent_at = time.perf_counter()
        await self.client.call("channel.send", **params)
        return sent_at

    async def reply(self) -> None:
        await self.client.reply_in(self.channel_id)


@asynccontextmanager
async def open_socket_client(url: str, token: str) -> AsyncIterator[SocketClient]:
    headers = [(b"Authorization", f"Bearer {token}".encode())]
    async with (
        open_websocket_url(url, extra_headers=headers, max_message_size=2**26) as socket,
        trio.open_nursery() as nursery,
    ):
        client = SocketClient(socket)
        nursery.start_soon(client.read_frames)
        yield client
        nursery.cancel_scope.cancel()
