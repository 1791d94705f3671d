"""The Backup Barrier: the database and every Memory as of one instant.

    copy the Memories ─► lock them all ─► begin the database's snapshot
                      ─► copy what has changed in each, and unlock it ─► copy the new Git objects

No write to the database ever waits. A Git operation waits for a look at the files' times, and the
Memories that were used last are looked at first. Objects never change, so they need no lock.
"""

import fcntl
import os
import resource
import stat
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from math import inf
from pathlib import Path
from typing import BinaryIO, NamedTuple

from harness.errors import Refusal
from harness.files import Found, unless_gone
from harness.home import Home
from harness.portability.backup import survey
from harness.portability.backup.records import Obstacle
from harness.portability.container.layout import CHUNK_BYTES
from harness.portability.container.writing import Packer

_GATHER_SECONDS = 0.03  # How long some are kept locked while another is busy.
_PATIENCE_SECONDS = 660  # A fetch may take ten minutes.
_POLL_SECONDS = 0.001
_PASSES = 3  # A shell takes no lock, so files are looked at again until they are at rest,
_AGAIN_SECONDS = 0.02  # but behind the barrier only during this time.
_CLOCK_TICK_NS = 20_000_000  # Within one, a second change need not show in a file's times.
_SPARE_DESCRIPTORS = 256


class _Kept(NamedTuple):
    stamp: tuple[int, int, int]
    settled: bool
    mode: int
    modified: float
    start: int = 0
    size: int = 0
    target: str = ""
    why: Obstacle | None = None  # If it is left out.


