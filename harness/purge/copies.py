"""Copies in files, and the files that a reading turn has written.

Spilled output and notes are the Host's to clean. Any other file changes only if it was listed.
"""

import os
import stat
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from harness.access import grants, reach
from harness.audiences.records import Audience
from harness.errors import Refusal
from harness.files import Found, walk, write_private
from harness.home import Home
from harness.ids import SessionId
from harness.memory import notes
from harness.memory.records import NOTES
from harness.purge import steps, undoing
from harness.purge.passages import Passages
from harness.purge.records import FileCopy, FilePlace
from harness.purge.rows import Survey
from harness.purge.steps import Chore
from harness.purge.trace import Choices, Trace
from harness.sessions import ownership, stored
from harness.store.transaction import Db
from harness.workspace.paths import printable

# The search of Memory and Workspaces stops here, and says so.
MAX_FILES = 20_000
MAX_FILE_BYTES = 2 * 2**20
MAX_TOTAL_BYTES = 100 * 2**20
_MAX_DEPTH = 100


class Left(NamedTuple):
    """A note, a file or a folder that reading turns have left."""

    key: str
    path: Path | None = None
    chore: Chore | None = None  # None for a note, and where nothing can be undone.
    remains: str = ""  # Of a file's text, after the chore.
    stays: bool = False  # Some of what they wrote may be there after the chore.
    first_row: int = 0


def spilled(
    db: Db, home: Home, trace: Trace, choices: Choices, survey: Survey
) -> Iterator[tuple[Path, Chore]]:
    """What a reading turn has spilled goes whole. Other output loses its copies."""
    for root_id in trace.active:
        for found in _files(home.output(root_id)):
            with suppress(OSError), found.open() as file:
                if trace.prefilter.passes(file.read(MAX_TOTAL_BYTES)):
                    trace.holding_output.add((root_id, found.path))
    trace.active.clear()
    for root_id, name in sorted(trace.spilled | trace.holding_output):
        key, path = f"spilled_output:{root_id}", home.output(root_id) / name
        if not _is_plain_file(path) or not ownership.exists(db, root_id):
            continue
        if (root_id, name) in trace.spilled:
            survey.copies[key] = "spilled_output"
            yield from steps.removals([path])
            continue
        whose = ownership.get(db, root_id).audience
        found_in = trace.scrubber(trace.passages(whose))
        with suppress(OSError):  # The Sessions may be running.
            old = _read(path)
            is_changed = found_in.scrub(old) != old
            if is_changed and (whose in trace.audiences or key in choices.also):
                survey.copies[key] = "spilled_output"
                yield path, partial(_change, path, found_in.scrub)
            elif found_in.changed:
                survey.list_match(key, whose, found_in.passages.excerpt(found_in.changed[0]))


def of_notes(home: Home, trace: Trace, choices: Choices) -> Iterator[tuple[Path, Chore]]:
    """They would put it back into the next request."""
    for audience in sorted(trace.audiences):
        path = _notes_of(home, audience)
        gone = {
            note
            for key, note in trace.notes.items()
            if trace.published[key].whose == audience and choices.takes_whole(trace, key)
        }
        change = partial(_without_notes, gone, trace.target.marks)
        with suppress(OSError):
            if change(old := _read(path)) != old:
                yield path, partial(_change, path, change)


def published(db: Db, home: Home, trace: Trace) -> Iterator[Left]:
    """Those that are still there. A forgotten audience's go whole, or are in a granted folder."""
    scratches: list[Path] = []
    for key, each in trace.published.items():
        if each.place == "scratch" and reach.fixed(db, worked := _session_of(key)).machine_id:
            yield Left(key, Path(reach.folder(db, home, each.whose, worked)), stays=True)
        elif each.place == "scratch" and next(
            walk(folder := _scratch(home, each.whose, key)), None
        ):
            if _did_other_work(db, trace, SessionId(folder.name)):
                yield Left(key, folder, stays=True)
            else:
                scratches.append(folder)
                yield Left(key, *steps.removals([folder])[0])
        elif each.place == "notes":
            with suppress(OSError):
                if trace.notes[key] in notes.each_in(_read(_notes_of(home, each.whose))):
                    yield Left(key)
    for key, written in trace.written.items():
        is_touched = written.first_row or written.unanswered
        if not is_touched or trace.target.takes_all_of(written.session.audience):
            continue
        allowed = None
        try:
            what = (
                home,
                allowed := reach.of(db, home, written.session),
                written,
                trace.target.words,
            )
            path, is_changed, remains, is_complete = undoing.look(*what)
        except Refusal as refusal:  # As when its Grant is gone.
            if allowed is None or allowed.on_machine or refusal.code != "not-found":
                yield Left(key, Path(written.path), stays=True)
            continue
        if not any(map(path.is_relative_to, scratches)):
            chore = partial(undoing.undo, *what) if is_changed else None
            yield Left(key, path, chore, remains or "", not is_complete, written.first_row or 0)


def _did_other_work(db: Db, trace: Trace, session_id: SessionId) -> bool:
    """Whether the Assignment has had a turn that did not read it, and may have left results."""
    last = next(stored.read(db, session_id, backwards=True))
    return not trace.readers[session_id].turns.issuperset(range(1, last.turn + 1))


