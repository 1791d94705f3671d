"""Many streams over one. Only the host opens them, so a worker cannot make it hold more.

A frame is a kind (1 byte), a channel (4), a length (4), and that many bytes.

| Kind | Meaning |
|---|---|
| OPEN | A new channel |
| DATA | Bytes, within the credit that the receiver has left. At first that is `WINDOW_BYTES`. |
| CREDIT | The receiver has taken so many more bytes |
| END | The sender has no more to say |
| CLOSE | The sender is done with the channel. The worker says so once its work there has ended. |
| PING | The host sends one every `PING_SECONDS`, and the worker returns it |
"""

import struct
from collections.abc import Callable, Iterator
from contextlib import suppress
from enum import IntEnum
from itertools import count
from typing import NamedTuple

import trio

from actors.kernel.pulse import Pulse

MAX_FRAME_BYTES = 2**16
WINDOW_BYTES = 2**18
PING_SECONDS = 10
# The worker gives up first, so its commands have been killed by the time that the host does.
WORKER_PATIENCE_SECONDS = 45
HOST_PATIENCE_SECONDS = 60

_HEADER = struct.Struct("!BII")
_MOST_UNSENT_BYTES = 2**20
_FRAMES_AT_A_TIME = 64
_PACE_SECONDS = 0.002  # So that a flood of small frames does not take the host's core.
_BROKEN = (OSError, trio.BrokenResourceError, trio.ClosedResourceError)


class Kind(IntEnum):
    OPEN = 1
    DATA = 2
    CREDIT = 3
    END = 4
    CLOSE = 5
    PING = 6


class Frame(NamedTuple):
    kind: Kind
    channel: int
    payload: bytes = b""

    def encoded(self) -> bytes:
        return _HEADER.pack(self.kind, self.channel, len(self.payload)) + self.payload


class Violation(Exception):
    """The other end broke the protocol."""


def take_frames(received: bytearray) -> Iterator[Frame]:
    """Removes each whole frame from the start of `received`."""
    while len(received) >= _HEADER.size:
        kind, channel, length = _HEADER.unpack_from(received)
        if not Kind.OPEN <= kind <= Kind.PING or length > MAX_FRAME_BYTES:
            raise Violation
        if len(received) < (end := _HEADER.size + length):
            return
        payload = bytes(received[_HEADER.size : end])
        del received[:end]
        yield Frame(Kind(kind), channel, payload)


class Link:
    def __init__(
        self, stream: trio.abc.Stream, on_open: "Callable[[Channel], None] | None" = None
    ) -> None:
        """The worker's end has `on_open`."""
        self.problem: str | None = None  # Once it is down. It ends a sentence about the worker.
        self.on_down: Callable[[], None] = lambda: None
        self.drained = Pulse()
        self._stream = stream
        self._on_open = on_open
        self._channels: dict[int, Channel] = {}
        self._numbers = count(1)
        self._unsent = bytearray()
        self._filled = Pulse()
        self._scope = trio.CancelScope()

    async def run(self, received: bytes = b"") -> None:
        """Until it is down. `received` has been read from the stream already."""
        try:
            with self._scope:
                async with trio.open_nursery() as nursery:
                    nursery.start_soon(self._write)
                    if self._on_open is None:
                        nursery.start_soon(self._ping)
                    await self._read(bytearray(received))
        finally:
            self.drop("was stopped")

    def drop(self, problem: str) -> None:
        self.problem = self.problem or problem
        self._scope.cancel()
        self.drained.fire()
        while self._channels:
            self._channels.popitem()[1].part()
        self.on_down()

    def open(self) -> "Channel":
        if self.problem:
            raise trio.BrokenResourceError
        channel = Channel(self, next(self._numbers))
        self._channels[channel.number] = channel
        self.put(Frame(Kind.OPEN, channel.number))
        return channel

    @property
    def is_full(self) -> bool:
        return len(self._unsent) > _MOST_UNSENT_BYTES and not self.problem

    def put(self, frame: Frame) -> None:
        if not self.problem:
            self._unsent += frame.encoded()
            self._filled.fire()

    def forget(self, channel: "Channel") -> None:
        self._channels.pop(channel.number, None)

    async def _write(self) -> None:
        with suppress(*_BROKEN):
            while True:
                await self._filled.until(lambda: self._unsent)
                sending, self._unsent = self._unsent, bytearray()
                self.drained.fire()
                await self._stream.send_all(sending)
        self.drop("has ended, or its connection was lost")

    async def _ping(self) -> None:
        while True:
            await trio.sleep(PING_SECONDS)
            self.put(Frame(Kind.PING, 0))

    async def _read(self, received: bytearray) -> None:
        patience = WORKER_PATIENCE_SECONDS if self._on_open else HOST_PATIENCE_SECONDS
        try:
            while True:
                for index, frame in enumerate(take_frames(received), 1):
                    self._take(frame)
                    if index % _FRAMES_AT_A_TIME == 0:
                        await trio.sleep(_PACE_SECONDS)
                with trio.fail_after(patience):
                    if not (chunk := await self._stream.receive_some()):
                        raise trio.BrokenResourceError
                received += chunk
        except Violation:
            self.drop("broke the protocol")
        except trio.TooSlowError:
            self.drop(f"was silent for {patience} seconds")
        except _BROKEN:
            self.drop("has ended, or its connection was lost")

    def _take(self, frame: Frame) -> None:
        if frame.kind is Kind.PING:
            if self._on_open:
                self.put(frame)
        elif frame.kind is Kind.OPEN:
            if self._on_open is None or frame.channel in self._channels:
                raise Violation
            opened = self._channels[frame.channel] = Channel(self, frame.channel)
            self._on_open(opened)
        elif channel := self._channels.get(frame.channel):  # Or it was closed at this end.
            channel.take(frame)


