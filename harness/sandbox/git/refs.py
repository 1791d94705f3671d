"""Takes over branches, tags and the stash with their logs, by Git's own locks."""

import os
import re
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path, PurePath

import pygit2
from pygit2.enums import ObjectType

from harness.sandbox.git import files, snapshot
from harness.sandbox.git.files import UnfitError
from harness.sandbox.git.snapshot import SYMBOLIC

DELETED_FILE = "botharness-deleted-refs"

_KINDS = re.compile(r"refs/((heads|tags|remotes|notes)/[^-].*|stash)")
_LOG = re.compile(rb"([0-9a-f]{40} [0-9a-f]{40} [^\n\0]*\n)*")


def is_name(name: str) -> bool:
    """Not `refs/replace`, say, which would show the Human one commit in place of another."""
    return bool(name.isprintable() and _KINDS.fullmatch(name)) and pygit2.reference_is_valid_name(
        name
    )


def require_target(objects: pygit2.Repository, name: str, value: bytes) -> None:
    text = os.fsdecode(value)
    if value.startswith(SYMBOLIC):
        is_sound = is_name(text[len(SYMBOLIC) :])
    elif is_sound := bool(re.fullmatch("[0-9a-f]{40}", text)) and text in objects.odb:
        kind, _ = objects.odb.read_header(text)
        is_tag = name.startswith("refs/tags/") and kind != ObjectType.TREE
        is_sound = is_tag or kind == ObjectType.COMMIT
    if not is_sound:
        raise UnfitError(f"{name} leads to no commit")


def is_log(content: bytes) -> bool:
    return _LOG.fullmatch(content) is not None


def merged_log(before: bytes, after: bytes, real: bytes) -> bytes:
    """Others' lines stay, so a stash that the Human made meanwhile is not lost."""
    if real == before:
        return after
    old, new = before.splitlines(keepends=True), after.splitlines(keepends=True)
    dropped, known = set(old) - set(new), {*old, *real.splitlines(keepends=True)}
    kept = [line for line in real.splitlines(keepends=True) if line not in dropped]
    return b"".join([*kept, *(line for line in new if line not in known)])


class Update:
    """`lock` fails unless each ref is as the command found or left it."""

    def __init__(
        self, real: Path, before: Mapping[str, bytes], changed: Mapping[str, bytes | None]
    ) -> None:
        self._real = real
        self._before = before
        self._written = {name: value for name, value in changed.items() if value is not None}
        self._deleted = changed.keys() - self._written.keys()
        self._deleting, self._writing = ExitStack(), ExitStack()

    def lock(self, locks: ExitStack) -> None:
        locks.callback(self._prune, self._written.keys() | self._deleted)
        locks.enter_context(self._deleting)
        locks.enter_context(self._writing)
        if not self._written and not self._deleted:
            return
        for name in sorted(self._deleted) + ["packed-refs"] * bool(self._deleted):
            self._deleting.enter_context(files.locked(self._real / name))
        for name in sorted(self._written):
            if self._deleted.isdisjoint(_folders(name)):  # Its lock has no folder to be in yet.
                self._writing.enter_context(files.locked(self._real / name))
        present = snapshot.refs(self._real)
        for name in (*self._written, *self._deleted):
            if present.get(name) not in (self._before.get(name), self._written.get(name)):
                raise UnfitError(f"someone else changed {name} meanwhile")
        names = (present.keys() - self._deleted) | self._written.keys()
        if clashes := names & {folder for name in names for folder in _folders(name)}:
            raise UnfitError(f"{min(clashes)} would be both a ref and a folder of refs")

    def apply(self) -> None:
        if self._deleted:
            self._delete()
        for name, value in self._written.items():
            files.write(self._real / name, value + b"\n")

    def _delete(self) -> None:
        names = sorted(self._deleted)
        record = b"".join(b"%s %s\n" % (self._before[name], os.fsencode(name)) for name in names)
        earlier = files.read(self._real / DELETED_FILE) or b""
        files.write(self._real / DELETED_FILE, earlier + record)
        if packed := files.read(self._real / "packed-refs"):
            # A line that begins with `^` belongs to the one before it.
            records = re.split(rb"(?m)^(?=[^^])", packed)
            kept = (e for e in records if os.fsdecode(e.split(b"\n")[0][41:]) not in self._deleted)
            files.write(self._real / "packed-refs", b"".join(kept))
        for name in names:
            files.remove(self._real / name)
            files.remove(self._real / "logs" / name)
        self._deleting.close()
        self._prune(names)

    def _prune(self, names: Iterable[str]) -> None:
        for name in names:
            for top in (self._real, self._real / "logs"):
                files.prune((top / name).parent, top.joinpath(*name.split("/")[:2]))


def _folders(name: str) -> list[str]:
    return list(map(str, PurePath(name).parents))
