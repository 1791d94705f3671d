"""A Memory is built beside its place and renamed into it, so it is there whole or not at all."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from harness.errors import Refusal
from harness.files import remove_tree, swap_in, sync_folder, write_private
from harness.memory import branches, commits, operations, remotes
from harness.memory.records import PERSONA

if TYPE_CHECKING:
    from harness.memory.repository import Repository

_ABANDONED_SECONDS = 24 * 3600


def is_created(folder: Path) -> bool:
    """Whether there is a `.git`, sound or not. An empty one only holds the place."""
    try:
        with os.scandir(folder / ".git") as entries:
            return any(entries)
    except OSError:
        return os.path.lexists(folder / ".git")


def hold_place(folder: Path, persona: str) -> None:
    """Make a folder that works without Git. With no `.git` in it, a command could plant one."""
    (folder / ".git").mkdir(parents=True, exist_ok=True)
    if not os.path.lexists(folder / PERSONA):
        write_private(folder / PERSONA, persona.encode())


def create(folder: Path, persona: str, author: str) -> None:
    """A folder that has lost its `.git` keeps its files, as uncommitted changes."""
    with _staging(folder) as staged:
        operations.perform(staged, _first_commit, persona, author)
        if folder.exists():
            hold_place(folder, persona)
            swap_in(staged / ".git", folder / ".git")
        else:
            swap_in(staged, folder)


def start_anew(folder: Path, persona: str, author: str, aside: Path) -> None:
    """Its `.git` moves into the new folder `aside`, once another is ready to take its place.

    A crash between the two renames leaves a folder that `create` completes.
    """
    with _staging(folder) as staged:
        operations.perform(staged, _first_commit, persona, author)
        with operations.explaining(folder):
            aside.mkdir(mode=0o700)
            sync_folder(aside.parent)
            swap_in(folder / ".git", aside / ".git")
            hold_place(folder, persona)
            swap_in(staged / ".git", folder / ".git")


def create_filled(folder: Path, persona: str, author: str, fill: Callable[[Path], None]) -> None:
    """The first commit holds whatever `fill` puts into the folder that it is given."""
    with _staging(folder) as staged:
        fill(staged)
        operations.perform(staged, _first_commit, persona, author)
        swap_in(staged, folder)


def clone(
    folder: Path, url: str, commit: str | None, author: str, environment: Mapping[str, str]
) -> None:
    with _staging(folder) as staged:
        operations.perform(staged, _check_out, url, commit, author, environment)
        swap_in(staged, folder)


def discard(folder: Path) -> None:
    """For the Memory of a bot that never came to be."""
    for each in (folder, _staged(folder)):
        with suppress(OSError):
            remove_tree(each)


def _staged(folder: Path) -> Path:
    return folder.with_name(f".{folder.name}.staged")


@contextmanager
def _staging(folder: Path) -> Iterator[Path]:
    from harness.memory import repository

    staged = _staged(folder)
    for left in folder.parent.glob(".*.staged"):
        with suppress(FileNotFoundError):
            if left == staged or left.stat().st_mtime < time.time() - _ABANDONED_SECONDS:
                remove_tree(left)
    try:
        with operations.explaining(folder):
            repository.initialise(staged)
        yield staged
    finally:
        with suppress(OSError):
            remove_tree(staged)


def _first_commit(memory: Repository, persona: str, author: str) -> None:
    write_private(memory.folder / PERSONA, persona.encode())
    commits.commit(memory, author, "Start the Memory")


def _check_out(
    memory: Repository, url: str, commit: str | None, author: str, environment: Mapping[str, str]
) -> None:
    from harness.memory.transport import connected

    remotes.set_url(memory, url, is_confirmed=False)
    with connected(memory.git, environment) as remote:
        remote.fetch()
        default = remote.default_branch()
    if commit:
        _start_at(memory, commit)
        return
    if not (names := sorted(memory.refs(remotes.tracking("")))):
        _first_commit(memory, "", author)
        return
    branch = next(name for name in (default, "main", "master", *names) if name and name in names)
    branches.switch(memory, branch, create=False)


def _start_at(memory: Repository, commit: str) -> None:
    """With no remote, since a sync would take later commits and push the bot's notes."""
    if commit not in memory.git or memory.git[commit].type_str != "commit":
        raise Refusal("not-found", f"The repository no longer has the commit {commit}.")
    remotes.set_url(memory, None)
    memory.point(start := remotes.tracking("main"), commit)
    branches.switch(memory, "main", create=False)
    memory.git.references.delete(start)
