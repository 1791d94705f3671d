"""What is in the profile's folders, and why a backup cannot hold some of it.

A bot can leave anything there. None of it may fail a backup, or make one that cannot be restored.
"""

import os
import stat
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from harness.files import Found, opened_below, opened_folder, unless_gone, walk
from harness.portability.backup import contents
from harness.portability.backup.records import Obstacle
from harness.portability.container import layout

MOST_PATH_BYTES = 4000
MOST_HOLE_BYTES = 200 * 2**20  # In one file.
# Holes and further names of a file take no room here, but do in a restore. They may double it,
# or add this much.
MOST_GROWTH_BYTES = 2**30
MOST_LISTED_BYTES = layout.MAX_MANIFEST_BYTES * 9 // 10
MOST_REPACKS = 20
_ENTRY_BYTES = 120  # In the manifest, beside its path.
_UNIT_DEPTH = 3  # A scratch folder, a guest's own, or one at the top of a Memory.
_KINDS = {stat.S_IFDIR: "folder", stat.S_IFLNK: "link", stat.S_IFREG: "file"}
_NEEDS = {"folder": stat.S_IRUSR | stat.S_IXUSR, "link": 0, "file": stat.S_IRUSR}
_USER = os.geteuid()
# Git writes an object before it refers to it, and packs a ref before it removes the loose one.
_LAST = {".git": ("packed-refs", "objects")}

Excluded = Mapping[str, Obstacle]


class Item(NamedTuple):
    path: str  # From the profile's folder.
    found: Found
    why: Obstacle | None  # If it is left out, with all below it.


class Survey(NamedTuple):
    sizes: Counter[str]  # The bytes that a backup holds of each folder.
    excluded: Excluded  # All that it leaves out.
    excess: Excluded  # Those of them that would each fit, but not together with the rest.


def take(root: Path, folders: Sequence[str]) -> Survey:
    listed: Counter[str] = Counter()  # By unit, as is the next.
    sizes: Counter[str] = Counter()
    growth: dict[str, tuple[int, int, Obstacle]] = {}
    excluded: dict[str, Obstacle] = {}
    seen: set[tuple[int, int]] = set()
    for path, found, why in (each for folder in folders for each in items(root, [folder])):
        unit, status = _unit_of(path), found.status
        listed[unit] += _ENTRY_BYTES + len(quote(os.fsencode(path))) * (2 if why else 1)
        if why:
            excluded[path] = why
        elif found.is_link:
            listed[unit] += 3 * status.st_size
        elif found.is_file:
            sizes[unit] += (size := status.st_size)
            if (inode := (status.st_dev, status.st_ino)) in seen:
                growth[path] = (size, size, Obstacle.HARD_LINK)
            elif holes := _holes(found):
                growth[path] = (holes, size, Obstacle.HOLLOW)
            if status.st_nlink > 1:
                seen.add(inode)
    excess: dict[str, Obstacle] = {}
    grown = Counter({path: added for path, (added, _, _) in growth.items()})
    for path in _largest(grown, max(MOST_GROWTH_BYTES, sizes.total() - grown.total())):
        _, size, excess[path] = growth[path]
        sizes[_unit_of(path)] -= size
    crowded = dict.fromkeys(_largest(listed, MOST_LISTED_BYTES), Obstacle.CROWDED)
    below, by_folder = tuple(f"{unit}/" for unit in crowded), Counter[str]()
    for unit, size in sizes.items():
        by_folder[unit.partition("/")[0]] += 0 if f"{unit}/".startswith(below) else size
    excess |= crowded
    named = {path: why for path, why in (excluded | excess).items() if not path.startswith(below)}
    return Survey(by_folder, named, excess)


