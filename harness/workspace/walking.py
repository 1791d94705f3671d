"""The regular files below a folder, in order of name, as Git would list them.

Each folder is opened from the one above it and no link is followed, so a walk cannot leave the
tree that the Reach allowed, whatever is swapped meanwhile.
"""

import os
import stat
import time
from collections.abc import Iterator
from contextlib import suppress
from operator import attrgetter
from pathlib import PurePath

from harness.errors import Refusal
from harness.workspace import bounds, paths, patterns
from harness.workspace.paths import OpenPath, identity
from harness.workspace.patterns import IgnoreFile

MAX_DEPTH = 100
MAX_SECONDS = 20

_MAX_IGNORE_BYTES = 1 << 20

File = tuple[int, str, str]
"""Its folder, which is open until the next file is asked for; its name; its absolute path."""


class Walk:
    def __init__(self, place: OpenPath) -> None:
        self.base = place.path.rstrip("/")
        self.note: str | None = None  # Why the walk was not complete.
        self._place = place
        self._closed = paths.identities(*bounds.closed(place.reach))
        self._deadline = time.monotonic() + MAX_SECONDS

    def __iter__(self) -> Iterator[File]:
        place = self._place
        if not stat.S_ISDIR(place.status().st_mode):
            os.close(place.open_file())
            self.base = place.path.rpartition("/")[0]
            yield place.folder, place.name, place.path
            return
        rules: tuple[IgnoreFile, ...] = ()
        for above in map(str, reversed(PurePath(place.path).parents)):
            if bounds.holds(place.root.path, above):
                rules = self._rules(above.rstrip("/"), rules, os.path.lexists(f"{above}/.git"))
        with suppress(TimeoutError):
            yield from self._visit(place.open_folder(), self.base, rules, 0)

    def _visit(
        self, folder: int, path: str, rules: tuple[IgnoreFile, ...], depth: int
    ) -> Iterator[File]:
        try:
            with os.scandir(folder) as listing:
                entries = sorted(listing, key=attrgetter("name"))
            names = {entry.name for entry in entries}
            if ".git" in names or ".gitignore" in names:
                rules = self._rules(path, rules, ".git" in names)
            for entry in entries:
                if time.monotonic() > self._deadline:
                    self.note = f"Stopped after {MAX_SECONDS} seconds. Name a smaller folder."
                    raise TimeoutError
                name = entry.name
                below, is_file = f"{path}/{name}", entry.is_file(follow_symlinks=False)
                if name == ".git" or patterns.is_ignored(rules, below, folder=not is_file):
                    continue
                if is_file:
                    yield folder, name, below
                elif entry.is_dir(follow_symlinks=False):
                    inner = self._enter(folder, name, depth)
                    if inner is not None:
                        yield from self._visit(inner, below, rules, depth + 1)
        finally:
            os.close(folder)

    def _enter(self, folder: int, name: str, depth: int) -> int | None:
        if depth == MAX_DEPTH:
            self.note = f"Folders more than {MAX_DEPTH} deep were left out."
            return None
        try:
            inner = os.open(name, paths.FOLDER, dir_fd=folder)
        except OSError:
            self.note = "Some folders could not be opened."
            return None
        if identity(os.fstat(inner)) in self._closed:
            os.close(inner)
            return None
        return inner

    def _rules(
        self, path: str, above: tuple[IgnoreFile, ...], is_repository: bool
    ) -> tuple[IgnoreFile, ...]:
        """No rule from outside a repository applies within it."""
        rules = () if is_repository else above
        for name in (".git/info/exclude", ".gitignore") if is_repository else (".gitignore",):
            with suppress(Refusal):
                descriptor = paths.open_file(self._place.reach, f"{path}/{name}", os.O_RDONLY)
                with os.fdopen(descriptor, encoding="utf-8-sig", errors="surrogateescape") as file:
                    rules = (patterns.ignore_file(path, file.read(_MAX_IGNORE_BYTES)), *rules)
        return rules
