"""Durable, private files."""

import errno
import fcntl
import os
import secrets
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_MOST_OPEN_FOLDERS = 50


def write_private(path: Path, content: bytes) -> None:
    """Replace `path` with a file that only its owner reads. A crash leaves the old or the new."""
    descriptor, staged = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(descriptor)
        swap_in(Path(staged), path)
    finally:
        Path(staged).unlink(missing_ok=True)


def swap_in(staged: Path, path: Path) -> None:
    """Rename a synced file over `path`, and sync the rename."""
    staged.replace(path)
    sync_folder(path.parent)


def sync_file(descriptor: int) -> None:
    """On macOS, `fsync` alone leaves the data in the drive's cache."""
    if full_sync := getattr(fcntl, "F_FULLFSYNC", None):
        fcntl.fcntl(descriptor, full_sync)
    else:
        os.fsync(descriptor)


def sync_data(descriptor: int) -> None:
    """As `sync_file`, but its times may be lost, which on Linux saves a write."""
    if sys.platform == "linux":
        os.fdatasync(descriptor)
    else:
        sync_file(descriptor)


def sync_folder(path: Path) -> None:
    folder = os.open(path, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)


def remove_tree(path: Path) -> None:
    """However deep it is. A link is removed, and what it points at is not."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    path.chmod(0o700)
    with opened_folder(path) as top:
        while _empty(top, top, 0):
            pass
    path.rmdir()


def _empty(top: int, folder: int, depth: int) -> bool:
    """A folder that lies too deep is moved to the top instead. Returns whether any was."""
    moved = False
    for entry in list(os.scandir(folder)):
        if not entry.is_dir(follow_symlinks=False):
            os.unlink(entry.name, dir_fd=folder)
            continue
        os.chmod(entry.name, 0o700, dir_fd=folder)  # Some tools leave one that forbids deleting.
        if depth == _MOST_OPEN_FOLDERS:
            os.rename(entry.name, secrets.token_hex(8), src_dir_fd=folder, dst_dir_fd=top)
            moved = True
        else:
            with opened_folder(entry.name, folder) as inner:
                moved |= _empty(top, inner, depth + 1)
            os.rmdir(entry.name, dir_fd=folder)
    return moved


@contextmanager
def opened_folder(name: Path | str, parent: int | None = None) -> Iterator[int]:
    """Its descriptor. A link is not followed."""
    descriptor = os.open(name, os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=parent)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
