"""Git's index, as in `gitformat-index(5)`. pygit2 shows neither its flags nor its file times.

Extensions are dropped. They are caches, and Git would believe a forged one.
"""

import hashlib
import os
import struct
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from harness.sandbox.git.files import UnfitError
from harness.workspace import bounds

FILE, PROGRAM, LINK, SUBMODULE = 0o100644, 0o100755, 0o120000, 0o160000
SKIP_WORKTREE, INTENT_TO_ADD = 0x4000, 0x2000

_HEADER = struct.Struct(">4sII")
_ENTRY = struct.Struct(">24sI12s20sH")
_ASSUME_UNCHANGED, _EXTENDED, _LONGEST = 0x8000, 0x4000, 0xFFF
_UNREADABLE = "its index is damaged, split or sparse"


class Entry(NamedTuple):
    stage: int
    mode: int
    oid: bytes
    flags: int = 0
    is_assumed_unchanged: bool = False
    # With these at zero, Git compares the file's content.
    times: bytes = bytes(24)
    owner_and_size: bytes = bytes(12)

    @property
    def modified_at(self) -> int:
        return int.from_bytes(self.times[8:12])

    def describing(self, status: os.stat_result) -> "Entry":
        """For a file that is known to have this entry's content."""
        changed, modified = divmod(status.st_ctime_ns, 10**9), divmod(status.st_mtime_ns, 10**9)
        times = _words(*changed, *modified, status.st_dev, status.st_ino)
        owner_and_size = _words(status.st_uid, status.st_gid, status.st_size)
        return self._replace(times=times, owner_and_size=owner_and_size)

    def staged(self) -> "Entry":
        """What was staged, without any claim about the file in the working tree."""
        return Entry(self.stage, self.mode, self.oid, self.flags & INTENT_TO_ADD)


Index = dict[bytes, tuple[Entry, ...]]  # By path. A conflict has several.


def parse(content: bytes | None, oid_bytes: int = 20) -> Index:
    try:
        return _parse(content, oid_bytes) if content is not None else {}
    except (struct.error, ValueError, IndexError):
        raise UnfitError(_UNREADABLE) from None


def is_name(name: str) -> bool:
    """Whether a working tree may have a file of this name. Git checks trees, but not its index."""
    return name not in ("", ".", "..") and "/" not in name and not bounds.is_git(name)


def are_paths(paths: Iterable[bytes]) -> bool:
    return all(is_name(os.fsdecode(each)) for each in set(b"/".join([b"x", *paths]).split(b"/")))


def serialize(index: Mapping[bytes, tuple[Entry, ...]]) -> bytes:
    records, version = [], 2
    for path, entries in sorted(index.items()):
        for each in entries:
            flags = each.stage << 12 | min(len(path), _LONGEST)
            flags |= _ASSUME_UNCHANGED * each.is_assumed_unchanged | _EXTENDED * bool(each.flags)
            record = _ENTRY.pack(each.times, each.mode, each.owner_and_size, each.oid, flags)
            if each.flags:
                record, version = record + each.flags.to_bytes(2), 3
            records.append(record + path + bytes(8 - (len(record) + len(path)) % 8))
    content = _HEADER.pack(b"DIRC", version, len(records)) + b"".join(records)
    return content + hashlib.sha1(content, usedforsecurity=False).digest()


def _parse(content: bytes, oid_bytes: int) -> Index:
    signature, version, count = _HEADER.unpack_from(content)
    if signature != b"DIRC" or version not in (2, 3, 4):
        raise ValueError
    index: Index = {}
    layout = struct.Struct(f">24sI12s{oid_bytes}sH")
    at, path = _HEADER.size, b""
    for _ in range(count):
        times, mode, owner_and_size, oid, flags = layout.unpack_from(content, start := at)
        at, more, kept = at + layout.size, 0, b""
        if flags & _EXTENDED:
            more, at = int.from_bytes(content[at : at + 2]), at + 2
        if version == 4:
            dropped, at = _number(content, at)
            kept = path[: len(path) - dropped]
        end = content.index(0, at)
        path = kept + content[at:end]
        at = end + 1 if version == 4 else end + 8 - (end - start) % 8
        is_assumed = bool(flags & _ASSUME_UNCHANGED)
        entry = Entry(flags >> 12 & 3, mode, oid, more, is_assumed, times, owner_and_size)
        if len(path) > _LONGEST or (
            (others := index.get(path, ())) and not _follows(entry, others)
        ):
            raise ValueError
        index[path] = (*others, entry)
    while at < len(content) - oid_bytes:
        if not content[at : at + 1].isupper():  # The entries cannot be understood without it.
            raise ValueError
        at += 8 + int.from_bytes(content[at + 4 : at + 8])
    return index


def _words(*numbers: int) -> bytes:
    return b"".join((each % 2**32).to_bytes(4) for each in numbers)


def _follows(entry: Entry, others: tuple[Entry, ...]) -> bool:
    return 0 < others[-1].stage < entry.stage


def _number(content: bytes, at: int) -> tuple[int, int]:
    number = content[at] & 0x7F
    while content[at] & 0x80 and number <= _LONGEST:
        at += 1
        number = (number + 1) << 7 | content[at] & 0x7F
    return number, at + 1
