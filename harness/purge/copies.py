"""Copies in files. Spilled output is the Host's to clean; Memory and Workspaces are not."""

import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Literal

from harness.access import grants
from harness.attachments import content
from harness.errors import Refusal
from harness.files import sync_folder, write_private
from harness.home import Home
from harness.ids import BotId
from harness.purge.passages import Passages
from harness.purge.records import FileCopy
from harness.purge.targets import Target
from harness.store.transaction import Db

# The search of Memory and Workspaces stops here, and says so.
MAX_FILES = 20_000
MAX_FILE_BYTES = 2 * 2**20
MAX_TOTAL_BYTES = 100 * 2**20


def remove_own(home: Home, target: Target) -> None:
    for file_id in target.files:
        content.remove(home, file_id)
    if home.attachments.exists():
        sync_folder(home.attachments)
    for path in _files(home.outputs):
        _scrub(path, target.passages)


def count_own(home: Home, passages: Passages) -> int:
    """How many files of spilled output `remove_own` would change."""
    count = 0
    for path in _files(home.outputs):
        with suppress(FileNotFoundError):  # The Sessions are still running.
            count += passages.are_in(_read(path))
    return count


def search(db: Db, home: Home, passages: Passages) -> tuple[list[FileCopy], bool]:
    """The files that hold a passage, and whether every file was read."""
    found: dict[Path, FileCopy] = {}
    complete, room = True, MAX_TOTAL_BYTES
    candidates = (
        (place, bot_id, path) for place, bot_id, root in _folders(db, home) for path in _files(root)
    )
    for place, bot_id, path in islice(candidates, MAX_FILES):
        try:
            if (size := path.stat().st_size) > min(room, MAX_FILE_BYTES):
                complete = False
                continue
            room -= size
            if passages.are_in(_read(path)):
                found.setdefault(path, FileCopy(place, bot_id, _printable(path)))
        except OSError:
            complete = False
    return list(found.values()), complete and next(candidates, None) is None


def scrub_one(db: Db, home: Home, passages: Passages, given: str) -> None:
    path = Path(given)
    if "\0" in given or not any(
        path.is_relative_to(root) and os.path.realpath(path) == given and ".git" not in path.parts
        for *_, root in _folders(db, home)
    ):
        raise Refusal("not-found", "That is no file of a Memory or a Workspace.")
    try:
        if not path.is_file() or path.stat().st_size > MAX_FILE_BYTES or "\0" in _read(path):
            raise Refusal("not-text", "Only a text file of up to 2 MB can be changed. Delete it.")
        _scrub(path, passages)
    except OSError as error:
        raise Refusal("file-unusable", f"{given} was not changed: {error.strerror}.") from None


def _folders(db: Db, home: Home) -> Iterator[tuple[Literal["memory", "workspace"], BotId, Path]]:
    bot_ids = db.column("SELECT bot_id FROM bots")
    yield from (("memory", bot_id, home.memory(bot_id)) for bot_id in bot_ids)
    yield from (("workspace", bot_id, home.scratches(bot_id)) for bot_id in bot_ids)
    yield from (("workspace", each.bot_id, Path(each.path)) for each in grants.active(db, None))


def _files(root: Path) -> Iterator[Path]:
    """Regular files, reached through no link."""
    for folder, folders, names in os.walk(root):
        folders[:] = [name for name in folders if name != ".git"]
        paths = (Path(folder, name) for name in names)
        yield from (path for path in paths if not path.is_symlink() and path.is_file())


def _read(path: Path) -> str:
    with os.fdopen(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
        return file.read().decode(errors="surrogateescape")


def _scrub(path: Path, passages: Passages) -> None:
    old, mode = _read(path), stat.S_IMODE(path.stat().st_mode)
    if (new := passages.scrub_plain(old)) != old:
        write_private(path, new.encode(errors="surrogateescape"))
        path.chmod(mode)


def _printable(path: Path) -> str:
    return os.fsencode(path).decode(errors="replace")
