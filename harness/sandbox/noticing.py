"""Knows which folders hold a repository or a `.git` file, from the kernel's events (inotify).

A folder is watched before it is listed, so whatever appears in it is in the listing or in an event.
"""

import errno
import os
from collections.abc import Sequence, Set
from pathlib import Path

from inotify_simple import INotify, flags

from harness.sandbox import survey
from harness.sandbox.places import held

_ANYWHERE = flags.CREATE | flags.MOVED_TO | flags.ATTRIB | flags.ONLYDIR | flags.MASK_ADD
_WHERE_NOTED = _ANYWHERE | flags.MODIFY | flags.DELETE | flags.MOVED_FROM
_MAKE_A_REPOSITORY = frozenset({".git", "head", "objects", "refs", "commondir"})
_OUT_OF_WATCHES = (errno.ENOSPC, errno.ENOMEM, errno.EMFILE, errno.ENFILE)


class WatchedFolders:
    """All below `roots`. Any method raises `OSError` if the system will watch no more."""

    def __init__(self, roots: Sequence[str], borders: Set[str]) -> None:
        self._roots = roots
        self._borders = borders
        self._inotify = INotify()
        self._paths: dict[int, str] = {}  # By the number of their watch.
        self._noted: dict[str, survey.FolderScan] = {}
        self._locked: set[str] = set()  # What is below these may be unwatched.
        self._touched: set[str] = set()

    def fileno(self) -> int:
        return int(self._inotify.fileno())

    def close(self) -> None:
        self._inotify.close()

    def add_roots(self) -> None:
        """The Human may have put a new folder in the place of one."""
        for root in self._roots:
            before = len(self._paths)
            self._watch(root, _ANYWHERE)
            if len(self._paths) > before:
                self._add(root)

    def catch_up(self, names: Set[str]) -> bool:
        """Whether anything has happened to Git's files, or to a file with one of these `names`."""
        added, changed, matters = set[str](), set[str](), False
        for number, mask, _, name in self._inotify.read(timeout=0):
            if mask & flags.Q_OVERFLOW:
                added.update(self._roots)
                matters = True
            elif mask & flags.IGNORED:
                self._paths.pop(number, None)
            elif folder := self._paths.get(number):
                if mask & flags.ISDIR and mask & (flags.CREATE | flags.MOVED_TO):
                    added.add(os.path.join(folder, name))  # noqa: PTH118
                if name.lower() in _MAKE_A_REPOSITORY or not name:  # Or its own mode has changed.
                    changed.add(folder)
                if self._is_gits(folder):
                    self._touched |= {folder, folder.removesuffix("/hooks")}
                matters = matters or name.lower() in names
        self._touched.update(filter(self._note, changed))
        return self._add(*added) or matters or bool(self._touched)

    def take_touched(self) -> set[str]:
        """The noted folders that have appeared or had an event since the last call."""
        touched, self._touched = self._touched, set()
        return touched

    def ways(self) -> set[str]:
        """The noted folders and those above them, which are all that a survey has to enter."""
        for path in list(self._noted):
            self._note(path)
        locked, self._locked = self._locked, set()
        self._add(*locked)
        noted = {*self._noted, *self._locked}
        return noted | {str(above) for path in noted for above in Path(path).parents}

    def _is_gits(self, folder: str) -> bool:
        listing = self._noted.get(folder) or self._noted.get(folder.removesuffix("/hooks"))
        return listing is not None and (listing.is_repository or listing.is_locked)

    def _add(self, *tops: str) -> bool:
        """Whether they hold anything of note. A folder below several is read once."""
        waiting, found, given = list(tops), False, set(tops)
        while waiting:
            if (path := waiting.pop()) in self._borders and path not in self._roots:
                continue
            self._watch(path, _ANYWHERE)
            if listing := survey.look(path):
                waiting += [each for each in listing.folders if each not in given]
                if self._keep(path, listing):
                    self._touched.add(path)
                    found = True
            found |= path in self._locked
        return found

    def _note(self, path: str) -> bool:
        if listing := survey.look(path):
            return self._keep(path, listing)
        self._noted.pop(path, None)
        return False

    def _keep(self, path: str, listing: survey.FolderScan) -> bool:
        if not (listing.is_repository or listing.pointers or listing.is_locked):
            self._noted.pop(path, None)
            return False
        if listing.is_locked:
            self._locked.add(path)
        self._noted[path] = listing
        self._watch(path, _WHERE_NOTED)
        return True

    def _watch(self, path: str, mask: int) -> None:
        try:
            with held(path) as folder:  # Through a link, a watch would get the wrong path.
                self._paths[self._inotify.add_watch(folder, mask)] = path
        except PermissionError:
            self._locked.add(path)
        except OSError as error:
            if error.errno in _OUT_OF_WATCHES:
                raise
