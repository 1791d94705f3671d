"""One long connection: its pings, and an acknowledgement for each event once it has been taken."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from urllib.parse import parse_qs, urlsplit

import trio
from trio_websocket import WebSocketConnection

from actors.kernel.pulse import Pulse
from actors.providers.adapter import Fault, Port
from actors.providers.lanes import Lanes
from actors.providers.lark import frames
from actors.providers.lark.shapes import ClientConfig, SocketAddress
from actors.providers.transport import TIMING, decode
from harness.providers.wire import Unplaced

_Take = Callable[[bytes], Awaitable[None]]
_Arrival = tuple[frames.Frame, bytes, float]


class Connection:
    def __init__(self, socket: WebSocketConnection, endpoint: SocketAddress) -> None:
        self._socket = socket
        self._config = endpoint.config or ClientConfig()
        service = parse_qs(urlsplit(endpoint.url).query).get("service_id", [""])[0]
        self._ping = frames.ping(frames.number(service))
        self._heard = Pulse()
        self._frames_heard = 0

    async def run(self, take: _Take, port: Port) -> None:
        """Ends only by raising, when the connection is lost or has gone silent."""
        lanes = Lanes[_Arrival](port)
        async with trio.open_nursery() as nursery:
            lanes.start(nursery, partial(self._work, take))
            nursery.start_soon(self._keep_alive)
            await self._read(lanes, port)

    async def _read(self, lanes: Lanes[_Arrival], port: Port) -> None:
        assembler = frames.Assembler()
        while True:
            frame = frames.parse(await self._socket.get_message())
            began = trio.current_time()
            self._frames_heard += 1
            self._heard.fire()
            if frame is None:
                await port.accept(Unplaced())
            elif frame.method == frames.CONTROL:
                if frame.header("type") == "pong" and frame.payload:
                    with suppress(Fault):
                        self._config = decode(frame.payload, ClientConfig)
            elif frame.method == frames.DATA and (payload := assembler.add(frame)) is not None:
                await lanes.put((frame, payload, began), payload)

    async def _work(self, take: _Take, waiting: trio.MemoryReceiveChannel[_Arrival]) -> None:
        async for frame, payload, began in waiting:
            if frame.header("type") == "event":
                await take(payload)
            took = trio.current_time() - began
            await self._socket.send_message(frames.acknowledgement(frame, took))

    async def _keep_alive(self) -> None:
        """Any frame is a sign of life, since a pong may be waiting behind many events."""
        while True:
            with trio.move_on_after(TIMING.pong_within) as waiting:
                await self._ping_once()
            if waiting.cancelled_caught:
                raise Fault("The connection went silent.")
            await trio.sleep(min(TIMING.ping_every, max(self._config.ping_interval, 1)))

    async def _ping_once(self) -> None:
        before = self._frames_heard
        await self._socket.send_message(self._ping)
        await self._heard.until(lambda: self._frames_heard > before)
