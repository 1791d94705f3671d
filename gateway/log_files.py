"""The log's files and records, and reading them back."""

import logging
import os
import time
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import BinaryIO

import msgspec

from harness.home import Home

MAX_BYTES = 5 * 1024 * 1024
OLDER_FILES = 3
_POLL_SECONDS = 0.2


class LogLevel(StrEnum):
    INFO = "info"
    WARNING = "warning"
    ERROR = "error"

    @classmethod
    def of(cls, number: int) -> "LogLevel":
        if number >= logging.ERROR:
            return cls.ERROR
        return cls.WARNING if number >= logging.WARNING else cls.INFO

    def and_above(self) -> list["LogLevel"]:
        return list(LogLevel)[list(LogLevel).index(self) :]


class Record(msgspec.Struct, frozen=True, omit_defaults=True):
    time: datetime
    level: LogLevel
    logger: str
    message: str
    pid: int
    fields: dict[str, str] = {}
    error: str | None = None
    traceback: str | None = None

    def as_text(self) -> str:
        line = f"{self.time.astimezone():%F %T} {self.level.upper()} {self.logger}: {self.message}"
        line += "".join(f" {key}={value}" for key, value in self.fields.items())
        # Indented, so that nothing inside a record can pass for the start of another.
        return "\n".join(filter(None, [line, self.traceback])).replace("\n", "\n    ")


def paths(home: Home) -> list[Path]:
    """Oldest first. The last is the one being written."""
    older = (home.log.with_name(f"{home.log.name}.{n}") for n in range(OLDER_FILES, 0, -1))
    return [*older, home.log]


def read(home: Home, count: int, least: LogLevel, *, follow: bool) -> Iterator[Record]:
    """The last `count` records and then, with `follow`, each new one for ever."""
    file = home.log.open("rb")
    try:
        last = deque(_records(_whole_lines(file), least), maxlen=count)
        for path in reversed(paths(home)[:-1]):
            if len(last) < count:
                with suppress(FileNotFoundError), path.open("rb") as older:
                    last = deque([*_records(older, least), *last], maxlen=count)
        yield from last
        while follow:
            time.sleep(_POLL_SECONDS)
            # Asked first, so that what was written just before a rotation is still read.
            replaced = _is_replaced(file, home.log)
            yield from _records(_whole_lines(file), least)
            if replaced:
                file.close()
                file = home.log.open("rb")
    finally:
        file.close()


def _whole_lines(file: BinaryIO) -> Iterator[bytes]:
    while (line := file.readline()).endswith(b"\n"):
        yield line
    file.seek(-len(line), os.SEEK_CUR)


def _records(lines: Iterable[bytes], least: LogLevel) -> Iterator[Record]:
    """A line that a power cut damaged is passed over."""
    levels = least.and_above()
    for line in lines:
        with suppress(msgspec.DecodeError, UnicodeDecodeError):
            if (record := msgspec.json.decode(line, type=Record)).level in levels:
                yield record


def _is_replaced(file: BinaryIO, path: Path) -> bool:
    try:
        now = path.stat()
    except FileNotFoundError:
        return False
    return not os.path.samestat(now, os.fstat(file.fileno())) or now.st_size < file.tell()
