"""Finds Git's folders, and sockets, in all that a command can write.

This runs before and after every command. So the process remembers each folder's listing, and lists
it again only when its ctime has moved, which no command can prevent.
"""

import os
import stat
import time
from collections.abc import Callable, Iterator, Set
from typing import NamedTuple

from harness.access.records import Reach
from harness.sandbox.records import Identity
from harness.workspace import bounds
from harness.workspace.paths import identity

# A change within one tick of the file system's clock would leave the ctime as it was.
_SETTLED_NANOSECONDS = 2_000_000_000
_MAX_REMEMBERED = 500_000
_OPEN = stat.S_IRUSR | stat.S_IXUSR


class FolderScan(NamedTuple):
    identity: Identity
    changed_at: int
    folders: tuple[str, ...] = ()
    sockets: tuple[str, ...] = ()
    pointers: tuple[str, ...] = ()  # A `.git` that is a file or a link.
    is_repository: bool = False  # Git would read hooks and config from this very folder.
    is_locked: bool = False  # It cannot be listed, so it may hold anything.


_remembered: dict[str, FolderScan] = {}


def never_entered(reach: Reach) -> frozenset[str]:
    return frozenset({*bounds.closed(reach), "/dev", "/sys"})


def walk(
    reach: Reach, enter: Callable[[str, FolderScan], bool], ways: Set[str] | None = None
) -> Iterator[tuple[str, FolderScan]]:
    """The writable folders that hold something of note. `enter` says whether to go into those.

    With `ways`, it looks at no others.
    """
    borders = {*never_entered(reach), *(root.path for root in reach.roots)}
    waiting = [root.path for root in reach.roots if root.writable]
    while waiting:
        path = waiting.pop()
        if (listing := look(path)) is None:
            continue
        if listing.is_repository or listing.is_locked or listing.pointers or listing.sockets:
            yield path, listing
            if not enter(path, listing):
                continue
        if listing.folders:
            below = listing.folders if ways is None else filter(ways.__contains__, listing.folders)
            waiting += [each for each in below if each not in borders]


def look(path: str) -> FolderScan | None:
    try:
        status = os.lstat(path)
        listing = _remembered.get(path)
        if listing and listing[:2] == ((status.st_dev, status.st_ino), status.st_ctime_ns):
            return listing
        if not stat.S_ISDIR(status.st_mode):
            return None
        is_settled = time.time_ns() - status.st_ctime_ns > _SETTLED_NANOSECONDS
        listing = _list(path, status)
    except OSError:
        return None
    if is_settled and len(_remembered) < _MAX_REMEMBERED:
        _remembered[path] = listing
    return listing


def _list(path: str, status: os.stat_result) -> FolderScan:
    if status.st_mode & _OPEN != _OPEN or not os.access(path, os.R_OK | os.X_OK):
        return FolderScan(identity(status), status.st_ctime_ns, is_locked=True)
    names, folders, sockets, pointers = set(), [], [], []
    with os.scandir(path) as entries:
        for entry in entries:  # One at a time, or the patrol's timer would wait for them all.
            names.add(name := entry.name.lower())
            if entry.is_dir(follow_symlinks=False):
                folders.append(entry.path)
            elif name == ".git":
                pointers.append(entry.path)
            elif not entry.is_file(follow_symlinks=False) and _is_socket(entry):
                sockets.append(entry.path)
    is_repository = path.lower().endswith("/.git") or bounds.is_laid_out_as_repository(names)
    found = tuple(folders), tuple(sockets), tuple(pointers)
    return FolderScan(identity(status), status.st_ctime_ns, *found, is_repository)


def _is_socket(entry: os.DirEntry[str]) -> bool:
    try:
        return not entry.is_symlink() and stat.S_ISSOCK(entry.stat().st_mode)
    except OSError:
        return False
