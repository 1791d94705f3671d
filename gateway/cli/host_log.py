"""`host.log`, where a background host's output goes, and `host.log.1`, its older part."""

import logging
import shutil
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from harness.home import Home

MAX_BYTES = 5 * 1024 * 1024
_POLL_SECONDS = 0.2


def trim(home: Home) -> None:
    """Copies and truncates, because a running host keeps appending to the same open file."""
    with suppress(OSError):  # There may be no log; and a full disk must not stop the host.
        if home.log.stat().st_size > MAX_BYTES:
            shutil.copy(home.log, _older(home))
            home.log.write_bytes(b"")


class Trimmer(logging.Handler):
    """Keeps the log bounded for as long as the host runs."""

    def __init__(self, home: Home) -> None:
        super().__init__()
        self._home = home

    def emit(self, record: logging.LogRecord) -> None:
        trim(self._home)


def read(home: Home, count: int, *, follow: bool) -> Iterator[str]:
    """The last `count` lines and then, with `follow`, each new one for ever."""
    last: deque[str] = deque(maxlen=count)
    with suppress(FileNotFoundError):
        last.extend(_older(home).read_text("utf-8", "replace").splitlines())
    with home.log.open(encoding="utf-8", errors="replace") as file:
        last.extend(file.read().splitlines())
        yield from last
        while follow:
            time.sleep(_POLL_SECONDS)
            if home.log.stat().st_size < file.tell():
                file.seek(0)
            yield from file.read().splitlines()


def _older(home: Home) -> Path:
    return home.log.with_name(f"{home.log.name}.1")
