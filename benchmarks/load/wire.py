"""A WebSocket client so light that the host, and not the benchmark, sets the pace."""

from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import asynccontextmanager
from urllib.parse import urlsplit

import msgspec
import trio
from wsproto import ConnectionType, WSConnection
from wsproto.events import AcceptConnection, Request, TextMessage

from benchmarks.contestants.socket_client import HostRefused


class Wire:
    """It reads only when asked to, so one that is left alone is a stalled client."""

    def __init__(self, stream: trio.SocketStream, protocol: WSConnection) -> None:
        self._stream = stream
        self._protocol = protocol
        self._begun = ""

    def encode(self, method: str, params: Iterable[Mapping[str, object]]) -> bytes:
        """Requests, ready for `send`."""
        calls = ({"jsonrpc": "2.0", "id": 1, "method": method, "params": each} for each in params)
        texts = (msgspec.json.encode(call).decode() for call in calls)
        return b"".join(self._protocol.send(TextMessage(text)) for text in texts)

    async def send(self, requests: bytes) -> None:
        await self._stream.send_all(requests)

    async def receive(self) -> list[str]:
        """The frames that the next read completes. Raises EOFError if the host has hung up."""
        try:
            data = await self._stream.receive_some(1 << 18)
        except trio.BrokenResourceError:
            data = b""
        if not data:
            raise EOFError
        self._protocol.receive_data(bytes(data))
        frames = []
        for event in self._protocol.events():
            if isinstance(event, TextMessage):
                self._begun += event.data
                if event.message_finished:
                    frames.append(self._begun)
                    self._begun = ""
        return frames

    async def exchange(self, requests: bytes, count: int) -> None:
        """Send `count` requests without waiting, and wait for all their answers."""
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self.send, requests)
            while count:
                for frame in await self.receive():
                    if '"error":' in frame:
                        raise HostRefused(frame)
                    count -= 1


@asynccontextmanager
async def open_wire(url: str, token: str) -> AsyncIterator[Wire]:
    address, protocol = urlsplit(url), WSConnection(ConnectionType.CLIENT)
    assert address.hostname and address.port
    async with await trio.open_tcp_stream(address.hostname, address.port) as stream:
        headers = [(b"Authorization", f"Bearer {token}".encode())]
        hello = Request(address.netloc, address.path, extra_headers=headers)
        await stream.send_all(protocol.send(hello))
        protocol.receive_data(bytes(await stream.receive_some()))
        if not isinstance(answer := next(protocol.events()), AcceptConnection):
            raise HostRefused(answer)
        yield Wire(stream, protocol)
