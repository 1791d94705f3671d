"""The worker's way in: one operation on one Memory, after whatever a killed one left behind."""

from __future__ import annotations

import fcntl
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar, TypeVarTuple

from harness import disk
from harness.errors import Refusal
from harness.files import walk
from harness.memory import moving
from harness.quoting import clip
from harness.workspace.paths import FOLDER, printable

if TYPE_CHECKING:
    from harness.memory.repository import Repository

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

_ABANDONED_SECONDS = 3600  # No Git of the Human's holds a lock this long.
_DEEPEST = 100  # libgit2 looks no further.


def perform(
    folder: Path, operation: Callable[[Repository, *Arguments], T], *arguments: *Arguments
) -> T:
    from harness.memory.repository import Repository

    with explaining(folder):
        memory = Repository(folder)
        with _alone(memory):
            moving.resume(memory)
            return operation(memory, *arguments)


@contextmanager
def explaining(folder: Path) -> Iterator[None]:
    from pygit2 import GitError

    try:
        yield
    except (GitError, OSError, KeyError, ValueError) as error:
        # libgit2 loses the cause of a failed write, and has removed what it wrote.
        nearest = next(each for each in (folder, *folder.parents) if each.exists())
        if isinstance(disk.explained(error), Refusal) or not disk.Space(nearest).spare:
            raise Refusal(
                "disk-full",
                "The host's disk is full, so Git could not write to the Memory. Its files and its "
                "history are kept. Free some space and try again.",
            ) from None
        if "nesting too deep" in str(error):
            deep = next((each.path for each in walk(folder) if each.depth >= _DEEPEST), "")
            raise Refusal(
                "too-large",
                f"Git cannot read folders that are nested {_DEEPEST} deep, as in "
                f"{clip(printable(deep), 100)!r}. Delete them, or move them out of the Memory. "
                "Its history is kept.",
            ) from None
        raise Refusal(
            "memory-broken",
            "Git cannot use this Memory's history. Its files are kept, and a new history can "
            "start from them. The Human does that with `botharness memory new-history`.",
            on_host=f"Git failed in {folder}: {clip(printable(str(error)), 300)}",
        ) from None


@contextmanager
def _alone(memory: Repository) -> Iterator[None]:
    """The `flock` ends with its process, and the marker outlives one that was killed."""
    marker = memory.own / "working"
    descriptor = os.open(memory.own, FOLDER)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        killed = marker.exists()
        leftovers = [*memory.control.glob("*.lock"), *memory.own.glob("*.lock")]
        if killed:
            leftovers += memory.control.glob("refs/**/*.lock")
            # A power cut can leave an object empty, and Git would never write it again.
            leftovers += (
                each for each in memory.control.glob("objects/??/*") if not each.stat().st_size
            )
        for left in leftovers:
            with suppress(FileNotFoundError):
                if killed or left.lstat().st_mtime < time.time() - _ABANDONED_SECONDS:
                    left.unlink()
        marker.touch()
        try:
            yield
        finally:
            marker.unlink()
    finally:
        os.close(descriptor)
