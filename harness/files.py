"""Durable, private files, and the one way to walk or remove a folder that a bot can write.

Such a folder may be of any depth, hold paths longer than the system takes, and change meanwhile.
So each folder is opened from the one above it, no link is followed, and nothing recurses far.
Walking and removing take as long as the folder is large: call them in a thread or a worker.
"""

import errno
import fcntl
import os
import secrets
import stat
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import BinaryIO, NamedTuple, cast

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
GONE = (errno.ENOENT, errno.ELOOP, errno.ENOTDIR)  # Removed, or swapped for another kind of thing.
_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
_MOST_OPEN_FOLDERS = 32
_MOST_REFILLS = 20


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


class Found(NamedTuple):
    """Something below the top of a walk."""

    path: str  # From the top. It is for showing and comparing, and may be too long to open.
    depth: int  # 1 for what is right in the top.
    parent: int  # Its folder, which is open until the walk goes on.
    name: str
    status: os.stat_result
    is_locked: bool = False  # A folder that was to be entered, and cannot be read.

    @property
    def is_folder(self) -> bool:
        return stat.S_ISDIR(self.status.st_mode)

    @property
    def is_file(self) -> bool:
        return stat.S_ISREG(self.status.st_mode)

    @property
    def is_link(self) -> bool:
        return stat.S_ISLNK(self.status.st_mode)

    def open(self) -> BinaryIO:
        """For reading. What is no longer a regular file counts as gone, and never blocks."""
        flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
        try:
            descriptor = os.open(self.name, flags, dir_fd=self.parent)
        except OSError as error:
            if error.errno not in (errno.ENXIO, errno.EOPNOTSUPP):  # A socket.
                raise
        else:
            if stat.S_ISREG(os.fstat(descriptor).st_mode):
                return os.fdopen(descriptor, "rb")
            os.close(descriptor)
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), self.name)


class FileNames(NamedTuple):
    """Neighbours in one folder, which were regular files when it was listed."""

    prefix: str  # The folder's path from the top and a slash, or nothing for the top.
    depth: int
    parent: int
    names: list[str]


# Given a folder's descriptor and name, its content in order. A list stands for `FileNames`.
_Lister = Callable[[int, str], Sequence[str | list[str]]]


@dataclass
class _Level:
    """A folder that a walk is in."""

    descriptor: int | None  # A deep one is closed while the walk is below it.
    status: os.stat_result
    name: str
    names: Iterator[str | list[str]]


def walk(
    top: Path | str,
    enter: Callable[[Found], bool] = lambda _: True,
    *,
    parent: int | None = None,
    last: Mapping[str, Sequence[str]] | None = None,
) -> Iterator[Found]:
    """All that is below `top`, each folder before its content, in order of name.

    `enter` is asked of each folder before that is given. What goes away meanwhile is passed over.
    If `top` is missing, unreadable or no folder, there is nothing below it.
    `last` has, by a folder's name, what is looked for after the rest of it, even if made meanwhile.
    """
    return cast(Iterator[Found], _walk(top, enter, parent, partial(_each_name, last or {})))


def walk_in_bulk(
    top: Path | str, enter: Callable[[Found], bool], *, parent: int | None = None
) -> Iterator[Found | FileNames]:
    """As `walk`, but it only names regular files, which takes no system call for each."""
    return _walk(top, enter, parent, _files_together)


def _each_name(last: Mapping[str, Sequence[str]], descriptor: int, folder: str) -> list[str]:
    names = sorted(os.listdir(descriptor))
    if late := last.get(folder):
        return [*(each for each in names if each not in late), *late]
    return names


def _files_together(descriptor: int, folder: str) -> list[str | list[str]]:
    with os.scandir(descriptor) as entries:
        is_file = {each.name: each.is_file(follow_symlinks=False) for each in entries}
    content: list[str | list[str]] = []
    for are_files, names in groupby(sorted(is_file), is_file.get):
        run = list(names)
        content += [run] if are_files else run
    return content


def _walk(
    top: Path | str, enter: Callable[[Found], bool], parent: int | None, lister: _Lister
) -> Iterator[Found | FileNames]:
    levels: list[_Level] = []
    prefix = ""
    try:
        with suppress(PermissionError), unless_gone():
            levels.append(_listed(str(top), parent, lister))
        while levels:
            level = levels[-1]
            if level.descriptor is None or (name := next(level.names, None)) is None:
                prefix = prefix[: -len(level.name) - 1]
                _leave(levels)
                continue
            if isinstance(name, list):
                yield FileNames(prefix, len(levels), level.descriptor, name)
                continue
            try:
                status = os.lstat(name, dir_fd=level.descriptor)
            except (FileNotFoundError, PermissionError):
                continue
            found = Found(prefix + name, len(levels), level.descriptor, name, status)
            if found.is_folder and enter(found):
                try:
                    with unless_gone():
                        levels.append(_listed(name, level.descriptor, lister, status))
                        prefix += f"{name}/"
                except PermissionError:
                    found = found._replace(is_locked=True)
            yield found
            if len(levels) > found.depth > _MOST_OPEN_FOLDERS:
                level.descriptor = None
                os.close(found.parent)
    finally:
        for level in levels:
            if level.descriptor is not None:
                os.close(level.descriptor)


