"""Finding what has changed since the last scan, and which of that the bot did not do itself.

The kernel stamps each change of a file with a time that no program can set. A change is the bot's
own if that time falls within one of its tools' calls.
"""

from __future__ import annotations

import hashlib
import os
import sys
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TYPE_CHECKING

from harness.memory import checkpoints, notices, snapshots
from harness.memory.records import Baseline, Occasion, OutsideEdits, ScanResult, Work
from harness.memory.state import Delta
from harness.memory.worktree import ancestors

if TYPE_CHECKING:
    from harness.memory.repository import Repository

_TICK_SECONDS = 0.02  # A file's time may lag the clock by this much.
_NICENESS = 10


def scan(memory: Repository, last: Baseline | None, work: Sequence[Work]) -> ScanResult | None:
    """None if nothing has changed. Otherwise this has taken a checkpoint."""
    began, dirty = time.time(), memory.dirty()
    fingerprint = _fingerprint(memory, dirty, began)
    if last and fingerprint and fingerprint == last.fingerprint:
        return None
    state = snapshots.take(memory, dirty).state
    checkpoints.take(memory, state, Occasion.CHANGE)
    baseline = Baseline(state.files, state.branch, fingerprint, began)
    if last is None or last.tree not in memory.git:
        return ScanResult(baseline, OutsideEdits())
    deltas = memory.deltas(last.tree, state.files)
    changes = [snapshots.described(d) for d in deltas if _is_outside(memory, d, last, work)]
    switched = state.branch != last.branch and not _during(
        work, (memory.control / "HEAD").stat().st_ctime
    )
    return ScanResult(baseline, notices.bounded(changes, 0, state.branch if switched else None))


def scan_gently(
    memory: Repository, last: Baseline | None, work: Sequence[Work]
) -> ScanResult | None:
    """A lowered priority cannot be raised again, so it is given to a thread that then ends."""
    with ThreadPoolExecutor(1, initializer=_give_way) as thread:
        return thread.submit(scan, memory, last, work).result()


def _give_way() -> None:
    with suppress(OSError):
        if sys.platform == "linux":
            os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), _NICENESS)
        elif hasattr(os, "PRIO_DARWIN_THREAD") and hasattr(os, "PRIO_DARWIN_BG"):
            os.setpriority(os.PRIO_DARWIN_THREAD, 0, os.PRIO_DARWIN_BG)


def _fingerprint(memory: Repository, dirty: Sequence[str], now: float) -> str:
    """Empty if a file is so fresh that it could change again under the same time."""
    digest = hashlib.sha256(repr((memory.branch, memory.head)).encode())
    for path in (".git/index", ".git/MERGE_HEAD", *dirty):
        digest.update(os.fsencode(path) + b"\0")
        with suppress(OSError):
            status = os.lstat(f"{memory.folder}/{path}")
            if abs(now - status.st_ctime) < _TICK_SECONDS:
                return ""
            digest.update(b"%d %d\0" % (status.st_ctime_ns, status.st_size))
    return digest.hexdigest()


def _is_outside(memory: Repository, delta: Delta, last: Baseline, work: Sequence[Work]) -> bool:
    folders = ancestors(delta.path)
    if not delta.new:
        if memory.worktree.status(delta.path) and memory.git.path_is_ignored(delta.path):
            return False
        # Only its folder tells when a file went, and later changes there move that time on.
        above = next(filter(None, map(memory.worktree.status, reversed(folders))), None)
        latest = (above or memory.folder.stat()).st_ctime
        return not any(each.removes and each.began - _TICK_SECONDS <= latest for each in work)
    status = memory.worktree.status(delta.path)
    if status and not delta.old and status.st_ctime < last.seen_at:
        # An old file in a new place came with its folder, or else is no longer ignored.
        if moved := next((each for each in folders if not memory.entry(last.tree, each)), None):
            status = memory.worktree.status(moved)
        if status and status.st_ctime < last.seen_at - _TICK_SECONDS:
            return False
    return status is not None and not _during(work, status.st_ctime)


def _during(work: Sequence[Work], moment: float) -> bool:
    return any(each.began - _TICK_SECONDS <= moment <= each.ended for each in work)