class Mirror:
    """A copy of the Memories, in one file. Hard links would share what a shell writes in place."""

    def __init__(self, home: Home, spool: BinaryIO, excess: survey.Excluded) -> None:
        self._root = home.real_root
        self._spool = spool
        self._excess = excess
        self._tops: dict[str, dict[str, _Kept]] = {}  # What is right in `memory`.
        self._files: dict[str, dict[str, _Kept]] = {}  # By Memory, then by path.
        self._objects: dict[str, dict[str, _Kept]] = {}

    def cut(self, begin_snapshot: Callable[[], object]) -> None:
        for _ in range(2):  # The first time is long, and the second catches up with it.
            for name in self._names():
                self._copy_files(name)
        with _opened(self._root / "memory", self._names()) as locks:
            _lock_all(locks)
            begin_snapshot()
            soon = time.monotonic() + _AGAIN_SECONDS
            for name in sorted(locks, key=lambda name: -os.fstat(locks[name]).st_mtime):
                self._copy_files(name, soon)
                fcntl.flock(locks[name], fcntl.LOCK_UN)
        self._follow(self._tops, "", self._walk_tops)
        names = self._names()
        for name in names:
            if name not in locks:
                self._copy_files(name)
            self._copy_objects(name)
        self._files = {name: self._files[name] for name in names}

    def is_outdated(self) -> bool:
        """Whether a Memory was deleted since, perhaps while it was being copied."""
        return not self._files.keys() <= set(self._names())

    def pack(self, packer: Packer) -> dict[str, Obstacle]:
        """Returns what is left out."""
        omitted = {}
        for files in (*self._tops.values(), *self._files.values(), *self._objects.values()):
            for path, kept in files.items():
                if kept.why:
                    omitted[path] = kept.why
                elif stat.S_ISDIR(kept.mode):
                    packer.add_folder(path)
                elif stat.S_ISLNK(kept.mode):
                    packer.add_link(path, kept.target)
                else:
                    self._spool.seek(kept.start)
                    program = bool(kept.mode & stat.S_IXUSR)
                    packer.add_part(path, self._spool, kept.size, kept.modified, program=program)
        return omitted

    def _walk_tops(self) -> Iterator[survey.Item]:
        return survey.items(self._root, ["memory"], self._excess, lambda _: False)

    def _names(self) -> list[str]:
        return [found.name for _, found, why in self._walk_tops() if found.is_folder and not why]

    def _copy_files(self, name: str, deadline: float = inf) -> None:
        """All but the objects of its own repository."""
        enter = f"memory/{name}/.git/objects".__ne__
        walk = partial(survey.items, self._root, ["memory", name], self._excess, enter)
        self._follow(self._files, name, walk, deadline)

    def _copy_objects(self, name: str) -> None:
        way = ["memory", name, ".git", "objects"]
        if not (folder := self._files[name].get("/".join(way))) or folder.why:
            return
        walk = partial(survey.items, self._root, way, self._excess)
        for _ in range(survey.MOST_REPACKS):
            self._follow(self._objects, name, walk, deadline=-inf)  # One pass.
            if all(each.path in self._objects[name] for each in survey.packs(self._root, way)):
                return
        raise Refusal("conflict", f"The Memory of {name} keeps being repacked. Try again later.")

    def _follow(
        self,
        known: dict[str, dict[str, _Kept]],
        name: str,
        walk: Callable[[], Iterator[survey.Item]],
        deadline: float = inf,
    ) -> None:
        for _ in range(_PASSES):
            before, now, changed = known.get(name, {}), {}, False
            for path, found, why in walk():
                status = found.status
                stamp = (status.st_ino, status.st_size, status.st_ctime_ns)
                kept = before.get(path)
                same = kept is not None and kept.stamp == stamp
                changed = changed or not same
                if kept and same and kept.settled:
                    now[path] = kept
                else:
                    with unless_gone():
                        now[path] = self._keep(found, why, stamp)
            known[name] = now
            if time.monotonic() > deadline or (not changed and before.keys() == now.keys()):
                return

    def _keep(self, found: Found, why: Obstacle | None, stamp: tuple[int, int, int]) -> _Kept:
        status = found.status
        settled = status.st_ctime_ns < time.time_ns() - _CLOCK_TICK_NS
        kept = _Kept(stamp, settled, status.st_mode, status.st_mtime, why=why)
        if why or found.is_folder:
            return kept
        if found.is_link:
            return kept._replace(target=os.readlink(found.name, dir_fd=found.parent))
        start = self._spool.tell()
        try:
            with found.open() as file:
                left = min(os.fstat(file.fileno()).st_size, status.st_size + survey.MOST_HOLE_BYTES)
                while left and (chunk := file.read(min(left, CHUNK_BYTES))):
                    left -= self._spool.write(chunk)
        except PermissionError:
            return kept._replace(why=Obstacle.UNREADABLE)
        return kept._replace(start=start, size=self._spool.tell() - start)


@contextmanager
def _opened(folder: Path, names: list[str]) -> Iterator[dict[str, int]]:
    """The folders that `harness.memory.operations` locks."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < (needed := len(names) + _SPARE_DESCRIPTORS):
        resource.setrlimit(resource.RLIMIT_NOFILE, (needed if hard < 0 else hard, hard))
    with ExitStack() as stack:
        locks = {}
        for name in names:
            with suppress(PermissionError), unless_gone():
                locks[name] = os.open(folder / name / ".git" / "botharness", os.O_DIRECTORY)
                stack.callback(os.close, locks[name])
        yield locks


def _lock_all(locks: dict[str, int]) -> None:
    """It waits for a long operation with nothing locked, so that one bot holds up no other."""
    order, end = [*locks], time.monotonic() + _PATIENCE_SECONDS
    while order:
        if not _lock(locks[order[0]], end):
            raise Refusal("conflict", f"The Memory of {order[0]} stays busy. Try again later.")
        soon = time.monotonic() + _GATHER_SECONDS
        if (busy := next((name for name in order if not _lock(locks[name], soon)), None)) is None:
            return
        for descriptor in locks.values():
            fcntl.flock(descriptor, fcntl.LOCK_UN)
        order.sort(key=busy.__ne__)


def _lock(descriptor: int, deadline: float) -> bool:
    while True:
        with suppress(BlockingIOError):
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return True
        if time.monotonic() > deadline:
            return False
        time.sleep(_POLL_SECONDS)
