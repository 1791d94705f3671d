"""The regular files below a folder, in order of name, as Git would list them.

Each folder is opened from the one above it and no link is followed, so a walk cannot leave the
tree that the Reach allowed, whatever is swapped meanwhile.
"""

import os
import stat
import time
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import PurePath

from harness.errors import Refusal
from harness.files import FileNames, Found, walk_in_bulk
from harness.workspace import bounds, paths, patterns
from harness.workspace.paths import OpenPath, identity
from harness.workspace.patterns import Globs, IgnoreFile

MAX_DEPTH = 100
MAX_SECONDS = 20

_MAX_IGNORE_BYTES = 1 << 20

File = tuple[int, str, str]
"""Its folder, which is open until the next file is asked for; its name; its absolute path."""


class Walk:
    def __init__(self, place: OpenPath, wanted: Globs | None) -> None:
        self._base = place.path.rstrip("/")
        self.note: str | None = None  # Why the walk was not complete.
        self._place = place
        self._wanted = wanted
        self._closed = paths.identities(*bounds.closed(place.reach))
        self._deadline = time.monotonic() + MAX_SECONDS

    def __iter__(self) -> Iterator[File]:
        place = self._place
        if not stat.S_ISDIR(place.status().st_mode):
            os.close(place.open_file())
            if not self._wanted or self._wanted.among("", [place.path.rpartition("/")[2]]):
                yield place.folder, place.name, place.path
            return
        rules: tuple[IgnoreFile, ...] = ()
        for above in map(str, reversed(PurePath(place.path).parents)):
            if bounds.holds(place.root.path, above):
                rules = self._rules(above.rstrip("/"), rules, os.path.lexists(f"{above}/.git"))
        top = place.open_folder()
        try:
            yield from self._below(top, self._rules_in(top, ".", self._base, rules))
        finally:
            os.close(top)

    def _below(self, top: int, top_rules: tuple[IgnoreFile, ...]) -> Iterator[File]:
        rules = [top_rules]  # Of each folder on the way down.

        def listed(prefix: str, depth: int, names: Collection[str], *, folders: bool) -> list[str]:
            hidden = patterns.ignored(
                rules[depth - 1], f"{self._base}/{prefix}", names, folders=folders
            )
            return sorted({*names} - hidden - {".git"})

        def enter(each: Found) -> bool:
            prefix = each.path.removesuffix(each.name)
            if not listed(prefix, each.depth, [each.name], folders=True):
                return False
            if identity(each.status) in self._closed:
                return False
            if each.depth > MAX_DEPTH:
                self.note = f"Folders more than {MAX_DEPTH} deep were left out."
                return False
            path, above = f"{self._base}/{each.path}", rules[each.depth - 1]
            rules[each.depth :] = [self._rules_in(each.parent, each.name, path, above)]
            return True

        for each in walk_in_bulk(".", enter, parent=top):
            if self._is_out_of_time():
                return
            if isinstance(each, FileNames):
                prefix, depth, parent, names = each
                wanted = self._wanted.among(prefix, names) if self._wanted else names
                for name in listed(prefix, depth, wanted, folders=False) if wanted else ():
                    if self._is_out_of_time():
                        return
                    yield parent, name, f"{self._base}/{prefix}{name}"
            elif each.is_locked:
                self.note = "Some folders could not be opened."

    def _is_out_of_time(self) -> bool:
        if is_late := time.monotonic() > self._deadline:
            self.note = f"Stopped after {MAX_SECONDS} seconds. Name a smaller folder."
        return is_late

    def _rules_in(
        self, parent: int, name: str, path: str, above: tuple[IgnoreFile, ...]
    ) -> tuple[IgnoreFile, ...]:
        is_repository, has_rules = (
            os.access(f"{name}/{each}", os.F_OK, dir_fd=parent, follow_symlinks=False)
            for each in (".git", ".gitignore")
        )
        return self._rules(path, above, is_repository) if is_repository or has_rules else above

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
