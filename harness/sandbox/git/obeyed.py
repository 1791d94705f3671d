"""Hooks and config that lie in a working tree, where a checkout would put a command's version."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import pygit2

from harness.sandbox.git import files, index, snapshot
from harness.sandbox.places import inside
from harness.sandbox.records import GitCopy, GitFilesBefore
from harness.workspace import bounds
from harness.workspace.git_trust import named_in

File = tuple[str, int, bytes]  # A path in the working tree, a mode and an object's id.


class Obeyed:
    def __init__(self, copy: GitCopy, watch: GitFilesBefore) -> None:
        self._trees = {*(tree.path for tree in copy.trees), *_worktrees(Path(copy.repository))}
        self._held = watch.read_only
        self.paths = {
            os.path.relpath(path, tree).casefold()
            for path in watch.obeyed
            for tree in self._trees
            if bounds.holds(tree, path) and path != tree
        }
        self.paths -= {each for each in self.paths if ".git" in each.split("/")}

    def covers(self, path: str, mode: int) -> bool:
        """Also true of a link in place of a folder on the way to one."""
        return inside(self.paths, path.casefold()) or (mode == index.LINK and self._leads(path))

    def in_commits(self, objects: Iterable[pygit2.Object]) -> set[File]:
        """Only commits count. A tree alone has passed no check."""
        commits = [each for each in objects if isinstance(each, pygit2.Commit) and self.paths]
        return {file for each in commits for file in self._walk(each.tree)}

    def is_on_disk(self, file: File) -> bool:
        """As the Human has it, in a place that was read-only to the command."""
        path, mode, oid = file
        for real in (Path(tree, path) for tree in self._trees):
            with suppress(OSError):
                if inside(self._held, str(real)) and (content := files.read(real)) is not None:
                    real_mode = index.PROGRAM if real.stat().st_mode & 0o100 else index.FILE
                    if (real_mode, pygit2.hash(content).raw) == (mode, oid):
                        return True
        return False

    def _leads(self, path: str) -> bool:
        return any(bounds.holds(path.casefold(), each) for each in self.paths)

    def _walk(self, top: pygit2.Tree) -> Iterator[File]:
        waiting, seen = [("", top)], 0
        while waiting:
            folder, tree = waiting.pop()
            if (seen := seen + 1) > 10_000:
                raise files.UnfitError("a commit has too many folders of hooks")
            for entry in tree:
                path = folder + os.fsdecode(entry.raw_name or b"")
                if not isinstance(entry, pygit2.Tree):
                    if self.covers(path, entry.filemode):
                        yield path, int(entry.filemode), entry.id.raw
                elif self.covers(path, index.LINK):
                    waiting.append((f"{path}/", entry))


def _worktrees(repository: Path) -> Iterator[str]:
    """Also those out of the command's reach: the Human may check its commits out there."""
    for prefix in snapshot.prefixes(repository):
        entrance = named_in(repository / prefix, "gitdir") if prefix else repository
        if entrance and entrance.name == ".git":
            yield str(entrance.parent)