def items(
    root: Path,
    way: Sequence[str],
    excess: Excluded | None = None,
    enter: Callable[[str], bool] = lambda _: True,
) -> Iterator[Item]:
    """All below the folder at the end of `way`, but for what Git or the host has there in passing.

    By descriptors, so a bot that swaps a folder for a link cannot lead it to the keys.
    """
    top, known = "/".join(way), excess or {}

    def may_enter(found: Found) -> bool:
        path = f"{top}/{found.path}"
        return enter(path) and path not in known and not _why(path, found)

    with unless_gone(), ExitStack() as stack:
        # The Human may have put one of these on another disk, so only here is a link followed.
        folder = stack.enter_context(opened_folder((root / way[0]).resolve()))
        try:
            folder = stack.enter_context(opened_below(folder, [*way[1:]]))
        except PermissionError:  # The walk above it names it.
            return
        for found in walk(".", may_enter, parent=folder, last=_LAST):
            path = f"{top}/{found.path}"
            why = known.get(path) or _why(path, found)
            if not (why and contents.is_passing(path)):
                yield Item(path, found, why)


def with_repacked(root: Path, folder: str, excess: Excluded) -> Iterator[Item]:
    """The `items` of a folder, and then the objects that a repack has moved past that walk.

    The last packs of a repository that never comes to rest are left out, as changed.
    """
    walked: dict[str, set[str]] = {}  # By the folder of a repository's objects.
    for item in items(root, [folder], excess):
        repository, objects, _ = item.path.partition("/.git/objects")
        if objects and item.path == repository + objects and not item.why:
            walked[item.path] = set()
        walked.get(repository + objects, set()).add(item.path)
        yield item
    for objects, known in walked.items():
        way = objects.split("/")
        for _ in range(MOST_REPACKS):
            if all(each.path in known for each in packs(root, way)):
                break
            for item in items(root, way, excess):
                if item.path not in known:
                    known.add(item.path)
                    yield item
        else:
            late = (each for each in packs(root, way) if each.path not in known)
            yield from (each._replace(why=Obstacle.CHANGED) for each in late)


def packs(root: Path, objects: Sequence[str]) -> Iterator[Item]:
    """`git gc` takes no lock. What it moves past a walk is in one of these that the walk lacks."""
    found = items(root, [*objects, "pack"], enter=lambda _: False)
    return (each for each in found if each.path.endswith((".pack", ".idx")))


def _why(path: str, found: Found) -> Obstacle | None:
    """Git waits while a Memory's files are judged, so the usual file takes few steps."""
    status = found.status
    if not (kind := _KINDS.get(stat.S_IFMT(status.st_mode))):
        return Obstacle.SPECIAL
    if not contents.belongs(path, kind):
        return Obstacle.GIT if ".git" in path.casefold().split("/") else Obstacle.LINK
    if 4 * len(path) > MOST_PATH_BYTES and len(os.fsencode(path)) > MOST_PATH_BYTES:
        return Obstacle.TOO_LONG
    needs = _NEEDS[kind]
    is_open = status.st_mode & needs == needs and status.st_uid == _USER and not found.is_locked
    if not (is_open or kind == "link" or _can_open(found)):
        return Obstacle.UNREADABLE
    if status.st_size > MOST_HOLE_BYTES and _holes(found) > MOST_HOLE_BYTES:
        return Obstacle.HOLLOW
    return None


def _can_open(found: Found) -> bool:
    try:
        with unless_gone():
            if found.is_folder:
                with opened_folder(found.name, found.parent) as folder:
                    os.lstat(".", dir_fd=folder)
            else:
                found.open().close()
    except PermissionError:
        return False
    return True


def _holes(found: Found) -> int:
    """The bytes that it does not store, if they are most of it."""
    size, stored = found.status.st_size, 512 * found.status.st_blocks
    if size > 2 * stored + 2**16:
        with suppress(OSError), found.open() as file:
            # A disk that compresses also stores less, and some cannot say where a hole is.
            if size > 1000 * stored or os.lseek(file.fileno(), 0, os.SEEK_HOLE) < size:
                return size - stored
    return 0


def _unit_of(path: str) -> str:
    return "/".join(path.split("/", _UNIT_DEPTH)[:-1])


def _largest(amounts: Counter[str], most: int) -> Iterator[str]:
    """The fewest to leave out, so that the others come to `most`. No folder of the host's own."""
    over = amounts.total() - most
    for path, amount in amounts.most_common() if over > 0 else ():
        if over > 0 and "/" in path:
            over -= amount
            yield path
