"""From a Reach to the mounts of one command's sandbox."""

import os
import sys
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from harness.access.records import Reach
from harness.errors import Refusal
from harness.home import Home
from harness.sandbox import git_guard, system, toolchains
from harness.sandbox.places import above, inside
from harness.sandbox.records import Confinement, GitFilesBefore, Mount, Show
from harness.workspace import bounds

_SPARE_HOME = "/run/home"
_BOUND = (Show.READ, Show.WRITE)
_EMPTY = (Show.PRIVATE, Show.HIDDEN)
_ALWAYS = (Show.PROCESSES, Show.DEVICES)


class Extras(NamedTuple):
    """For a program that is no Session's command."""

    home: str  # A folder that lasts, in place of one in memory.
    files: tuple[Mount, ...]  # Shown unless another mount already shows them.
    unsafe: tuple[str, ...]  # Folders that others can write, where no toolchain is looked for.


def plan(
    reach: Reach,
    owner: str | None,
    environment: dict[str, str],
    network: bool,
    extras: Extras | None = None,
) -> tuple[Confinement, GitFilesBefore]:
    """Looks through every writable folder, so it belongs in a worker. It makes Git's copies."""
    home = Path(environment.get("HOME", "/"))
    roots = _roots(reach)
    store = None if extras else Home(Path(reach.profile)).git_copies
    guards, watch = git_guard.guard(reach, owner, home, store)
    granted = [root.path for root in roots]
    writable = [root.path for root in roots if root.show is Show.WRITE]
    unsafe = (*writable, reach.profile, *(extras.unsafe if extras else ()))
    base = _base(tuple(environment.items()), unsafe)
    mounts = [each for each in base if not inside(granted, each.path) or each.show in _ALWAYS]
    bound = [each.path for each in (*mounts, *roots) if each.show in _BOUND]
    if extras:
        own, environment = Mount(Show.WRITE, extras.home), toolchains.for_another_home(environment)
    else:
        own = Mount(Show.PRIVATE, _private_home(home, bound))
        environment = {k: v for k, v in environment.items() if k not in toolchains.DOWNLOADS}
    mounts += [own, *roots, *guards]
    for file in extras.files if extras else ():
        if _shown_at(mounts, file.path) in _EMPTY:
            mounts.append(file)
    if inside(bound, reach.profile):
        mounts.append(Mount(Show.HIDDEN, reach.profile))
    mounts += _sockets(mounts)
    private = {"HOME": own.path, "TMPDIR": "/tmp"}
    return Confinement(
        list(_in_order(reach, mounts)), reach.folder, environment | private, network
    ), watch


def bare() -> list[Mount]:
    """Enough to run a program of the system."""
    return sorted(system.mounts(), key=_depth)


def _private_home(home: Path, bound: Sequence[str]) -> str:
    """The usual one if it can be, where toolchains expect each other."""
    real = os.path.realpath(home)
    return (
        _SPARE_HOME if home == Path("/") or not home.is_absolute() or inside(bound, real) else real
    )


def _roots(reach: Reach) -> list[Mount]:
    """A folder that is gone is left out, as is one that has become a link."""
    roots = []
    for root in reach.roots:
        if Path(root.path).is_dir() and os.path.realpath(root.path) == root.path:
            writable = root.writable and not any(map(bounds.is_git, root.path.split("/")))
            roots.append(Mount(Show.WRITE if writable else Show.READ, root.path))
        elif root.path == reach.folder:
            raise Refusal("not-found", f"Your folder, {root.path}, has been moved or removed.")
    return roots


@lru_cache(maxsize=64)
def _base(environment: tuple[tuple[str, str], ...], unsafe: tuple[str, ...]) -> list[Mount]:
    """The system and the toolchains, without those that another of them already shows."""
    mounts = list(system.mounts())
    pythons = (sys.prefix, sys.base_prefix)
    found = toolchains.mounts(dict(environment), pythons, unsafe)
    for mount in sorted(found, key=_depth):
        if not inside(unsafe, mount.path) and _shown_at(mounts, mount.path) in _EMPTY:
            mounts.append(mount)
    return mounts


def _sockets(mounts: Sequence[Mount]) -> list[Mount]:
    """A read-only mount does not stop a connection, so each socket in view is covered."""
    covered = []
    for path in map(os.path.realpath, system.listening_sockets()):
        if _shown_at(mounts, path) in _BOUND and _is_socket(path):
            covered.append(Mount(Show.BLANK, path))
    return covered


def _shown_at(mounts: Sequence[Mount], path: str) -> Show:
    holding = [each for each in reversed(mounts) if bounds.holds(each.path, path)]
    return max(holding, key=_depth).show if holding else Show.HIDDEN


def _is_socket(path: str) -> bool:
    return os.path.exists(path) and Path(path).is_socket()  # noqa: PTH110 (it never raises)


def _in_order(reach: Reach, mounts: list[Mount]) -> Iterator[Mount]:
    """Outermost first. The folders between a writable root and a mount inside it are anchored.

    Otherwise a command could rename one, and put its own files at a protected path. A folder that
    is mounted on cannot be renamed, even when the root is bound again on top, as here; and that
    keeps the root one file system for `rename` and `link`.
    """
    holding = {folder for each in mounts for folder in above(each.path)}
    for mount in sorted(mounts, key=_depth):
        yield mount
        if mount.show is Show.WRITE:
            anchors = [path for path in holding - {mount.path} if _decides(reach, mount, path)]
            if anchors:
                yield from (Mount(Show.PRIVATE, path) for path in sorted(anchors, reverse=True))
                yield mount


def _decides(reach: Reach, root: Mount, path: str) -> bool:
    deciding = bounds.root_of(reach, path)
    return deciding is not None and deciding.path == root.path


def _depth(mount: Mount) -> int:
    return mount.path.rstrip("/").count("/")