def unlogged_scratches(db: Db, home: Home, trace: Trace, choices: Choices) -> Iterator[Path]:
    """Those that only the ledger knows of."""
    for key, _ in choices.published:
        place, _, session_id = key.partition(":")
        if place == "scratch" and key not in trace.published:
            with suppress(Refusal):
                yield _scratch(home, ownership.get(db, session_id).audience, key)


def search(db: Db, home: Home, trace: Trace, going: dict[Path, str]) -> tuple[list[FileCopy], bool]:
    """The files that will still hold a passage, and whether every file was read.

    `going` has what is to remain of each file or folder that is listed.
    """
    copies: dict[Path, FileCopy] = {}
    complete, room = True, MAX_TOTAL_BYTES
    cleaned = {_notes_of(home, each) for each in trace.audiences}
    candidates = (
        (place, whose, root / found.path, found)
        for place, whose, root in _folders(db, home)
        if not trace.target.takes_all_of(whose)
        for found in _files(root)
    )
    prefixes = tuple(f"{each}/" for each, remains in going.items() if not remains)
    for place, whose, path, found in islice(candidates, MAX_FILES):
        if f"{path}/".startswith(prefixes):
            continue
        if found.status.st_size > min(room, MAX_FILE_BYTES):
            complete = False
            continue
        room -= found.status.st_size
        try:
            with found.open() as file:
                text = file.read(MAX_FILE_BYTES).decode(errors="surrogateescape")
        except OSError:
            complete = False
            continue
        text = going.get(path, text)
        text = trace.target.marks.scrub(text) if path in cleaned else text
        if (passages := _sought(trace, place, whose)).are_in(text):
            excerpt = printable(passages.excerpt(text))
            copies.setdefault(path, FileCopy(place, whose.bot_id, printable(str(path)), excerpt))
    return list(copies.values()), complete and next(candidates, None) is None


def scrub_one(db: Db, home: Home, trace: Trace, given: str) -> None:
    path = Path(given)
    owners = [
        (place, whose) for place, whose, root in _folders(db, home) if path.is_relative_to(root)
    ]
    if "\0" in given or not owners or os.path.realpath(path) != given or ".git" in path.parts:
        raise Refusal("not-found", "That is no file of a Memory or a granted folder.")
    try:
        if not path.is_file() or path.stat().st_size > MAX_FILE_BYTES or "\0" in _read(path):
            raise Refusal("not-text", "Only a text file of up to 2 MB can be changed. Delete it.")
        for place, whose in owners:
            _change(path, _sought(trace, place, whose).scrub)
    except OSError as error:
        raise Refusal("file-unusable", f"{given} was not changed: {error.strerror}.") from None


def _scratch(home: Home, whose: Audience, key: str) -> Path:
    return reach.scratches(home, whose) / _session_of(key)


def _session_of(key: str) -> SessionId:
    return SessionId(key.partition(":")[2])


def _notes_of(home: Home, audience: Audience) -> Path:
    return Path(reach.own_root(home, audience).path, NOTES)


def _without_notes(gone: set[str], marks: Passages, content: str) -> str:
    lines = content.splitlines(keepends=True)
    return marks.scrub("".join(line for line in lines if gone.isdisjoint(notes.each_in(line))))


def _sought(trace: Trace, place: FilePlace, whose: Audience) -> Passages:
    if place == "workspace" and whose.is_home:  # Members write in a granted folder too.
        whose = next((each for each in trace.audiences if each.bot_id == whose.bot_id), whose)
    return trace.passages(whose)


def _folders(db: Db, home: Home) -> Iterator[tuple[FilePlace, Audience, Path]]:
    """Those of guests, members and desktops come last, so they cannot use up the search."""
    homes = [Audience(bot_id) for bot_id in db.column("SELECT bot_id FROM bots")]
    yield from (("memory", each, home.memory(each.bot_id)) for each in homes)
    yield from (("workspace", each, home.scratches(each.bot_id)) for each in homes)
    for grant in grants.usable(db, None):
        yield "workspace", Audience(grant.bot_id), Path(grant.path)
    yield from (("memory", each, home.published(each.bot_id)) for each in homes)
    for row in db.rows("SELECT bot_id, audience_id FROM audiences"):
        yield "workspace", (visitors := Audience(*row)), home.audience(*visitors)
        yield "workspace", visitors, reach.scratches(home, visitors)
    yield from (("workspace", each, home.desktop(each.bot_id)) for each in homes)


def _files(root: Path) -> Iterator[Found]:
    every = walk(root, lambda each: each.name != ".git" and each.depth < _MAX_DEPTH)
    return (each for each in every if each.is_file)


def _is_plain_file(path: Path) -> bool:
    return os.path.isfile(path) and os.path.realpath(path) == str(path)  # noqa: PTH113 - Never raises.


def _read(path: Path) -> str:
    with os.fdopen(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
        status = os.fstat(file.fileno())
        if not stat.S_ISREG(status.st_mode) or status.st_size > 10 * MAX_TOTAL_BYTES:
            raise OSError(0, "It is no text file")
        return file.read().decode(errors="surrogateescape")


def _change(path: Path, change: Callable[[str], str]) -> None:
    with suppress(FileNotFoundError):
        if (text := change(old := _read(path))) != old:
            mode = stat.S_IMODE(path.stat().st_mode)
            write_private(path, text.encode(errors="surrogateescape"))
            path.chmod(mode)
