"""Socket Mode: envelopes, their acknowledgements, and the hand-over from one socket to the next."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial

import msgspec
import trio
from trio_websocket import WebSocketConnection

from actors.providers.adapter import Fault, Port
from actors.providers.lanes import Lanes
from actors.providers.slack.shapes import Frame
from actors.providers.transport import TIMING, decode, keep_alive, open_socket
from harness.providers.wire import Unplaced

# Commits what some envelopes hold. It is told when the first of them arrived.
Take = Callable[[Sequence[Frame], float], Awaitable[None]]
_Arrival = tuple[Frame, float]

_ACK_SECONDS = 3  # After which Slack sends an envelope again, on any socket.
_BATCH = 50
_FINAL = {
    "link_disabled": "Socket Mode is off. Turn it on in the app's settings.",
    "too_many_websockets": "The app has too many connections. Stop the other programs that use it.",
}


async def listen(address: Callable[[], Awaitable[str]], take: Take, port: Port) -> None:
    """Slack retires each socket after some hours. It is read until its successor works."""
    old: _Line | None = None
    async with trio.open_nursery() as nursery:
        while True:
            line = _Line(take, port)
            await nursery.start(line.hold, await address())
            port.online(resumed=old is not None and not old.lost)
            if old:
                old.scope.relative_deadline = _ACK_SECONDS
            await trio.sleep(TIMING.first_backoff)  # In case each one is retired at once.
            await line.retiring.wait()
            old = line


class _Line:
    def __init__(self, take: Take, port: Port) -> None:
        self.retiring = trio.Event()
        self.lost = False
        self.scope = trio.CancelScope()
        self._take = take
        self._port = port
        self._frames_read = 0
        self._lanes = Lanes[_Arrival](port)

    async def hold(self, url: str, task_status: trio.TaskStatus[None]) -> None:
        try:
            with self.scope:
                async with open_socket(url) as socket:
                    await _greeting(socket, self._port)
                    task_status.started()
                    async with trio.open_nursery() as nursery:
                        nursery.start_soon(keep_alive, socket, lambda: self._frames_read)
                        self._lanes.start(nursery, partial(self._work, socket))
                        await self._read(socket)
        except Fault as fault:
            # Only the end of a retiring socket is expected. A subclass is about the account.
            if not self.retiring.is_set() or type(fault) is not Fault:
                raise
            self.lost = True

    async def _read(self, socket: WebSocketConnection) -> None:
        while True:
            frame = await _next(socket, self._port)
            self._frames_read += 1
            if frame.envelope_id:
                await self._lanes.put((frame, trio.current_time()), bytes(frame.payload))
            elif frame.type == "disconnect":
                self.retiring.set()

    async def _work(
        self, socket: WebSocketConnection, waiting: trio.MemoryReceiveChannel[_Arrival]
    ) -> None:
        """What has piled up shares one commit and one wait for names, and keeps its order."""
        async for first, arrived_at in waiting:
            batch = [first]
            with suppress(trio.WouldBlock):
                while len(batch) < _BATCH:
                    batch.append(waiting.receive_nowait()[0])
            await self._take(batch, arrived_at)
            for frame in batch:
                ack = msgspec.json.encode({"envelope_id": frame.envelope_id})
                await socket.send_message(ack.decode())


async def _greeting(socket: WebSocketConnection, port: Port) -> None:
    with trio.move_on_after(TIMING.request):
        if (await _next(socket, port)).type == "hello":
            return
    raise Fault("Slack did not greet the new connection.")


async def _next(socket: WebSocketConnection, port: Port) -> Frame:
    while True:
        try:
            frame = decode(await socket.get_message(), Frame)
        except Fault:
            await port.accept(Unplaced())
            continue
        if frame.type == "disconnect" and frame.reason in _FINAL:
            raise Fault(_FINAL[frame.reason])
        return frame
