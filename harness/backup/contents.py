"""Which files belong in a backup. One rule picks them, and picks again on the way back in."""

import errno
import os
import stat
from collections.abc import Iterator, Sequence
from pathlib import Path

from harness.container.writing import Packer

DATABASE = "botharness.db"
LEDGER = "purge-ledger.json"
FOLDERS = ("memory", "skills", "attachments")
SESSION_FOLDERS = ("output", "scratch")

# Data only. Hooks, `config`, `commondir` and alternates can make Git run or read something else,
# and `config` and `FETCH_HEAD` can hold a token.
_GIT_DATA = {
    *("HEAD", "ORIG_HEAD", "MERGE_HEAD", "MERGE_MODE", "MERGE_MSG", "index", "packed-refs"),
    *("shallow", "refs", "objects", "logs", "info", "botharness"),
}
_GONE = (errno.ENOENT, errno.ELOOP, errno.ENOTDIR)


def belongs(path: str, kind: str) -> bool:
    top, *rest = parts = path.split("/")
    if top not in (*FOLDERS, *SESSION_FOLDERS):
        return False
    if top == "memory" and rest and rest[0].startswith("."):  # One that is still being founded.
        return False
    folded = [part.casefold() for part in parts]
    if ".git" in folded:
        return _is_git_data(parts[folded.index(".git") + 1 :], kind)
    if kind == "link":  # Never where the host itself would follow it.
        return top in ("memory", "skills", "scratch") and len(rest) >= 2 + (top == "scratch")
    return bool(rest) or kind == "folder"


def _is_git_data(inside: Sequence[str], kind: str) -> bool:
    if not inside:
        return kind == "folder"
    if kind == "link" or inside[0] not in _GIT_DATA or inside[-1].endswith(".lock"):
        return False
    if inside[0] == "info":
        return list(inside[1:]) in ([], ["exclude"])
    return [part.casefold() for part in inside[:2]] != ["objects", "info"]


def size(root: Path, folders: Sequence[str]) -> int:
    return sum(status.st_size for *_, status in _walk(root, folders))


def pack(packer: Packer, root: Path, folders: Sequence[str]) -> set[str]:
    """Returns the paths of the files. One that goes away meanwhile is left out."""
    packed = set()
    for path, parent, name, status in _walk(root, folders):
        try:
            if stat.S_ISDIR(status.st_mode):
                packer.add_folder(path)
            elif stat.S_ISLNK(status.st_mode):
                packer.add_link(path, os.readlink(name, dir_fd=parent))
            else:
                flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
                with os.fdopen(os.open(name, flags, dir_fd=parent), "rb") as file:
                    packer.add_file(path, file)
                packed.add(path)
        except OSError as error:
            if error.errno not in _GONE:
                raise
    return packed


_Found = tuple[str, int, str, os.stat_result]  # Its path, its open folder, its name, its status.
_KINDS = {stat.S_IFDIR: "folder", stat.S_IFLNK: "link", stat.S_IFREG: "file"}


def _walk(root: Path, folders: Sequence[str]) -> Iterator[_Found]:
    descriptor = os.open(root, os.O_RDONLY)
    try:
        for name in folders:
            # The Human may have put one of these on another disk, so only here is a link followed.
            yield from _within(descriptor, name, name, os.O_DIRECTORY)
    finally:
        os.close(descriptor)


def _within(parent: int, folder: str, path: str, flags: int) -> Iterator[_Found]:
    """By descriptors, so a bot that swaps a folder for a link cannot lead it to the keys."""
    try:
        descriptor = os.open(folder, flags, dir_fd=parent)
    except OSError as error:
        if error.errno in _GONE:
            return
        raise
    try:
        # Git writes objects before it refers to them. With these last, every copied ref resolves.
        names = os.listdir(descriptor)  # noqa: PTH208
        for name in sorted(names, key=lambda name: (name == "objects", name)):
            try:
                status = os.lstat(name, dir_fd=descriptor)
            except FileNotFoundError:
                continue
            kind, inner = _KINDS.get(stat.S_IFMT(status.st_mode)), f"{path}/{name}"
            if kind and belongs(inner, kind):
                yield inner, descriptor, name, status
                if kind == "folder":
                    yield from _within(descriptor, name, inner, os.O_DIRECTORY | os.O_NOFOLLOW)
    finally:
        os.close(descriptor)
