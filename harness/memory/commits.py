"""Making commits: of everything that has changed, or of files that the Human saves."""

from __future__ import annotations

import os
import re
import stat
from collections.abc import Mapping
from typing import TYPE_CHECKING

from harness.errors import Refusal, require_text
from harness.memory import checkpoints, moving, snapshots
from harness.memory.records import MAX_TEXT_BYTES, NOTES, PERSONA, Committed, Occasion
from harness.memory.snapshots import FolderSnapshot
from harness.memory.state import RepositoryState
from harness.memory.worktree import FILE, PROGRAM, ancestors, require_path

if TYPE_CHECKING:
    from harness.memory.repository import Repository

MAX_MESSAGE_CHARACTERS = 10_000

_MARKER = re.compile(rb"^(<{7}|>{7}) ", re.MULTILINE)


def has_markers(content: bytes) -> bool:
    return _MARKER.search(content) is not None


def commit(memory: Repository, author: str, message: str) -> Committed:
    """Commit the files as they are. This also finishes a merge."""
    require_text(MAX_MESSAGE_CHARACTERS, message, "The commit message")
    now = state, left_out = snapshots.take(memory)
    branch = state.require_branch()
    _require_resolved(memory, state)
    changed = len(memory.deltas(memory.tree_of(state.head), state.files))
    head = state.head
    if changed or state.merging or state.conflicts or not head:
        head = memory.write_commit(author, message, state.files, state.head, state.merging)
        moving.move(memory, now, RepositoryState(branch, head, state.files, state.files))
    return Committed(head, changed, snapshots.named(left_out))


def save(
    memory: Repository,
    author: str,
    message: str,
    path: str,
    text: str,
    head: str,
    version: str | None,
) -> Committed:
    """Write and commit one file, if the Human has seen what it replaces."""
    require_text(MAX_MESSAGE_CHARACTERS, message, "The commit message")
    content = _checked(path, text)
    now = snapshots.take(memory)
    if now.state.head != head:
        raise Refusal(
            "conflict",
            "The Memory has a newer commit. Read the file again, then save.",
            head=now.state.head,
        )
    current = memory.entry(now.state.files, path)
    committed = memory.entry(memory.tree_of(head), path)
    if current and current.id != (version or (committed and committed.id)):
        raise Refusal(
            "conflict",
            f"{path} has a change that you have not seen. Read it again, then save with its "
            "version.",
        )
    return _replace(memory, now, author, message, {path: content})


def add(memory: Repository, author: str, message: str, texts: Mapping[str, str]) -> Committed:
    """Write and commit those of these files that are not there, all or none."""
    require_text(MAX_MESSAGE_CHARACTERS, message, "The commit message")
    contents = {path: _checked(path, text) for path, text in texts.items()}
    now = snapshots.take(memory)
    new = {path: each for path, each in contents.items() if not memory.entry(now.state.files, path)}
    return _replace(memory, now, author, message, new)


def save_persona(memory: Repository, author: str, persona: str) -> Committed:
    now = snapshots.take(memory)
    return _replace(memory, now, author, "Change the persona", {PERSONA: persona.encode()})


def save_notes(memory: Repository, author: str, notes: str) -> Committed:
    now = snapshots.take(memory)
    return _replace(memory, now, author, "Change the notes", {NOTES: notes.encode()})


def _checked(path: str, text: str) -> bytes:
    require_path(path)
    if len(content := text.encode()) > MAX_TEXT_BYTES:
        raise Refusal(
            "too-large",
            f"A save takes up to {MAX_TEXT_BYTES:,} bytes. Copy the file into the folder instead.",
        )
    return content


def _replace(
    memory: Repository, now: FolderSnapshot, author: str, message: str, new: Mapping[str, bytes]
) -> Committed:
    state = now.state
    branch, base = state.require_branch(), memory.tree_of(state.head)
    state.require_no_merge()
    current = {path: memory.entry(state.files, path) for path in new}
    for folder in set().union(*map(ancestors, new)):
        entry = memory.entry(state.files, folder)
        if folder in new or (entry and not stat.S_ISDIR(entry.mode)):
            raise Refusal("conflict", f"{folder} is not a folder. Choose another path.")
    overlay = {}
    with memory.writing(len(new)):
        for path, entry in current.items():
            if entry and stat.S_ISDIR(entry.mode):
                raise Refusal("conflict", f"{path} is a folder. Choose another path.")
            mode = PROGRAM if entry and entry.mode == PROGRAM else FILE
            overlay[path] = memory.write_blob(mode, new[path])
    if any(entry != memory.entry(base, path) for path, entry in current.items()):
        checkpoints.take(memory, state, Occasion.SAVE)
    tree = memory.overlaid(base, overlay)
    head = state.head if tree == base else memory.write_commit(author, message, tree, state.head)
    staged, files = memory.overlaid(state.staged, overlay), memory.overlaid(state.files, overlay)
    moving.move(memory, now, RepositoryState(branch, head, staged, files))
    return Committed(head, len(memory.deltas(base, tree)), [])


def _require_resolved(memory: Repository, state: RepositoryState) -> None:
    paths = [os.fsdecode(conflict.name) for conflict in state.conflicts]
    entries = {path: memory.entry(state.files, path) for path in paths}
    if marked := [
        path
        for path, entry in entries.items()
        if entry and stat.S_ISREG(entry.mode) and has_markers(memory.content(entry))
    ]:
        raise Refusal(
            "unresolved-conflicts",
            f"Edit the conflict markers out of {', '.join(snapshots.named(marked))}, then commit.",
        )
