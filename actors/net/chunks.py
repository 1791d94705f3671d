"""Reading a file of any size in bounded memory, without blocking the loop."""

import os
from typing import Self

import trio

from harness.attachments.records import CHUNK_BYTES
from harness.errors import Refusal


class Chunks:
    """Exactly the bytes from `start` to `end`, even of a file that grows meanwhile."""

    def __init__(self, descriptor: int, start: int, end: int) -> None:
        self._descriptor = descriptor
        self._offset = start
        self._end = end

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> bytes:
        if not (size := min(CHUNK_BYTES, self._end - self._offset)):
            raise StopAsyncIteration
        chunk = await trio.to_thread.run_sync(os.pread, self._descriptor, size, self._offset)
        if not chunk:
            raise Refusal("file-error", "The file shrank while it was being read. Try again.")
        self._offset += len(chunk)
        return chunk
