"""Reading the State that a Memory is in. It adds objects, and changes no file, index or ref."""

from __future__ import annotations

import stat
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from harness.disk import Space
from harness.errors import Refusal
from harness.memory.records import MAX_TEXT_BYTES, ChangeKind, FileChange
from harness.memory.state import Blob, Delta, RepositoryState
from harness.quoting import clip
from harness.workspace.paths import printable

if TYPE_CHECKING:
    from harness.memory.repository import Repository

MAX_FILE_BYTES = 50_000_000
MAX_CHANGED_FILES = 50_000
_MAX_CHANGED_BYTES = 1_000_000_000
_NAMED = 20


class FolderSnapshot(NamedTuple):
    state: RepositoryState
    left_out: list[str]  # On disk these differ from `state.files`, and no object holds them.


def take(memory: Repository, dirty: Sequence[str] | None = None) -> FolderSnapshot:
    staged, conflicts = memory.read_index()
    dirty = memory.dirty() if dirty is None else dirty
    with memory.writing(len(dirty)):
        overlay, left_out = store(memory, dirty)
        files = memory.overlaid(staged, overlay)
    merging = next(map(str, memory.git.listall_mergeheads()), None)
    return FolderSnapshot(
        RepositoryState(memory.branch, memory.head, staged, files, merging, conflicts), left_out
    )


def store(memory: Repository, paths: Sequence[str]) -> tuple[dict[str, Blob | None], list[str]]:
    """These paths as they are on disk, and those of them that cannot be kept."""
    if len(paths) > MAX_CHANGED_FILES:
        raise Refusal(
            "too-large",
            f"The Memory has {len(paths):,} changed files, and {MAX_CHANGED_FILES:,} is the most. "
            "Delete some, or name their folder in .gitignore.",
        )
    overlay: dict[str, Blob | None] = {}
    # Git's copies stay out of the host's reserve, but for the little that an edit by hand takes.
    left_out, room = [], min(_MAX_CHANGED_BYTES, Space(memory.folder).spare + MAX_TEXT_BYTES)
    for path in paths:
        try:
            status = memory.worktree.status(path)
            if status is None or stat.S_ISDIR(status.st_mode):
                overlay[path] = None
            elif found := memory.worktree.read(path, min(MAX_FILE_BYTES, room)):
                overlay[path] = memory.write_blob(*found)
                room -= status.st_size
            else:
                left_out.append(path)
        except FileNotFoundError:
            overlay[path] = None
        except (Refusal, PermissionError):  # Git names a nested repository with a closing slash.
            left_out.append(path)
    return overlay, left_out


def described(delta: Delta) -> FileChange:
    kind = ChangeKind.MODIFIED if delta.old else ChangeKind.ADDED
    return FileChange(printable(delta.path), kind if delta.new else ChangeKind.DELETED)


def named(paths: Iterable[str]) -> list[str]:
    """The first few, fit to show."""
    return [clip(printable(path), 200) for path in sorted(paths)[:_NAMED]]


def as_text(content: bytes) -> str | None:
    try:
        return None if b"\0" in content else content.decode()
    except UnicodeDecodeError:
        return None