class Channel(trio.abc.HalfCloseableStream):
    """If the link goes down before the other end has finished, it is broken, and has no end."""

    def __init__(self, link: Link, number: int) -> None:
        self.number = number
        self.on_parted: Callable[[], None] = lambda: None
        self._link = link
        self._received = bytearray()
        self._credit = WINDOW_BYTES  # What this end may still send.
        self._owed = 0  # What it has taken and not yet given back as credit.
        self._has_ended = self.is_parted = self._is_closed = False
        self._changed = Pulse()

    def take(self, frame: Frame) -> None:
        match frame.kind:
            case Kind.DATA:
                self._received += frame.payload
            case Kind.CREDIT:
                self._credit += int.from_bytes(frame.payload)
            case _:
                self._has_ended = True
        if max(self._credit, len(self._received) + self._owed) > WINDOW_BYTES:
            raise Violation
        if frame.kind is Kind.CLOSE:
            self.part()
        self._changed.fire()

    def part(self) -> None:
        self.is_parted = True
        self._link.forget(self)
        self._changed.fire()
        self.on_parted()

    async def send_all(self, data: bytes | bytearray | memoryview) -> None:
        await trio.lowlevel.checkpoint_if_cancelled()
        rest = memoryview(data)
        while rest:
            await self.wait_send_all_might_not_block()
            size = min(len(rest), self._credit, MAX_FRAME_BYTES)
            self._link.put(Frame(Kind.DATA, self.number, bytes(rest[:size])))
            self._credit, rest = self._credit - size, rest[size:]

    async def wait_send_all_might_not_block(self) -> None:
        await self._link.drained.until(lambda: not self._link.is_full)
        await self._changed.until(lambda: self._credit or self.is_parted or self._is_closed)
        if self._is_closed:
            raise trio.ClosedResourceError
        if self.is_parted:
            raise trio.BrokenResourceError

    async def send_eof(self) -> None:
        await trio.lowlevel.checkpoint_if_cancelled()
        self._link.put(Frame(Kind.END, self.number))

    async def receive_some(self, max_bytes: int | None = None) -> bytes:
        await trio.lowlevel.checkpoint_if_cancelled()
        await self._changed.until(
            lambda: self._received or self._has_ended or self.is_parted or self._is_closed
        )
        if self._is_closed:
            raise trio.ClosedResourceError
        if not (self._received or self._has_ended):
            raise trio.BrokenResourceError
        data = bytes(self._received[:max_bytes])
        del self._received[:max_bytes]
        self._owed += len(data)
        if self._owed >= WINDOW_BYTES // 2:
            self._link.put(Frame(Kind.CREDIT, self.number, self._owed.to_bytes(4)))
            self._owed = 0
        return data

    def close(self) -> None:
        self._say_close()
        self._link.forget(self)

    async def aclose(self) -> None:
        self.close()

    async def close_and_wait(self) -> None:
        """Until the other end is done with it too, or is gone."""
        self._say_close()
        await self._changed.until(lambda: self.is_parted)

    def _say_close(self) -> None:
        if not self._is_closed:
            self._is_closed = True
            self._link.put(Frame(Kind.CLOSE, self.number))
            self._changed.fire()
