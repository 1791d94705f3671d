"""Queries. Without a revision they show the folder as it is; `checkpoint:N` is a revision too."""

from __future__ import annotations

import itertools
import os
import re
import stat
from collections.abc import Iterator
from typing import TYPE_CHECKING

from harness import cursors
from harness.errors import Refusal
from harness.memory import checkpoints, remotes, snapshots
from harness.memory.records import (
    MAX_TEXT_BYTES,
    EntryKind,
    FileContent,
    MemoryCommit,
    MemoryDiff,
    MemoryFile,
    MemoryHistory,
    MemoryStatus,
    MemoryTree,
    TreeEntry,
)
from harness.memory.state import Blob, Delta
from harness.memory.worktree import LINK, SUBMODULE, ancestors, require_path
from harness.quoting import clip, clip_bytes
from harness.workspace import bounds
from harness.workspace.paths import printable

if TYPE_CHECKING:
    from pygit2 import Commit

    from harness.memory.repository import Repository

_LISTED = 500
_KINDS = {stat.S_IFREG: EntryKind.FILE, stat.S_IFDIR: EntryKind.FOLDER, LINK: EntryKind.LINK}


def status(memory: Repository) -> MemoryStatus:
    state, left_out = snapshots.take(memory)
    deltas = memory.deltas(memory.tree_of(state.head), state.files)
    theirs = memory.tip(remotes.tracking(state.branch or ""))
    ahead, behind = memory.git.ahead_behind(state.head, theirs) if state.head and theirs else (0, 0)
    return MemoryStatus(
        folder=str(memory.folder),
        branch=state.branch,
        head=state.head,
        changes=[snapshots.described(each) for each in deltas[:_LISTED]],
        change_count=len(deltas),
        left_out=snapshots.named(left_out),
        merging=state.merging is not None,
        conflicts=snapshots.named(os.fsdecode(each.name) for each in state.conflicts),
        remote=remotes.shown(memory),
        ahead=ahead,
        behind=behind,
        remote_unconfirmed=remotes.is_unconfirmed(memory),
    )


def tree(
    memory: Repository, path: str, revision: str | None, limit: int, cursor: str | None
) -> MemoryTree:
    if path := path.removesuffix("/"):
        require_path(path)
    after = cursors.decode(cursor, "memory tree", str) if cursor else ""
    entries = _committed(memory, path, revision) if revision else _on_disk(memory, path)
    later = sorted((each for each in entries if each.name > after), key=lambda each: each.name)
    return MemoryTree(*cursors.cut(later[: limit + 1], limit, "memory tree", lambda e: e.name))


def file(memory: Repository, path: str, revision: str | None) -> MemoryFile:
    require_path(path)
    found: tuple[int, bytes] | None
    if revision:
        blob = memory.entry(tree_at(memory, revision), path)
        if not blob or stat.S_ISDIR(blob.mode) or blob.mode == SUBMODULE:
            raise _missing("file", path)
        size = _size(memory, blob)
        found = (blob.mode, memory.content(blob)) if size <= MAX_TEXT_BYTES else None
    else:
        on_disk = memory.worktree.status(path)
        if not on_disk or stat.S_IFMT(on_disk.st_mode) not in (stat.S_IFREG, LINK):
            raise _missing("file", path)
        size, found = on_disk.st_size, memory.worktree.read(path, MAX_TEXT_BYTES)
    if found is None:
        return MemoryFile(path, FileContent.TOO_LARGE, size, None, None, memory.head)
    mode, content = found
    text = snapshots.as_text(content)
    kind = FileContent.BINARY if text is None else FileContent.TEXT
    kind = FileContent.LINK if mode == LINK else kind
    return MemoryFile(path, kind, size, text, memory.id_of(content), memory.head)


def history(
    memory: Repository,
    revision: str | None,
    path: str | None,
    all_branches: bool,
    limit: int,
    cursor: str | None,
) -> MemoryHistory:
    tips = [memory.resolve(revision)] if revision else list(filter(None, [memory.head]))
    if all_branches:
        tips += memory.refs("refs/heads/").values()
    commits: Iterator[Commit] = memory.walk(tips)
    if cursor:
        last = cursors.decode(cursor, "memory history", str)
        commits = itertools.dropwhile(lambda commit: str(commit.id) != last, commits)
        next(commits, None)
    if path:
        require_path(path := path.removesuffix("/"))
        commits = (commit for commit in commits if _touches(memory, commit, path))
    page = [_described(commit) for commit in itertools.islice(commits, limit + 1)]
    return MemoryHistory(*cursors.cut(page, limit, "memory history", lambda each: each.commit))


