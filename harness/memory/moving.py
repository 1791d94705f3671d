"""Taking a Memory from one State to another, wholly or not at all.

The move is written to a journal first, and whoever opens the Memory next finishes one that was cut
short. A file is replaced only while it still is what the move started from, so an edit made
meanwhile survives.
"""

from __future__ import annotations

import stat
from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING

from msgspec import Struct, json

from harness.errors import Refusal
from harness.files import write_private
from harness.memory import snapshots
from harness.memory.snapshots import FolderSnapshot
from harness.memory.state import Blob, Delta, RepositoryState
from harness.memory.worktree import SUBMODULE, ancestors, require_path

if TYPE_CHECKING:
    from harness.memory.repository import Repository


class _Journal(Struct, frozen=True):
    before: RepositoryState
    after: RepositoryState


def move(memory: Repository, now: FolderSnapshot, after: RepositoryState) -> None:
    """Refuses to write over anything that `now` does not hold."""
    deltas = memory.deltas(now.state.files, after.files)
    if paths := obstacles(memory, deltas) | overlapping(now.left_out, [d.path for d in deltas]):
        raise Refusal(
            "conflict",
            "This would overwrite files that Git does not keep, being ignored or too large. "
            f"Move them away first: {', '.join(snapshots.named(paths))}.",
        )
    if (lock := memory.control / "index.lock").exists():
        raise Refusal(
            "memory-busy", f"Another Git is at work here. Try again; if none is, delete {lock}."
        )
    write_private(memory.own / "journal", json.encode(_Journal(now.state, after)))
    _complete(memory, now.state, after, deltas)


def resume(memory: Repository) -> None:
    if not (path := memory.own / "journal").exists():
        return
    journal = json.decode(path.read_bytes(), type=_Journal)
    before, after = journal.before, journal.after
    if (memory.branch, memory.head) in ((before.branch, before.head), (after.branch, after.head)):
        _complete(memory, before, after, memory.deltas(before.files, after.files))
    else:  # The Human has gone on from there with their own Git.
        path.unlink()


def carried(
    memory: Repository, state: RepositoryState, target: str, disputed: Iterable[str] = ()
) -> str:
    """The tree `target` with the uncommitted changes on top.

    Those must be clear of what it changes, and of the `disputed` paths, which an abort reverts.
    """
    base = memory.tree_of(state.head)
    uncommitted = {each.path: each.new for each in memory.deltas(base, state.files)}
    incoming = {each.path: each.new for each in memory.deltas(base, target)}
    differing = [path for path, blob in uncommitted.items() if incoming.get(path, ...) != blob]
    if paths := overlapping(differing, [*incoming, *disputed]):
        raise Refusal(
            "uncommitted-changes",
            f"Commit first: this would change {', '.join(snapshots.named(paths))}.",
        )
    return memory.overlaid(target, uncommitted)


def overlapping(paths: Iterable[str], others: Collection[str]) -> set[str]:
    """Those that are one of `others`, lie inside one, or hold one."""
    files = set(others)
    taken = files.union(*map(ancestors, others))
    return {path for path in paths if path in taken or not files.isdisjoint(ancestors(path))}


def obstacles(memory: Repository, deltas: list[Delta]) -> set[str]:
    """What is on disk where new files have to go, apart from what the move itself removes."""
    found: set[str] = set()
    added = [each.path for each in deltas if not each.old and _is_file(each.new)]
    for path in added:
        require_path(path)
        found.update(memory.worktree.under(path))
    for folder in set().union(*map(ancestors, added)):
        if (status := memory.worktree.status(folder)) and not stat.S_ISDIR(status.st_mode):
            found.add(folder)
    return found - {each.path for each in deltas if each.old}


def _complete(
    memory: Repository, before: RepositoryState, after: RepositoryState, deltas: list[Delta]
) -> None:
    try:
        with memory.writing(len(deltas)):
            _change_files(memory, before, deltas)
        _change_git(memory, after)
    except Exception:
        _change_files(memory, after, [Delta(path, new, old) for path, old, new in deltas])
        _change_git(memory, before)
        raise
    finally:
        (memory.own / "journal").unlink()


def _change_files(memory: Repository, start: RepositoryState, deltas: list[Delta]) -> None:
    """Tracked files go first, to make room. Untracked ones go once the new `.gitignore` is in
    force, since a file that it names is not Git's to delete."""
    written = {each.path for each in deltas if _is_file(each.new)}
    gone = {path: old for path, old, _ in deltas if _is_file(old) and path not in written}
    in_the_way = overlapping(gone, written)
    untracked = {path for path in gone.keys() - in_the_way if not memory.entry(start.staged, path)}
    for path, old in gone.items():
        rules = path.rpartition("/")[2] == ".gitignore"
        if (rules or path not in untracked) and _holds(memory, path, old):
            memory.worktree.remove(path)
    for path, old, new in deltas:
        if new and path in written and _holds(memory, path, old if _is_file(old) else None):
            memory.worktree.write(path, new.mode, memory.content(new))
    for path in untracked:
        if not memory.git.path_is_ignored(path) and _holds(memory, path, gone[path]):
            memory.worktree.remove(path)


def _holds(memory: Repository, path: str, blob: Blob | None) -> bool:
    status = memory.worktree.status(path)
    if status is None or stat.S_ISDIR(status.st_mode):
        return blob is None
    found = memory.worktree.read(path, status.st_size)
    return bool(blob and found and memory.id_of(found[1]) == blob.id)


def _is_file(blob: Blob | None) -> bool:
    return blob is not None and blob.mode != SUBMODULE


def _change_git(memory: Repository, state: RepositoryState) -> None:
    memory.write_index(state.staged, state.conflicts)
    if state.merging:
        write_private(memory.control / "MERGE_HEAD", f"{state.merging}\n".encode())
    else:
        for name in ("MERGE_HEAD", "MERGE_MODE", "MERGE_MSG"):
            (memory.control / name).unlink(missing_ok=True)
    ref = f"refs/heads/{state.branch}" if state.branch else "HEAD"
    if state.head:
        memory.point(ref, state.head)
    if state.branch and state.branch != memory.branch:
        memory.git.create_reference_symbolic("HEAD", ref, True)
