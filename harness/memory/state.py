"""A Memory at one moment, as Git objects. Every operation goes from one State to another."""

from collections.abc import Mapping
from typing import NamedTuple

from msgspec import Struct

from harness.errors import Refusal


class Blob(NamedTuple):
    mode: int
    id: str


class Delta(NamedTuple):
    path: str
    old: Blob | None
    new: Blob | None


Overlay = Mapping[str, Blob | None]
"""Files to put into a tree, or with None to take out."""


class Conflict(Struct, frozen=True):
    name: bytes  # A path need not be UTF-8.
    ancestor: Blob | None
    ours: Blob | None
    theirs: Blob | None


class RepositoryState(Struct, frozen=True):
    branch: str | None
    head: str | None
    staged: str  # The index as a tree, without its conflicts.
    files: str  # The working tree, without what is ignored or left out.
    merging: str | None = None
    conflicts: tuple[Conflict, ...] = ()

    def require_branch(self) -> str:
        if self.branch is None:
            raise Refusal("conflict", "The Memory is on no branch. Create one, or switch to one.")
        return self.branch

    def require_no_merge(self) -> None:
        if self.merging or self.conflicts:
            raise Refusal(
                "merge-in-progress",
                "A merge is unfinished. Resolve its conflicts and commit, or abort it.",
            )