def diff(memory: Repository, revision: str | None, path: str | None, room: int) -> MemoryDiff:
    """What a commit changed, what is uncommitted, or what has changed since a checkpoint."""
    if revision and _checkpoint(revision) is None:
        commit = memory.commit(memory.resolve(revision))
        old, new = memory.tree_of(next(map(str, commit.parent_ids), None)), str(commit.tree_id)
    else:
        old = tree_at(memory, revision) if revision else memory.tree_of(memory.head)
        new = snapshots.take(memory).state.files
    wanted = [
        (index, delta)
        for index, delta in enumerate(memory.deltas(old, new))
        if not path or path.removesuffix("/") in (delta.path, *ancestors(delta.path))
    ]
    patches, patch = memory.diff(old, new), bytearray()
    for index, delta in wanted:
        if len(patch) > room:
            break
        if _is_huge(memory, delta):
            patch += os.fsencode(f"{delta.path} is too large to compare.\n")
        elif each := patches[index]:
            patch += each.data
    changes = [snapshots.described(delta) for _, delta in wanted[:_LISTED]]
    text = clip_bytes(patch.decode(errors="replace"), room)
    return MemoryDiff(changes, len(wanted), text, truncated=len(patch) > room)


def _checkpoint(revision: str) -> int | None:
    found = re.fullmatch(r"checkpoint:([0-9]{1,15})", revision)
    return int(found[1]) if found else None


def tree_at(memory: Repository, revision: str) -> str:
    if (number := _checkpoint(revision)) is not None:
        return checkpoints.state_of(memory, number).files
    return memory.tree_of(memory.resolve(revision))


def _on_disk(memory: Repository, path: str) -> list[TreeEntry]:
    if path and not ((found := memory.worktree.status(path)) and stat.S_ISDIR(found.st_mode)):
        raise _missing("folder", path)
    listing = memory.worktree.listing(path).items()
    return [_entry(name, s.st_mode, s.st_size) for name, s in listing if not bounds.is_git(name)]


def _committed(memory: Repository, path: str, revision: str) -> list[TreeEntry]:
    folder = tree_at(memory, revision)
    if path:
        if not ((found := memory.entry(folder, path)) and stat.S_ISDIR(found.mode)):
            raise _missing("folder", path)
        folder = found.id
    blobs = {each.name or "": Blob(each.filemode, str(each.id)) for each in memory.tree(folder)}
    return [_entry(name, blob.mode, _size(memory, blob)) for name, blob in blobs.items()]


def _entry(name: str, mode: int, size: int) -> TreeEntry:
    kind = _KINDS.get(stat.S_IFMT(mode), EntryKind.OTHER)
    return TreeEntry(printable(name), kind, size if kind is EntryKind.FILE else None)


def _size(memory: Repository, blob: Blob) -> int:
    return 0 if blob.mode == SUBMODULE else memory.git.odb.read_header(blob.id)[1]


def _is_huge(memory: Repository, delta: Delta) -> bool:
    return any(_size(memory, blob) > MAX_TEXT_BYTES for blob in (delta.old, delta.new) if blob)


def _touches(memory: Repository, commit: Commit, path: str) -> bool:
    before = [memory.entry(str(parent.tree_id), path) for parent in commit.parents]
    return memory.entry(str(commit.tree_id), path) not in (before or [None])


def _described(commit: Commit) -> MemoryCommit:
    author = clip(commit.author.raw_name.decode(errors="replace"), 200)
    message = clip(commit.raw_message.decode(errors="replace").strip(), 2000)
    parents = [str(each) for each in commit.parent_ids]
    return MemoryCommit(str(commit.id), parents, author, commit.commit_time, message)


def _missing(what: str, path: str) -> Refusal:
    return Refusal("not-found", f"The Memory has no {what} {clip(path, 200)!r}.")
