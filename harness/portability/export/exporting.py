"""Writing an export. For a worker process."""

from __future__ import annotations

import stat
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import UNSET

from harness.bots import avatars
from harness.bots import registry as bots
from harness.errors import Refusal
from harness.home import Home
from harness.memory import public_files, publications
from harness.memory.records import PERSONA
from harness.memory.snapshots import MAX_FILE_BYTES
from harness.memory.worktree import FILE, PROGRAM, Worktree, require_path
from harness.portability.container import leftovers
from harness.portability.container.space import refusing_file_errors
from harness.portability.container.writing import Packer, packing
from harness.portability.export import access, contents, policies
from harness.portability.export.archive import ArchiveWriter
from harness.portability.export.contents import AVATAR, MEMORY
from harness.portability.export.records import Exported, ExportFacts, Order, Policies, Redaction
from harness.quoting import clip
from harness.store import wal
from harness.store.reader import read_once
from harness.store.transaction import Db
from harness.workspace import bounds
from harness.workspace.paths import printable

if TYPE_CHECKING:
    from harness.memory.repository import Repository

EVERYTHING = "."
_NAMED = 50
_ASKED_CHARACTERS = contents.MAX_PATH_CHARACTERS + 1


def files_under(memory: Repository, paths: Sequence[str]) -> list[str]:
    """What Git ignores is left out: that is where keys and imported archives are kept."""
    found: set[str] = set()
    for path in (each.rstrip("/") for each in paths):
        if path == EVERYTHING:
            tops = [name for name in memory.worktree.listing("") if not bounds.is_git(name)]
        else:
            require_path(path)
            tops = [path]
            if memory.worktree.status(path) is None:
                raise Refusal("not-found", f"The Memory has no file or folder {clip(path, 200)!r}.")
        found.update(file for top in tops for file in memory.worktree.under(top))
    return sorted(file for file in found - {PERSONA} if not _is_ignored(memory, file))


def _is_ignored(memory: Repository, file: str) -> bool:
    """Git cannot be asked of a path of any length, so a long one goes by its start."""
    return memory.git.path_is_ignored(printable(file)[:_ASKED_CHARACTERS])


def write(home: Home, path: Path, order: Order) -> Exported:
    left_out: list[str] = []
    with (
        refusing_file_errors(),
        leftovers.noted(home, path),
        packing(path, contents.KIND) as packer,
    ):
        unpublished = _add_memory(packer, home, order, left_out)
        packer.about = read_once(
            home.database, lambda db: _add_facts(db, home, packer, order, unpublished, left_out)
        )
        wal.flush(home.database)
    if len(left_out) > _NAMED:
        left_out[_NAMED:] = [f"And {len(left_out) - _NAMED:,} more."]
    return Exported(str(path), contents.preview(path), left_out)


def _add_memory(packer: Packer, home: Home, order: Order, left_out: list[str]) -> list[str]:
    """Returns the files for guests that they do not have, judged by the very bytes packed."""
    folder, copy = home.memory(order.bot_id), home.published(order.bot_id)
    worktree, sizes, unpublished = Worktree(folder, folder), {}, []
    for file in order.files:
        if (size := _size_of(worktree, file)) is not None:
            sizes[f"{MEMORY}/{file}"] = size
        else:
            shown = clip(printable(file), contents.MAX_PATH_CHARACTERS)
            left_out.append(f"{shown}: it is a link, too large, unreadable or oddly named.")
    contents.require_room_for(sizes)
    for entry in sizes:
        found = worktree.read(file := entry.removeprefix(f"{MEMORY}/"), MAX_FILE_BYTES)
        if found is None or found[0] not in (FILE, PROGRAM):
            raise Refusal("conflict", f"{entry} changed while it was being read. Try again.")
        packer.add_bytes(entry, found[1], program=found[0] == PROGRAM)
        if public_files.is_withheld(copy, file, found[1]):
            unpublished.append(file)
    return unpublished


def _size_of(worktree: Worktree, file: str) -> int | None:
    """None for what an export cannot hold."""
    with suppress(PermissionError):
        status = worktree.status(file) if contents.can_travel(file) else None
        if status and stat.S_ISREG(status.st_mode) and status.st_size <= MAX_FILE_BYTES:
            is_readable = status.st_mode & stat.S_IRUSR or worktree.read(file, MAX_FILE_BYTES)
            return status.st_size if is_readable else None
    return None


def _add_facts(
    db: Db, home: Home, packer: Packer, order: Order, unpublished: list[str], left_out: list[str]
) -> ExportFacts:
    (bot,), choice = avatars.with_recipes(db, [bots.get(db, order.bot_id)]), order.choice
    if picture := avatars.find(db, bot.bot_id, bot.avatar or ""):
        packer.add_bytes(AVATAR, picture)
    if publications.persona(db, bot) != bot.persona:
        unpublished = [PERSONA, *unpublished]
    archive = ArchiveWriter(db, home, packer, order, left_out)
    archive.require_picked()
    archive.add_tombstones()
    return ExportFacts(
        version=contents.VERSION,
        export_id=order.export_id,
        exported_at=time.time(),
        name=bot.name,
        description=bot.description,
        persona=bot.persona,
        recipe=bot.recipe or UNSET,
        unpublished=tuple(unpublished) or UNSET,
        policies=policies.gather(db, bot.bot_id, left_out) if choice.policies else Policies(),
        channels=tuple(map(archive.add_channel, order.channels)),
        admissions=archive.add_attention() if choice.attention else 0,
        outbox=archive.add_outbox() if choice.outbox else 0,
        access=access.gather(
            db,
            bot.bot_id,
            chosen=choice.access,
            outbox=choice.outbox,
            named=Redaction.OTHERS not in choice.redact,
        ),
    )
