import struct
from pathlib import Path

from harness.portability.backup.records import Progress

_READING = struct.Struct("QQ")


class Meter:
    """Turns further bytes into progress."""

    def __init__(self, progress: Progress | None, total: int) -> None:
        self._progress = progress
        self._total = total
        self._done = 0

    def __call__(self, count: int) -> None:
        self._done += count
        if self._progress:
            self._progress(self._done, max(self._done, self._total))


class ProgressFile:
    """Progress in a small file, for another process to read."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def __call__(self, done: int, total: int) -> None:
        with self._path.open("r+b", buffering=0) as file:
            file.write(_READING.pack(done, total))

    def read(self) -> tuple[int, int]:
        done, total = _READING.unpack(self._path.read_bytes().ljust(_READING.size, b"\0"))
        return done, total
