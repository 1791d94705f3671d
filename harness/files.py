"""Durable, private files."""

import errno
import fcntl
import os
import shutil
import sys
import tempfile
from pathlib import Path

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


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
    """A link is removed, and what it points at is not."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    path.chmod(0o700)
    for parent, folders, _ in os.walk(path):  # Some tools leave folders that forbid deleting.
        for folder in (Path(parent, name) for name in folders):
            if not folder.is_symlink():
                folder.chmod(0o700)
    shutil.rmtree(path)
