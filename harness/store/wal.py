"""The write-ahead log as a file. SQLite has no locks on it, so closing it here drops none."""

import logging
import struct
from contextlib import suppress
from pathlib import Path

import apsw

from harness.files import sync_data

logger = logging.getLogger(__name__)

_HEADER = struct.Struct(">8xI4x8s8x")  # The size of a page, and the salt.
_FRAME = struct.Struct(">4xI8s8x")  # For a commit the database's size, else 0; and the salt.


def _path_of(database: Path) -> Path:
    return database.with_name(f"{database.name}-wal")


def size(database: Path) -> int:
    log = _path_of(database)
    return log.stat().st_size if log.exists() else 0


def flush(database: Path) -> None:
    """For whoever takes data away from a snapshot, which may be ahead of the host's own flush."""
    with suppress(FileNotFoundError), _path_of(database).open("rb") as log:
        sync_data(log.fileno())


def frames_written(database: Path) -> int:
    """At least so many frames were once committed. Call it before SQLite opens the log.

    The last commit does not count, since a crash may have torn it.
    """
    if (end := size(database)) < _HEADER.size + _FRAME.size:
        return 0
    with _path_of(database).open("rb", buffering=0) as log:
        if not _is_intact(header := log.read(_HEADER.size)):
            return 1
        page_bytes, salt = _HEADER.unpack(header)
        commits = [0, 0]
        starts = range(_HEADER.size, end - _FRAME.size, _FRAME.size + page_bytes)
        for number, start in enumerate(starts, 1):
            log.seek(start)
            pages, frame_salt = _FRAME.unpack(log.read(_FRAME.size))
            if pages and frame_salt == salt:
                commits.append(number)
    return commits[-2]


def _is_intact(header: bytes) -> bool:
    """The last bit of its magic gives the byte order in which its checksum was taken."""
    first = second = 0
    for one, other in struct.iter_unpack(">II" if header[3] & 1 else "<II", header[:24]):
        first = (first + one + second) % 2**32
        second = (second + other + first) % 2**32
    return any(header) and header[24:] == struct.pack(">II", first, second)


def report_loss(connection: apsw.Connection, written: int) -> bool:
    """Whether SQLite has kept fewer frames than that. It drops all after a bad one without a word.

    The host goes on: a power cut can leave such a hole too, among changes that nobody was promised.
    """
    if not written or connection.pragma("wal_checkpoint", "noop")[1] >= written:
        return False
    logger.error(
        "Part of %s was damaged, and the changes from there on are gone. After a power cut, none "
        "of those had been acknowledged. Otherwise check the disk, and compare with a backup.",
        connection.filename_wal,
    )
    return True
