"""Which files belong in a backup. One rule picks them, and picks again on the way back in."""

import errno
import os
import stat
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from fnmatch import fnmatchcase
from math import inf
from pathlib import Path
from typing import BinaryIO

from harness.access import quota
from harness.audiences.registry import PREFIX
from harness.files import opened_folder
from harness.portability.container.writing import Packer

DATABASE = "botharness.db"
LEDGER = "purge-ledger.json"

# Every name in a profile's folder is in one of these. A backup leaves any other out, and says so.
FOLDERS = ("memory", "skills", "attachments", "audiences")  # Copied, and replaced as a whole.
SESSION_FOLDERS = ("output", "scratch")  # The same, unless Sessions are deselected.
_OTHERS = (
    f"{DATABASE}*", LEDGER,  # Each has code of its own. The rest is never in a backup:
    "keys", "browser", "mcp", "gateway.token", "gateway.json",  # Secret.
    "gateway.signed-out", "host.log*", "host.out", "writer.lock", "transferred-*",  # This host's.
    "before-upgrade-*.db*",  # A purge or a replacement removes it.
    "sandbox",  # Empty.
    ".*",  # On its way to one of the others.
)  # fmt: skip
KNOWN = (*FOLDERS, *SESSION_FOLDERS, *_OTHERS)

# Data only. Hooks, `config`, `commondir` and alternates can make Git run or read something else,
# and `config` and `FETCH_HEAD` can hold a token.
_GIT_DATA = {
    "HEAD", "ORIG_HEAD", "MERGE_HEAD", "MERGE_MODE", "MERGE_MSG", "index", "packed-refs",
    "shallow", "refs", "objects", "logs", "info", "botharness",
}  # fmt: skip
_LINKS_FROM = {"memory": 2, "skills": 2, "scratch": 3, "audiences": 3}  # This deep.
# What a guest or a member leaves must not fail a backup, or make one that cannot be restored.
_MOST_VISITORS_PATH_BYTES = 400
_GONE = (errno.ENOENT, errno.ELOOP, errno.ENOTDIR)


def without_rule(names: Iterable[str]) -> list[str]:
    return sorted(name for name in names if not any(fnmatchcase(name, rule) for rule in KNOWN))


def belongs(path: str, kind: str) -> bool:
    top, *rest = parts = path.split("/")
    if top not in (*FOLDERS, *SESSION_FOLDERS):
        return False
    if top == "memory" and rest and rest[0].startswith("."):  # One that is still being created.
        return False
    folded = path.casefold().split("/")
    if ".git" in folded:
        return _is_git_data(parts[folded.index(".git") + 1 :], kind)
    if kind == "link":  # Never where the host itself would follow it.
        return len(rest) >= _LINKS_FROM.get(top, inf) + (top == "scratch" and _is_visitors(path))
    return bool(rest) or kind == "folder"


def _is_visitors(path: str) -> bool:
    top, *rest = path.split("/", 3)
    return top in ("audiences", "scratch") and len(rest) > 1 and rest[1].startswith(f"{PREFIX}_")


def _is_unfit(path: str, parent: int, name: str, status: os.stat_result) -> bool:
    """Whether a guest's or a member's file is too deep, cannot be read, or is mostly a hole."""
    if not _is_visitors(path):
        return False
    needs = os.R_OK | os.X_OK * stat.S_ISDIR(status.st_mode)
    return (
        len(os.fsencode(path)) > _MOST_VISITORS_PATH_BYTES
        or status.st_size > max(quota.MAX_BYTES, 2 * 512 * status.st_blocks)
        or not (stat.S_ISLNK(status.st_mode) or os.access(name, needs, dir_fd=parent))
    )


def _is_git_data(inside: Sequence[str], kind: str) -> bool:
    if not inside:
        return kind == "folder"
    if kind == "link" or inside[0] not in _GIT_DATA or inside[-1].endswith(".lock"):
        return False
    if inside[0] == "info":
        return list(inside[1:]) in ([], ["exclude"])
    return [part.casefold() for part in inside[:2]] != ["objects", "info"]


def size(root: Path, folders: Sequence[str]) -> int:
    return sum(status.st_size for folder in folders for *_, status in _walk(root, [folder]))


def pack(
    packer: Packer, root: Path, folder: str, wanted: Callable[[str], bool], unfit: list[str]
) -> set[str]:
    """Returns the paths of the files. One that goes away meanwhile is left out, as are `unfit`."""
    packed = set()
    for path, parent, name, status in _walk(root, [folder], unfit=unfit):
        if not wanted(path):
            continue
        with unless_gone():
            if stat.S_ISDIR(status.st_mode):
                packer.add_folder(path)
            elif stat.S_ISLNK(status.st_mode):
                packer.add_link(path, os.readlink(name, dir_fd=parent))
            else:
                with opened(parent, name) as file:
                    packer.add_file(path, file)
                packed.add(path)
    return packed


def opened(parent: int, name: str) -> BinaryIO:
    flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
    return os.fdopen(os.open(name, flags, dir_fd=parent), "rb")


@contextmanager
def unless_gone() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in _GONE:
            raise


Found = tuple[str, int, str, os.stat_result]  # Its path, its open folder, its name, its status.
_KINDS = {stat.S_IFDIR: "folder", stat.S_IFLNK: "link", stat.S_IFREG: "file"}
# Git writes an object before it refers to it, and packs a ref before it removes the loose one.
_LATE = {"packed-refs": 1, "objects": 2}


def memories(root: Path) -> list[str]:
    return [name for _, _, name, _ in _walk(root, ["memory"], lambda _: False)]


def walk_memory(root: Path, name: str) -> Iterator[Found]:
    """All but the objects of its own repository."""
    objects = f"memory/{name}/.git/objects"
    return _walk(root, ["memory"], objects.__ne__, only=name)


def walk_objects(root: Path, name: str) -> Iterator[Found]:
    return _walk(root, ["memory", name, ".git", "objects"])


def _walk(
    root: Path,
    way: Sequence[str],
    enter: Callable[[str], bool] = lambda _: True,
    only: str | None = None,
    unfit: list[str] | None = None,
) -> Iterator[Found]:
    """By descriptors, so a bot that swaps a folder for a link cannot lead it to the keys."""

    def within(parent: int, path: str, names: Iterable[str]) -> Iterator[Found]:
        for name in sorted(names, key=lambda name: (_LATE.get(name, 0), name)):
            try:
                status = os.lstat(name, dir_fd=parent)
            except FileNotFoundError:
                continue
            kind, inner = _KINDS.get(stat.S_IFMT(status.st_mode)), f"{path}/{name}"
            if not (kind and belongs(inner, kind)):
                continue
            if _is_unfit(inner, parent, name, status):
                if unfit is not None:
                    unfit.append(inner)
            else:
                yield inner, parent, name, status
                if kind == "folder" and enter(inner):
                    with unless_gone(), opened_folder(name, parent) as folder:
                        yield from within(folder, inner, os.listdir(folder))  # noqa: PTH208

    with unless_gone(), ExitStack() as stack:
        # The Human may have put one of these on another disk, so only here is a link followed.
        folder = stack.enter_context(opened_folder(str((root / way[0]).resolve())))
        for name in way[1:]:
            folder = stack.enter_context(opened_folder(name, folder))
        yield from within(folder, "/".join(way), [only] if only else os.listdir(folder))  # noqa: PTH208
