"""All of a Git folder but its objects, at one moment."""

import os
import re
from collections.abc import Container, Iterator
from pathlib import Path
from typing import NamedTuple

from harness.sandbox.git import files, progress
from harness.sandbox.git.files import UnfitError

SYMBOLIC = b"ref: "

_MOST_FILES = 100_000
_OF_A_WORKTREE = ("HEAD", "commondir", "gitdir", "locked")
_OF_AN_OPEN_WORKTREE = ("index", "config.worktree")
_OF_THE_REPOSITORY = ("config", "shallow")
_PACKED = re.compile(rb"^([0-9a-f]{40}) (refs/.+)$", re.MULTILINE)


class Snapshot(NamedTuple):
    files: dict[str, bytes]  # By their paths in the Git folder.
    refs: dict[str, bytes]  # An object's id in hex, or `SYMBOLIC` and a name.


def of_repository(folder: Path, worktrees: Container[str]) -> Snapshot:
    """What a command gets. Of worktrees not among these, Git needs only to know the branch."""
    names = [*_OF_THE_REPOSITORY, *files.below(folder, "logs/refs/heads"), "logs/refs/stash"]
    for prefix in prefixes(folder):
        names += _of_worktree(folder, prefix, is_open=prefix in worktrees)
    return Snapshot(_read(folder, names), refs(folder))


def of_copy(folder: Path) -> Snapshot:
    """Also has what is never taken over, so that the command can be told."""
    names = [*_OF_THE_REPOSITORY, *files.below(folder, "logs/refs"), *files.below(folder, "hooks")]
    for prefix in prefixes(folder):
        names += _of_worktree(folder, prefix, is_open=True)
        names.append(f"{prefix}rebase-apply/next")
    return Snapshot(_read(folder, names), refs(folder))


def prefixes(folder: Path) -> list[str]:
    """Where each worktree has its own files."""
    linked = files.listed(folder / "worktrees")
    return ["", *(f"worktrees/{name}/" for name, is_folder in linked.items() if is_folder)]


def refs(folder: Path) -> dict[str, bytes]:
    # The loose ones first: Git packs a ref before it removes the file.
    names = [name for name in files.below(folder, "refs") if not name.startswith(progress.FOLDERS)]
    loose = {name: value.strip() for name, value in _read(folder, names).items()}
    packed = _PACKED.findall(files.read(folder / "packed-refs") or b"")
    return {os.fsdecode(name): oid for oid, name in packed} | loose


def _of_worktree(folder: Path, prefix: str, *, is_open: bool) -> Iterator[str]:
    for name in files.listed(folder / prefix):
        is_work = name in _OF_AN_OPEN_WORKTREE or progress.is_known(name)
        if name in _OF_A_WORKTREE or (is_open and is_work):
            yield prefix + name
    if is_open:
        yield f"{prefix}logs/HEAD"
        yield from (f"{prefix}info/{name}" for name in ("exclude", "attributes", "sparse-checkout"))
        for name in progress.FOLDERS:
            yield from files.below(folder, prefix + name)


def _read(folder: Path, names: list[str]) -> dict[str, bytes]:
    found, room = {}, files.MAX_BYTES
    for name in names:
        if (content := files.read(folder / name)) is not None:
            found[name], room = content, room - len(content)
        if room < 0 or len(names) > _MOST_FILES:
            raise UnfitError("its Git folder holds too much")
    return found