def _listed(
    name: str, parent: int | None, lister: _Lister, expected: os.stat_result | None = None
) -> _Level:
    descriptor = os.open(name, _FOLDER, dir_fd=parent)
    try:
        status = os.lstat(".", dir_fd=descriptor)  # Fails if only its names can be read.
        if expected and not os.path.samestat(status, expected):  # Not the one that was allowed.
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), name)
        names = lister(descriptor, name)
    except BaseException:
        os.close(descriptor)
        raise
    return _Level(descriptor, status, name, iter(names))


def _leave(levels: list[_Level]) -> None:
    """Go up, and open that folder again if it was closed. If it is gone, it stays closed."""
    left = levels.pop().descriptor
    try:
        if levels and (level := levels[-1]).descriptor is None:
            level.descriptor = _reached(left, [".."], level.status)
            if level.descriptor is None:  # What the walk was in has been moved.
                way = [each.name for each in levels[_MOST_OPEN_FOLDERS:]]
                start = levels[_MOST_OPEN_FOLDERS - 1].descriptor
                level.descriptor = _reached(start, way, level.status)
    finally:
        if left is not None:
            os.close(left)


def _reached(start: int | None, way: list[str], expected: os.stat_result) -> int | None:
    if start is None:
        return None
    with suppress(PermissionError), unless_gone(), opened_below(start, way) as folder:
        if os.path.samestat(os.fstat(folder), expected):
            return os.dup(folder)
    return None


def disk_bytes(path: Path) -> int:
    """What a file, or a folder and all in it, takes on the disk. A hole takes nothing."""
    with unless_gone():
        status = path.lstat()
        below = walk(path) if stat.S_ISDIR(status.st_mode) else ()
        return 512 * (status.st_blocks + sum(each.status.st_blocks for each in below))
    return 0


def remove_tree(path: Path) -> None:
    """Whatever it is, and whatever it holds. A link is removed, and what it points at is not.

    It raises only if the system forbids it, or if something goes on filling the folder.
    """
    for refills_left in reversed(range(_MOST_REFILLS)):
        try:
            if not stat.S_ISDIR(path.lstat().st_mode):
                path.unlink()
                return
            with unless_gone(), _unlocked(str(path), None) as top:
                while _empty(top, top, 0):
                    pass
            path.rmdir()
            return
        except OSError as error:
            if error.errno in GONE and not os.path.lexists(path):
                return
            if not refills_left:
                raise


def _empty(top: int, folder: int, depth: int) -> bool:
    """A folder that lies too deep is moved to the top instead. Returns whether any was."""
    moved = False
    for entry in list(os.scandir(folder)):
        with unless_gone():
            if not entry.is_dir(follow_symlinks=False):
                os.unlink(entry.name, dir_fd=folder)
                continue
            with _unlocked(entry.name, folder) as inner:
                if depth == _MOST_OPEN_FOLDERS:
                    os.rename(entry.name, secrets.token_hex(8), src_dir_fd=folder, dst_dir_fd=top)
                    moved = True
                    continue
                moved |= _empty(top, inner, depth + 1)
            os.rmdir(entry.name, dir_fd=folder)
    return moved


@contextmanager
def _unlocked(name: str, parent: int | None) -> Iterator[int]:
    """Some tools leave a folder that forbids reading or deleting."""
    unlock_folder(name, parent)
    with opened_folder(name, parent) as folder:
        yield folder


def unlock_folder(name: Path | str, parent: int | None = None) -> None:
    """Give its owner every right, and never to what a link leads to."""
    if (mode := os.lstat(name, dir_fd=parent).st_mode) & stat.S_IRWXU == stat.S_IRWXU:
        return
    mode = stat.S_IMODE(mode) | stat.S_IRWXU
    if sys.platform == "linux":
        handle = os.open(name, _FOLDER | os.O_PATH, dir_fd=parent)
        try:
            Path(f"/proc/self/fd/{handle}").chmod(mode)
        finally:
            os.close(handle)
    else:
        os.chmod(name, mode, dir_fd=parent, follow_symlinks=False)


@contextmanager
def opened_folder(name: Path | str, parent: int | None = None) -> Iterator[int]:
    """Its descriptor. A link is not followed."""
    descriptor = os.open(name, _FOLDER, dir_fd=parent)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


@contextmanager
def opened_below(start: int, way: list[str], *, create: bool = False) -> Iterator[int]:
    """The folder at the end of a way of any length, on which no link is followed."""
    folder = os.dup(start)
    try:
        for name in way:
            if create:
                with suppress(FileExistsError):
                    os.mkdir(name, dir_fd=folder)
            folder, above = os.open(name, _FOLDER, dir_fd=folder), folder
            os.close(above)
        yield folder
    finally:
        os.close(folder)


@contextmanager
def unless_gone() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in GONE:
            raise
