"""The files of a Memory that are meant for guests and members, and the copy that they get.

All of this reads whole folders, so it is for a thread. No link is followed or copied.
"""

import difflib
import hashlib
import os
import shutil
import stat
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

from harness import decoding, disk, files
from harness.access.reach import SHARED
from harness.access.skill_folders import PASSED_OVER, SKILLS
from harness.memory.records import PERSONA
from harness.quoting import visible

FOLDERS = (SHARED, SKILLS)
MAX_FILES = 5000  # Folders count too.
MAX_BYTES = 200 * 2**20
MAX_SHOWN_BYTES = 100_000

_MAX_PATH_BYTES = 400
_MAX_COMPARED_LINES = 500  # Comparing takes quadratic time.
_TICK_NS = 20_000_000  # Within so long, a file can change again under the same time.


class Version(NamedTuple):
    digest: str
    is_executable: bool


class Survey(NamedTuple):
    """Equal for as long as no file has been touched."""

    versions: dict[str, Version]
    stamps: dict[str, tuple[int, int, int]]
    is_whole: bool  # Nothing was beyond a limit, or unreadable.


def has_folders(folder: Path) -> bool:
    return any(os.path.lexists(f"{folder}/{name}") for name in FOLDERS)


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def survey(folder: Path, last: Survey | None) -> Survey:
    """Only a file that has been touched since `last` is read."""
    found, size, settled = Survey({}, {}, True), 0, time.time_ns() - _TICK_NS
    for count, each in enumerate(_public(folder)):
        status = each.status
        size += status.st_size * each.is_file
        if count >= MAX_FILES or size > MAX_BYTES or each.is_locked:
            return found._replace(is_whole=False)
        if not each.is_file:
            continue
        stamp = (status.st_ino, status.st_size, status.st_ctime_ns)
        try:
            known = last and last.stamps.get(each.path) == stamp and last.versions[each.path]
            found.versions[each.path] = known or _version(each)
        except OSError:
            found = found._replace(is_whole=False)
        else:
            if status.st_ctime_ns < settled:
                found.stamps[each.path] = stamp
    return found


def update(memory: Path, copy: Path, wanted: Mapping[str, Version], gone: Iterable[str]) -> None:
    """A file that is no longer the wanted version is left as the copy has it."""
    for path in gone:
        (copy / path).unlink(missing_ok=True)
        with suppress(OSError):
            for above in Path(path).parents[:-1]:
                (copy / above).rmdir()
    staged = copy / ".staged"
    for path, version in wanted.items():
        copy.mkdir(parents=True, exist_ok=True)
        try:
            with files.unless_gone(), _opened(memory, path) as source, staged.open("w+b") as target:
                if os.fstat(source.fileno()).st_size > min(MAX_BYTES, disk.Space(copy).spare):
                    continue
                shutil.copyfileobj(source, target)
                target.seek(0)
                if hashlib.file_digest(target, "sha256").hexdigest() == version.digest:
                    staged.chmod(0o700 if version.is_executable else 0o600)
                    os.fsync(target.fileno())
                    (copy / path).parent.mkdir(parents=True, exist_ok=True)
                    files.swap_in(staged, copy / path)
        finally:
            staged.unlink(missing_ok=True)


def is_withheld(copy: Path, path: str, content: bytes) -> bool:
    """Whether a file of the Memory lies where guests get it from, and they do not have it so."""
    if path.partition("/")[0] not in FOLDERS:
        return False
    with suppress(OSError), _opened(copy, path) as file:
        return file.read(len(content) + 1) != content
    return True


def difference(memory: Path, copy: Path, path: str, persona: str) -> tuple[str, str | None]:
    """The digest of a file, and what it would change. None if it is binary, or too long to show."""
    with _opened(memory, path) as file:
        content = file.read(MAX_SHOWN_BYTES + 1)
        hashed = hashlib.sha256(content)
        while more := file.read(2**20):
            hashed.update(more)
    if len(content) > MAX_SHOWN_BYTES or (decoded := decoding.decode(content)) is None:
        return hashed.hexdigest(), None
    before = persona if path == PERSONA else ""
    with files.unless_gone(), _opened(copy, path) as file:
        before = file.read(MAX_SHOWN_BYTES).decode(errors="replace")
    old, new = before.splitlines(), decoded.text.splitlines()
    if max(len(old), len(new)) > _MAX_COMPARED_LINES:
        old = []
    lines = list(difflib.unified_diff(old, new, lineterm=""))[3:]  # Without its heading.
    return hashed.hexdigest(), visible("\n".join(lines))


def _public(folder: Path) -> Iterator[files.Found]:
    def is_public(each: files.Found) -> bool:
        if each.depth == 1:
            return each.name in (FOLDERS if each.is_folder else (PERSONA,))
        if not each.path.isprintable() or len(each.path.encode()) > _MAX_PATH_BYTES:
            return False
        if each.is_folder:
            return each.name not in PASSED_OVER
        is_secret = each.name.startswith(".") and each.path.startswith(f"{SKILLS}/")  # As `.env`.
        return not is_secret and each.status.st_nlink == 1

    return filter(is_public, files.walk(folder, is_public))


def _version(found: files.Found) -> Version:
    with found.open() as file:
        hashed = hashlib.file_digest(file, "sha256")  # type: ignore[call-overload]
    return Version(hashed.hexdigest(), bool(found.status.st_mode & stat.S_IXUSR))


@contextmanager
def _opened(folder: Path, path: str) -> Iterator[BinaryIO]:
    *way, name = path.split("/")
    with files.opened_folder(folder) as top, files.opened_below(top, way) as parent:
        found = files.Found(path, len(way) + 1, parent, name, os.lstat(name, dir_fd=parent))
        with found.open() as file:
            yield file
