"""Taking a copy out of a Memory: one file as it is, or a folder as a ZIP archive."""

from __future__ import annotations

import io
import stat
import zipfile
from collections.abc import Iterator
from typing import TYPE_CHECKING

from harness.errors import Refusal
from harness.memory import browsing, snapshots
from harness.memory.state import Blob
from harness.memory.worktree import FILE, PROGRAM, require_path
from harness.quoting import clip
from harness.workspace import bounds
from harness.workspace.paths import printable

if TYPE_CHECKING:
    from harness.memory.repository import Repository

MAX_BYTES = 32 * 1024 * 1024  # A copy is held in memory.


def export(memory: Repository, path: str, revision: str | None) -> tuple[bytes, bool]:
    """The bytes, and whether they are an archive. That has no links and no ignored files."""
    if path:
        require_path(path)
        on_disk = None if revision else memory.worktree.status(path)
        if on_disk and stat.S_ISREG(on_disk.st_mode):
            if (found := memory.worktree.read(path, MAX_BYTES)) is None:
                raise _too_large()
            return found[1], False
    root = browsing.tree_at(memory, revision) if revision else snapshots.take(memory).state.files
    entry = memory.entry(root, path) if path else Blob(stat.S_IFDIR, root)
    if entry and stat.S_ISDIR(entry.mode):
        return _archive(memory, list(_files(memory, entry.id, ""))), True
    if entry is None or entry.mode not in (FILE, PROGRAM):
        raise Refusal("not-found", f"The Memory has no file or folder {clip(path, 200)!r}.")
    _require_room(memory, [entry])
    return memory.content(entry), False


def _files(memory: Repository, tree: str, prefix: str) -> Iterator[tuple[str, Blob]]:
    """A fetched tree can hold any name, and none may lead out of where the archive is opened."""
    for each in memory.tree(tree):
        name = printable(each.name or "").replace("\\", "_").replace("/", "_")
        if name in ("", ".", "..") or bounds.is_git(name):
            continue
        if stat.S_ISDIR(each.filemode):
            yield from _files(memory, str(each.id), f"{prefix}{name}/")
        elif each.filemode in (FILE, PROGRAM):
            yield prefix + name, Blob(each.filemode, str(each.id))


def _archive(memory: Repository, files: list[tuple[str, Blob]]) -> bytes:
    _require_room(memory, [blob for _, blob in files])
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, blob in files:
            member = zipfile.ZipInfo(name)
            member.external_attr = blob.mode << 16
            archive.writestr(member, memory.content(blob), zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def _require_room(memory: Repository, blobs: list[Blob]) -> None:
    if sum(memory.git.odb.read_header(blob.id)[1] for blob in blobs) > MAX_BYTES:
        raise _too_large()


def _too_large() -> Refusal:
    return Refusal(
        "too-large", f"A download holds up to {MAX_BYTES >> 20} MiB. Copy it from the folder."
    )
