"""Taking a skill's folder to a Machine, so that its scripts run there."""

import hashlib
import os
import stat
import tempfile
from pathlib import Path
from typing import NamedTuple

import msgspec

from harness.errors import Refusal
from harness.files import remove_tree, walk

MOST_BYTES = 10_000_000
MOST_FILES = 2000


class PackedFile(NamedTuple):
    path: str
    content: bytes
    is_program: bool


class Package(NamedTuple):
    name: str  # It changes with the content, so a copy is never changed under a running script.
    files: list[PackedFile]


def pack(folder: str) -> Package:
    """Without links, and without hidden files, such as the `.env` of its scripts."""
    files: list[PackedFile] = []
    room = MOST_BYTES
    for each in walk(os.path.realpath(folder), lambda found: found.name[0] != "."):
        if each.is_file and each.name[0] != "." and each.path.isprintable():
            flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
            with os.fdopen(os.open(each.name, flags, dir_fd=each.parent), "rb") as file:
                content = file.read(room + 1)
            if (room := room - len(content)) < 0 or len(files) == MOST_FILES:
                raise Refusal(
                    "too-large", f"It has more than {MOST_FILES:,} files or {MOST_BYTES:,} bytes."
                )
            files.append(PackedFile(each.path, content, bool(each.status.st_mode & stat.S_IXUSR)))
    return Package(hashlib.sha256(msgspec.msgpack.encode(files)).hexdigest()[:12], files)


def unpack(files: list[PackedFile], folder: Path) -> None:
    """On the Machine. The folder appears whole, unless it is there already."""
    if folder.exists():
        return
    folder.parent.mkdir(parents=True, exist_ok=True)
    staged = Path(tempfile.mkdtemp(dir=folder.parent))
    try:
        for each in files:
            (path := staged / each.path).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(each.content)
            path.chmod(0o755 if each.is_program else 0o644)
        staged.rename(folder)
    except OSError:
        remove_tree(staged)
        if not folder.exists():  # Or a Subagent was quicker.
            raise
