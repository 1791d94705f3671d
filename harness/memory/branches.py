"""Branching and merging. Uncommitted changes are carried along, or else nothing happens."""

from __future__ import annotations

import os
import stat
from typing import TYPE_CHECKING

from harness.errors import Refusal
from harness.memory import checkpoints, moving, snapshots
from harness.memory.records import MemoryBranch, MemoryBranches, Merged, MergeOutcome, Occasion
from harness.memory.state import Blob, Conflict, RepositoryState
from harness.quoting import clip
from harness.workspace.paths import printable

if TYPE_CHECKING:
    from harness.memory.repository import Repository


def listing(memory: Repository) -> MemoryBranches:
    current = memory.branch
    return MemoryBranches(
        [
            MemoryBranch(printable(name), tip, name == current and not remote, remote)
            for remote, prefix in ((False, "refs/heads/"), (True, "refs/remotes/"))
            for name, tip in sorted(memory.refs(prefix).items())
        ]
    )


def switch(memory: Repository, name: str, create: bool) -> None:
    """A branch that only the remote has is taken from there."""
    tip = memory.tip(f"refs/heads/{name}")
    if create:
        _require_new(memory, name)
        tip = memory.head
    elif not (tip := tip or memory.tip(f"refs/remotes/origin/{name}")):
        raise Refusal("not-found", f"There is no branch {clip(name, 80)!r}. List or create it.")
    now = snapshots.take(memory)
    now.state.require_no_merge()
    tree = memory.tree_of(tip)
    after = RepositoryState(name, tip, tree, moving.carried(memory, now.state, tree))
    if now.state.head:
        checkpoints.take(memory, now.state, Occasion.SWITCH)
    moving.move(memory, now, after)


def merge(
    memory: Repository, author: str, revision: str, occasion: Occasion = Occasion.MERGE
) -> Merged:
    theirs = memory.resolve(revision)
    now = snapshots.take(memory)
    state = now.state
    branch = state.require_branch()
    state.require_no_merge()
    if state.head and memory.contains(state.head, theirs):
        return Merged(MergeOutcome.UP_TO_DATE, [])
    conflicts: tuple[Conflict, ...] = ()
    if not state.head or memory.contains(theirs, state.head):
        outcome, head, staged = MergeOutcome.FAST_FORWARD, theirs, memory.tree_of(theirs)
    else:
        staged, conflicts = memory.merged(state.head, theirs)
        outcome, head = MergeOutcome.CONFLICTS, state.head
        if not conflicts:
            message = f"Merge {revision.removeprefix('refs/remotes/')} into {branch}"
            head = memory.write_commit(author, message, staged, state.head, theirs)
            outcome = MergeOutcome.MERGED
    shown = {path: blob for each in conflicts for path, blob in _shown(memory, staged, each)}
    staged = memory.overlaid(staged, _companions(shown, conflicts))
    files = moving.carried(memory, state, memory.overlaid(staged, shown), _paths(conflicts))
    checkpoints.take(memory, state, occasion)
    merging = theirs if conflicts else None
    moving.move(memory, now, RepositoryState(branch, head, staged, files, merging, conflicts))
    return Merged(outcome, snapshots.named(_paths(conflicts)))


def abort(memory: Repository) -> None:
    """What the merge touched goes back to HEAD. Other uncommitted changes stay."""
    now = snapshots.take(memory)
    state = now.state
    if not (state.merging or state.conflicts):
        raise Refusal("conflict", "There is no merge to abort.")
    base = memory.tree_of(state.head)
    touched = {*_paths(state.conflicts), *(d.path for d in memory.deltas(base, state.staged))}
    kept = {d.path: d.new for d in memory.deltas(base, state.files) if d.path not in touched}
    checkpoints.take(memory, state, Occasion.ABORT)
    moving.move(
        memory, now, RepositoryState(state.branch, state.head, base, memory.overlaid(base, kept))
    )


def _require_new(memory: Repository, name: str) -> None:
    if name == "HEAD" or name.startswith("-") or not memory.is_ref_name(f"refs/heads/{name}"):
        raise Refusal("invalid-params", "Name the branch with letters, digits and dashes.")
    if moving.overlapping([name], memory.refs("refs/heads/")):
        raise Refusal("conflict", f"The name {name!r} is taken by a branch. Choose another.")


def _paths(conflicts: tuple[Conflict, ...]) -> list[str]:
    return [os.fsdecode(conflict.name) for conflict in conflicts]


def _companions(shown: dict[str, Blob], conflicts: tuple[Conflict, ...]) -> dict[str, Blob]:
    """These are staged, so that an abort knows them for the merge's own."""
    return {path: shown[path] for path in shown.keys() - _paths(conflicts)}


def _shown(memory: Repository, staged: str, conflict: Conflict) -> list[tuple[str, Blob]]:
    """Text gets markers. Where none can go, the sides lie next to each other."""
    path, ours, theirs = os.fsdecode(conflict.name), conflict.ours, conflict.theirs
    if (
        ours
        and theirs
        and all(_is_text(memory, side) for side in (conflict.ancestor, ours, theirs))
    ):
        marked = memory.with_markers(conflict.ancestor, ours, theirs)
        return [(path, memory.write_blob(ours.mode, marked))]
    sides = [
        (f"{path}~{name}", blob) for name, blob in (("ours", ours), ("theirs", theirs)) if blob
    ]
    if not sides or memory.entry(staged, path):  # The other side has a folder there.
        return sides
    return [(path, sides[0][1]), *sides[1:]]


def _is_text(memory: Repository, blob: Blob | None) -> bool:
    return blob is None or (
        stat.S_ISREG(blob.mode) and snapshots.as_text(memory.content(blob)) is not None
    )
