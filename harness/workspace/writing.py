"""Changing files. A reader or a crash sees the old content or the new, and never a part.

New content is staged beside the file and renamed over it. That also parts the name from any hard
link, so no write reaches a file elsewhere.
"""

import os
import secrets
import stat
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from msgspec import Struct

from harness import decoding, disk
from harness.access.records import Reach, RootKind
from harness.errors import Refusal
from harness.files import write_private
from harness.ids import mint
from harness.workspace import documents, replacing
from harness.workspace.paths import OpenPath, identity, locate, printable, spelled_out, sync
from harness.workspace.reading import Effort, binary

MAX_BYTES = 50_000_000

_LIGHT_BYTES = 1 << 17
_ATTEMPTS = 20
_renaming = threading.Lock()


class FileWritten(Struct, omit_defaults=True):
    bytes: int
    created: bool = False  # A purge deletes no other file.


class FileEdited(Struct):
    replaced: int


class Moved(Struct):
    moved_to: str


def write(reach: Reach, path: str, text: str) -> FileWritten:
    content = text.encode()
    _require_small(len(content))
    with locate(reach, path, writing=True, create=True) as place:
        with _staged(place, content, old := _status(place)) as staged, _renaming:
            _rename(place, staged)
        sync(place.folder)
    return FileWritten(len(content), created=old is None)


def move(reach: Reach, path: str, new_path: str) -> Moved:
    """Only a file, since a folder may hold what no tool may change. It replaces nothing.

    A bare name stays in the file's folder. Any other relative path starts where its Grant does.
    """
    with locate(reach, path, writing=True) as source:
        if not stat.S_ISREG(source.status().st_mode) or spelled_out(reach, path).is_symlink():
            raise Refusal("not-a-file", "This moves only regular files. Call shell with mv.")
        wanted = _destination(source, new_path)
        with locate(reach, wanted, writing=True, create=True) as target:
            if os.fstat(source.folder).st_dev != os.fstat(target.folder).st_dev:
                raise Refusal("file-error", "That is on another disk. Call shell with mv.")
            with _renaming:
                if _status(target):
                    raise Refusal(
                        "conflict", f"Nothing was moved: {printable(target.path)} exists."
                    )
                os.rename(
                    source.name, target.name, src_dir_fd=source.folder, dst_dir_fd=target.folder
                )
            sync(target.folder)
            sync(source.folder)
            return Moved(printable(target.path))


def _destination(source: OpenPath, new_path: str) -> str:
    """Like `mv`, it takes a folder to mean the same name in there."""
    start = source.root.path if "/" in new_path.rstrip("/") else Path(source.path).parent
    wanted = new_path if new_path.startswith("~/") else str(Path(start, new_path))
    is_folder = new_path.endswith("/")
    with suppress(Refusal), locate(source.reach, wanted) as place:
        is_folder |= stat.S_ISDIR(place.status().st_mode)
    return str(Path(wanted, source.name)) if is_folder else wanted


def keep_copy(reach: Reach, path: str) -> Path | None:
    """Copy a granted file to the output folder before it is replaced. None if there is none."""
    folder = Path(reach.output)
    with suppress(Refusal), locate(reach, path, writing=True) as place:
        if place.root.kind is RootKind.GRANT and 0 < place.status().st_size <= MAX_BYTES:
            with os.fdopen(place.open_file(), "rb") as file:
                disk.require_room(reach.profile, place.status().st_size)
                folder.mkdir(parents=True, exist_ok=True)
                write_private(copy := folder / mint("replaced"), file.read(MAX_BYTES))
            return copy
    return None


def edit(effort: Effort, reach: Reach, path: str, old: str, new: str, every: bool) -> FileEdited:
    """If the file changes meanwhile, as when Subagents share it, the edit is made afresh."""
    with locate(reach, path, writing=True) as place:
        for _ in range(_ATTEMPTS):
            # While the file is open, no other can take its identity.
            with os.fdopen(place.open_file(), "rb") as file:
                before = os.fstat(file.fileno())
                _require_small(before.st_size)
                effort.allow(before.st_size, _LIGHT_BYTES)
                content = file.read(before.st_size)
                if documents.may_be_one(content):
                    raise Refusal("binary-file", "A document or an archive is not edited as text.")
                if not decoding.is_plain(content):
                    effort.require_full()
                if (encoding := decoding.encoding_of(content)) is None:
                    raise binary(before.st_size)
                effort.allow(content.count(old.encode()) if every else 1, 100)
                content, count = replacing.replace_in(encoding, content, old, new, every, MAX_BYTES)
                with _staged(place, content, before) as staged, _renaming:
                    if _version(place.status()) != _version(before):
                        continue
                    _rename(place, staged)
            sync(place.folder)
            return FileEdited(count)
    raise Refusal("conflict", "Something else keeps changing the file. Try again later.")


@contextmanager
def _staged(place: OpenPath, content: bytes, old: os.stat_result | None) -> Iterator[str]:
    if old and not stat.S_ISREG(old.st_mode):
        raise Refusal("not-a-file", f"{printable(place.path)} is not a regular file.")
    if old and not old.st_mode & 0o222:
        raise Refusal("read-only", f"{printable(place.path)} is marked read-only.")
    if not old or len(content) > old.st_size:  # Making a file smaller is a way to make room.
        disk.require_room(place.reach.profile, len(content), at=place.folder)
    name, flags = f".botharness-{secrets.token_hex(8)}", os.O_WRONLY | os.O_CREAT | os.O_EXCL
    descriptor = os.open(name, flags, 0o600 if old else 0o666, dir_fd=place.folder)
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            if old:
                with suppress(OSError):  # Only root may give a file away.
                    os.fchown(descriptor, old.st_uid, old.st_gid)
                os.fchmod(descriptor, old.st_mode & 0o777)
            os.fsync(descriptor)
        yield name
    finally:
        with suppress(FileNotFoundError):
            os.unlink(name, dir_fd=place.folder)


def _rename(place: OpenPath, staged: str) -> None:
    os.replace(staged, place.name, src_dir_fd=place.folder, dst_dir_fd=place.folder)


def _status(place: OpenPath) -> os.stat_result | None:
    try:
        return place.status()
    except FileNotFoundError:
        return None


def _version(status: os.stat_result) -> object:
    return identity(status), status.st_mtime_ns, status.st_size


def _require_small(size: int) -> None:
    if size > MAX_BYTES:
        raise Refusal("too-large", f"Only files of up to {MAX_BYTES:,} bytes can be changed.")
