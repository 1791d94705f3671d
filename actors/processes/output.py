"""A command's output, of any size, in bounded memory and off the host's loop."""

import fcntl
import os
import select
import sys
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager, suppress
from functools import partial
from pathlib import Path

import trio

from actors.kernel.threads import in_thread
from harness.disk import Space
from harness.ids import mint
from harness.quoting import quoted
from harness.redaction import Redactor

MAX_FILE_BYTES = 32 * 1024 * 1024
MAX_FILES = 20

_CHUNK_BYTES = 1024 * 1024
_USUAL_PIPE_BYTES = 64 * 1024
_GATHER_MILLISECONDS = 1
_DISCARD_SECONDS = 0.02


class Output:
    """Its start and its end. What may not fit in `room` bytes is in a file too, up to a cap.

    Secrets are taken out before anything is cut or saved.
    """

    def __init__(self, folder: Path, room: int, redactor: Redactor | None = None) -> None:
        self.size = 0
        self.saved = 0
        self.file: Path | None = None
        self._folder = folder
        self._room = room
        self._redactor = redactor or Redactor(())
        self._head = self._tail = b""
        self._descriptor: int | None = None
        self._reading = -1
        self._collection = ExitStack()
        self._pumped = trio.Event()

    def tail(self, room: int) -> str:
        return _fitting(self._tail, room, from_end=True)

    def excerpt(self) -> str:
        """All of it if that fits. Otherwise more of the end, where errors and totals are."""
        if self._fits():
            return self._head.decode(errors="replace")
        head = _fitting(self._head, self._room // 3, from_end=False)
        return f"{head}\n[… cut from {self.size:,} bytes …]\n{self.tail(self._room * 2 // 3)}"

    @asynccontextmanager
    async def collecting(self) -> AsyncIterator[int]:
        """A descriptor to write to. When the block has ended, all that was written is here."""
        reading, writing = os.pipe()
        ended, end = os.pipe()
        capacity = _USUAL_PIPE_BYTES
        if sys.platform == "linux":
            with suppress(OSError):
                capacity = fcntl.fcntl(writing, fcntl.F_SETPIPE_SZ, _CHUNK_BYTES)

        async def pump() -> None:
            await in_thread(partial(self._pump, reading, ended, capacity))
            self._pumped.set()

        self._reading = reading
        try:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(pump)
                with self._collection:
                    self._collection.callback(os.close, end)
                    yield writing
        finally:
            for each in (reading, writing, ended):
                os.close(each)

    @asynccontextmanager
    async def discarding_the_rest(self) -> AsyncIterator[None]:
        """Within `collecting`: what was written so far is here, and no later writer waits."""

        async def discard() -> None:
            while True:
                await trio.lowlevel.wait_readable(self._reading)
                os.read(self._reading, _CHUNK_BYTES)
                await trio.sleep(_DISCARD_SECONDS)

        self._collection.close()
        await self._pumped.wait()
        async with trio.open_nursery() as nursery:
            nursery.start_soon(discard)
            yield
            nursery.cancel_scope.cancel()

    def _pump(self, reading: int, ended: int, capacity: int) -> None:
        """It does not wait for the pipe's end, which a process that got away could hold open."""
        either, ending = select.poll(), select.poll()
        for events, descriptor in ((either, reading), (either, ended), (ending, ended)):
            events.register(descriptor, select.POLLIN)
        try:
            most, read, undecided = sys.maxsize, 0, b""
            while read < most and reading in (ready := dict(either.poll())):
                if not (chunk := os.read(reading, _CHUNK_BYTES)):
                    break
                read += len(chunk)
                clean, undecided = self._redactor.in_stream(undecided + chunk)
                self._take(clean)
                if ended in ready:
                    most = min(most, read + _CHUNK_BYTES)
                elif len(chunk) < capacity // 2:
                    # Waking for each write would keep taking the GIL from the loop.
                    ending.poll(_GATHER_MILLISECONDS)
            self._take(undecided)
        finally:
            if self._descriptor is not None:
                os.close(self._descriptor)

    def _take(self, chunk: bytes) -> None:
        earlier, before = self._head, self.size
        self._head += chunk[: self._room - len(self._head)]
        self._tail = (self._tail + chunk[-self._room :])[-self._room :]
        self.size += len(chunk)
        # With a full disk the command goes on, and `saved` says how far the file got.
        with suppress(OSError):
            if self.file is None and before <= self._room and not self._fits():
                self._create_file()
                self._save(earlier)
            if self.saved == before:
                self._save(chunk)

    def _fits(self) -> bool:
        return self.size <= self._room and _cost(self._head.decode(errors="replace")) <= self._room

    def _create_file(self) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        with suppress(FileNotFoundError):
            older = sorted(self._folder.glob("shell*.log"), key=os.path.getmtime, reverse=True)
            for each in older[MAX_FILES - 1 :]:
                each.unlink()
        file = self._folder / f"{mint('shell')}.log"
        self._descriptor = os.open(file, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        self.file = file

    def _save(self, data: bytes) -> None:
        if self._descriptor is not None and self.saved < MAX_FILE_BYTES:
            room = min(MAX_FILE_BYTES - self.saved, Space(self._descriptor).spare)
            self.saved += os.write(self._descriptor, data[:room])


def _cost(text: str) -> int:
    """In a result, where a control character takes six bytes."""
    return len(quoted(text).encode())


def _fitting(data: bytes, room: int, *, from_end: bool) -> str:
    count = min(len(data), room)
    while True:
        text = (data[len(data) - count :] if from_end else data[:count]).decode(errors="replace")
        if (cost := _cost(text)) <= room:
            return text
        count = count * room // cost
