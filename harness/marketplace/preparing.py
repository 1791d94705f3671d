"""A repository of its own for the part of a bot that is to be public. For a worker only.

No object of the Memory's Git is copied, so its history cannot come along.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from harness import decoding
from harness.access.skill_folders import SKILLS
from harness.bots.records import Bot
from harness.errors import Refusal, require
from harness.files import write_private
from harness.home import Home
from harness.marketplace.records import PreparedRepository
from harness.memory import moving, notes, operations, public_files, snapshots
from harness.memory.records import NOTES, PERSONA
from harness.memory.state import RepositoryState
from harness.memory.worktree import FILE, PROGRAM, Worktree
from harness.portability.export.exporting import files_under
from harness.quoting import clip
from harness.redaction import Redactor
from harness.workspace.paths import printable

if TYPE_CHECKING:
    from harness.memory.repository import Repository

MAX_FILES = 5000
MAX_BYTES = 200_000_000

_README = "README.md"
_RECORD = "botharness/prepared.json"  # In `.git`, so that no clone of anything has one.
_TELLING_CHARACTERS = 20  # A shorter note, such as "Use metric.", may be in a persona by chance.
_MAX_LISTED = 1000

Files = Mapping[str, tuple[int, bytes]]


class Selection(NamedTuple):
    add: tuple[str, ...]
    without: tuple[str, ...]
    held: frozenset[str]  # From guests, until the Human has read them.


class _Record(msgspec.Struct):
    bot_id: str
    files: list[str]


def prepare(
    memory: Repository, home: Home, bot: Bot, folder: Path, chosen: Selection, secrets: Redactor
) -> PreparedRepository:
    """Nothing is written unless every file has passed. `bot` has the persona of its guests."""
    from harness.memory import repository

    try:
        earlier = _earlier_files(home, bot, folder)
        files, left_out = _gather(memory, home.published(bot.bot_id), bot.persona, chosen)
        written = notes.each_in(notes.read(memory.folder, home.real_root))
        first = {} if earlier else {_README: (FILE, _readme(bot))}
        _require_public({**first, **files}, written, secrets)
        if earlier is None:
            repository.initialise(folder)
        # Both lists until the commit is made, so that the next run finishes an interrupted one.
        _record(folder, bot, {*(earlier or ()), *files})
        gone = sorted(set(earlier or ()) - set(files))
        commit, changed = operations.perform(folder, _commit, bot, files, gone)
        _record(folder, bot, files)
    except OSError as error:
        what = clip(printable(str(error.filename or folder)), 200)
        raise Refusal("file-error", f"{what}: {error.strerror}.") from None
    named = [[printable(path) for path in each[:_MAX_LISTED]] for each in (sorted(files), gone)]
    return PreparedRepository(str(folder), commit, changed, named[0], named[1], left_out[:50])


def _earlier_files(home: Home, bot: Bot, folder: Path) -> list[str] | None:
    """None for a folder that is new. Any other repository may have the Memory in its history."""
    require(folder.is_absolute(), "Give the folder's whole path on the host's machine.")
    require(
        not folder.resolve().is_relative_to(home.real_root), "Choose a folder outside the profile."
    )
    if not os.path.lexists(folder) or not any(folder.iterdir()):
        return None
    with suppress(OSError, ValueError):
        record = decoding.from_json((folder / ".git" / _RECORD).read_bytes(), _Record)
        if record.bot_id == bot.bot_id:
            return record.files
    raise Refusal(
        "conflict",
        f"That folder is not empty, and was not prepared for {bot.name}. Name a new one.",
    )


def _gather(
    memory: Repository, copy: Path, persona: str, chosen: Selection
) -> tuple[Files, list[str]]:
    """What guests get comes from their copy, which has no change that the Human has yet to read."""
    if any(path.casefold() == NOTES.casefold() for path in chosen.add):
        raise Refusal("forbidden", f"{NOTES} is never published. Put what is public in a file.")
    own = [SKILLS] if memory.worktree.status(SKILLS) else []
    unwanted = set(files_under(memory, chosen.without))
    published, files, left_out, size = Worktree(copy, copy), {}, [], 0
    for path in (PERSONA, *files_under(memory, [*own, *chosen.add])):
        if path in unwanted or path.casefold() == NOTES.casefold():
            continue
        is_for_guests = path.partition("/")[0] in (PERSONA, *public_files.FOLDERS)
        is_hidden = any(part.startswith(".") for part in path.split("/"))
        source, found = published if is_for_guests else memory.worktree, None
        if path == PERSONA:  # The copy has one only while that is newer.
            found = FILE, persona.encode()
        if not is_hidden or path in chosen.add:
            with suppress(FileNotFoundError):
                found = source.read(path, snapshots.MAX_FILE_BYTES)
        shown = clip(printable(path), 200)
        if found and found[0] in (FILE, PROGRAM):
            files[path], size = found, size + len(found[1])
        elif path not in chosen.held:
            left_out.append(f"{shown}: it is hidden, a link, a cache or too large.")
        if path in chosen.held:
            left_out.append(f"{shown}: its last change waits for `botharness memory publish`.")
        if len(files) > MAX_FILES or size > MAX_BYTES:
            limits = f"{MAX_FILES:,} files and {MAX_BYTES // 10**6} MB"
            raise Refusal("too-large", f"A published bot can have {limits}. Choose fewer.")
    if not files.get(PERSONA, (FILE, b""))[1].strip():
        raise Refusal(
            "not-found",
            f"The bot has no {PERSONA} to publish. Write one, or see whether it waits for "
            "`botharness memory publish`.",
        )
    return files, left_out


def _require_public(files: Files, written: Iterable[str], secrets: Redactor) -> None:
    telling = [note for note in map(_plain, written) if len(note) >= _TELLING_CHARACTERS]
    for path, (_, content) in files.items():
        text, shown = decoding.as_text(content), clip(printable(path), 200)
        if secrets.whole(text) != text:
            raise Refusal(
                "forbidden",
                f"{shown} holds one of this profile's keys or secrets. Take it out, or leave the "
                "file out.",
            )
        plain = _plain(text)
        if note := next((each for each in telling if each in plain), None):
            raise Refusal(
                "forbidden",
                f"{shown} repeats the private note {clip(note, 80)!r}. Take it out of that file or "
                f"of {NOTES}, or leave the file out.",
            )


def _plain(text: str) -> str:
    return " ".join(text.casefold().split()).rstrip(".。")


def _record(folder: Path, bot: Bot, paths: Iterable[str]) -> None:
    (file := folder / ".git" / _RECORD).parent.mkdir(exist_ok=True)
    write_private(file, msgspec.json.encode(_Record(bot.bot_id, sorted(paths))))


def _commit(target: Repository, bot: Bot, files: Files, gone: list[str]) -> tuple[str, bool]:
    """The author's own files stay, such as a licence or a better README."""
    now = snapshots.take(target)
    state = now.state
    branch, base = state.require_branch(), target.tree_of(state.head)
    state.require_no_merge()
    if state.head is None:
        files = {_README: (FILE, _readme(bot)), **files}
    blobs = {path: target.write_blob(*file) for path, file in files.items()}
    tree = target.overlaid(base, {**dict.fromkeys(gone), **blobs})
    if state.head and tree == base:
        return state.head, False
    carried = moving.carried(target, state, tree)
    message = f"{'Update' if state.head else 'Publish'} {bot.name}"
    head = target.write_commit(bot.name, message, tree, state.head)
    moving.move(target, now, RepositoryState(branch, head, tree, carried))
    return head, True


def _readme(bot: Bot) -> bytes:
    """The Memory's own README is the index of its notes."""
    how = (
        "This is a bot for BotHarness. Find it in the Marketplace, or give this URL to "
        f"`botharness marketplace install`. [{PERSONA}]({PERSONA}) says who it is."
    )
    return ("\n\n".join(filter(None, [f"# {bot.name}", bot.description, how])) + "\n").encode()
