"""Making a Profile Backup. It only reads the profile, so its host may be running or stopped."""

import os
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from importlib.metadata import version
from pathlib import Path

from msgspec import structs

from harness.access import exposure
from harness.assignments import directory, requests
from harness.attachments import catalog
from harness.audiences import registry as audiences
from harness.audiences.records import Audience
from harness.bots import registry as bots
from harness.bots.records import Pause
from harness.errors import Refusal
from harness.files import Found, unless_gone
from harness.home import Home
from harness.orchestration import lifecycle
from harness.portability.backup import barrier, contents, markers, readiness, removals, survey
from harness.portability.backup.meter import Meter
from harness.portability.backup.records import (
    KIND,
    Backup,
    BackupSize,
    Obstacle,
    Omitted,
    Progress,
    Summary,
)
from harness.portability.container import leftovers
from harness.portability.container.reading import Container
from harness.portability.container.space import refusing_file_errors, require_room
from harness.portability.container.writing import Packer, packing
from harness.purge import ledger
from harness.sessions import log, ownership
from harness.store import copies, schema, tables
from harness.store.lease import writer_lease
from harness.store.transaction import Db, Tx
from harness.workspace.paths import printable

_ATTEMPTS = 3


class _Overtaken(Exception):
    pass


def save(
    home: Home,
    path: Path,
    sessions: bool = True,
    progress: Progress | None = None,
    transfer: str | None = None,
    replace: bool = False,
    announce: Callable[[BackupSize], object] = lambda _: None,
) -> Summary:
    """If something is purged or deleted meanwhile, it begins again, so the file lacks that too."""
    with refusing_file_errors():
        if (home.root / markers.COMMITTED).exists():
            with writer_lease(home):
                markers.finish(home)
        check_target(home, path, replace)
        for _ in range(_ATTEMPTS):
            with suppress(_Overtaken), leftovers.noted(home, path):
                _write(home, path, sessions, progress, transfer, announce)
                return summarise(path, Container(path, KIND))
    raise Refusal("conflict", "Purges or deletions kept overtaking the backup. Try again.")


def measure(home: Home, sessions: bool = True) -> BackupSize:
    with refusing_file_errors():
        require_profile(home)
        return _size(home, survey.take(home.root, _folders(sessions)))


def _folders(sessions: bool) -> list[str]:
    return [*contents.FOLDERS, *contents.SESSION_FOLDERS * sessions]


def _size(home: Home, found: survey.Survey) -> BackupSize:
    parts = {"database": home.database_bytes(), **found.sizes}
    total = sum(parts.values())
    twice = parts["database"] + found.sizes["memory"]  # Copied, and then packed.
    return BackupSize(total, parts, total + twice, len(_omissions(home, found.excluded)))


def _write(
    home: Home,
    path: Path,
    sessions: bool,
    progress: Progress | None,
    transfer: str | None,
    announce: Callable[[BackupSize], object],
) -> None:
    has_removed = removals.watch(home)
    found = survey.take(home.root, folders := _folders(sessions))
    folders.remove("memory")
    announce(size := _size(home, found))
    require_room(path.parent, size.needed_bytes)  # With no gain from compression.
    with ExitStack() as cleanup, packing(path, KIND, Meter(progress, 2 * size.bytes)) as packer:
        spool = cleanup.enter_context(leftovers.spool_beside(path))
        copy = cleanup.enter_context(copies.unnamed(leftovers.snapshot_of(path)))
        mirror = barrier.Mirror(home, spool, found.excess)
        with copies.snapshot(home.database, copy, mirror.cut, _attachments) as named:
            omitted = mirror.pack(packer)
            omitted |= _pack_files(packer, home, folders, found.excess, named)
        with copies.editing(copy, time.time(), compact=not sessions) as tx:
            if not sessions:
                _leave_out_sessions(tx)
            packer.about = _describe(tx, home, sessions, transfer, _still_wanted(tx, omitted))
        packer.add_file(contents.DATABASE, copy.file)
        packer.last_check = partial(copies.require_sound, copy)
        packer.add_bytes(contents.LEDGER, ledger.checkpoint(home))
        if mirror.is_outdated() or has_removed():
            raise _Overtaken


def _attachments(db: Db) -> set[str]:
    return set(db.column("SELECT 'attachments/' || file_id FROM attachments"))


def _pack_files(
    packer: Packer, home: Home, folders: list[str], excess: survey.Excluded, named: set[str]
) -> dict[str, Obstacle]:
    """Of the attachments, just the `named`. Returns what is left out."""
    omitted = dict.fromkeys(sorted(named), Obstacle.MISSING)
    for folder in folders:
        for path, found, why in survey.with_repacked(home.root, folder, excess):
            if folder != "attachments" or path in named:
                with unless_gone():
                    if reason := why or _pack(packer, path, found):
                        omitted[path] = reason
                    else:
                        omitted.pop(path, None)
    return omitted


def _pack(packer: Packer, path: str, found: Found) -> Obstacle | None:
    """It may have changed since it was found."""
    if found.is_folder:
        packer.add_folder(path)
    elif found.is_link:
        packer.add_link(path, os.readlink(found.name, dir_fd=found.parent))
    else:
        try:
            file = found.open()
        except PermissionError:
            return Obstacle.UNREADABLE
        with file:
            grown = os.fstat(file.fileno()).st_size - found.status.st_size
            if grown > survey.MOST_HOLE_BYTES or not packer.add_file(path, file):
                return Obstacle.CHANGED
    return None


def _still_wanted(tx: Tx, omitted: dict[str, Obstacle]) -> dict[str, Obstacle]:
    """Less each attachment that was in no message, and that the host has discarded since."""
    wanted = dict(omitted)
    for path, why in omitted.items():
        file_id = path.removeprefix("attachments/")
        if why is Obstacle.MISSING and catalog.UNUSED.due_at(tx, file_id) is not None:
            catalog.discard(tx, file_id)
            del wanted[path]
    return wanted


def inspect(path: Path, progress: Progress | None = None) -> Summary:
    """Checks every hash, and writes nothing."""
    with refusing_file_errors():
        container = Container(path, KIND)
        container.verify(Meter(progress, container.size))
        return summarise(path, container)


def glance(path: Path, progress: Progress | None = None) -> Summary:
    """Reads and checks only the manifest."""
    with refusing_file_errors():
        return summarise(path, Container(path, KIND))


def summarise(path: Path, container: Container) -> Summary:
    size, backup = path.stat().st_size, container.about(Backup)
    if not backup.omissions:  # A file from 0.1.0 names only these.
        foreign = [Omitted(name, Obstacle.FOREIGN) for name in backup.left_out]
        backup = structs.replace(backup, omissions=foreign)
    counts = len(backup.bots), len(backup.omissions)
    return Summary(str(path), size, container.size, len(container.entries), backup, *counts)


def require_profile(home: Home) -> None:
    if not home.database.exists():
        raise Refusal("not-found", f"There is no profile in {home.root}. Check --home.")


def check_target(home: Home, path: Path, replace: bool = False) -> None:
    require_profile(home)
    folder = path.parent.resolve()
    if folder.is_relative_to(home.real_root) and folder.parent != home.transit.resolve():
        raise Refusal("invalid-params", "Put the backup outside the profile's own folder.")
    if not path.exists() or (path.is_file() and not path.stat().st_size):  # As `mktemp` leaves it.
        return
    if not _is_backup(path):
        raise Refusal("conflict", f"{path} exists, and is not a backup. Choose another name.")
    if not replace:
        raise Refusal(
            "conflict",
            f"{path} exists already. Choose another name, or replace it. See "
            "`botharness backup export --replace`.",
        )


def _is_backup(path: Path) -> bool:
    try:
        return path.is_file() and Container(path, KIND) is not None
    except Refusal:
        return False


def _leave_out_sessions(tx: Tx) -> None:
    """Each bot starts afresh, and no Assignment can go on without its log."""
    for assignment_id in tx.column("SELECT assignment_id FROM assignments"):
        requests.close(tx, directory.get(tx, assignment_id))
    fresh: list[Audience] = []
    for bot_id, pause in bots.pauses(tx).items():
        bots.set_pause(tx, bot_id, Pause.HUMAN)  # Or the reset would resume it.
        lifecycle.reset(tx, bots.get(tx, bot_id))
        bots.set_pause(tx, bot_id, pause)
        fresh.append(Audience(bot_id))
        for visitors in audiences.of_bot(tx, bot_id):
            lifecycle.start_afresh(tx, visitors.audience)
            fresh.append(visitors.audience)
    successors = filter(None, (ownership.find_orchestrator(tx, each) for each in fresh))
    exposed = [each for each in successors if exposure.Circle(tx, each).is_exposed()]
    tables.leave_out_sessions(tx)
    for session in exposed:
        exposure.inherit(tx, session.session_id)
    log.load_all_from_start(tx)


def _describe(
    tx: Tx, home: Home, sessions: bool, transfer: str | None, omitted: survey.Excluded
) -> Backup:
    omissions = _omissions(home, omitted)
    everyone = [bots.get(tx, bot_id) for bot_id in bots.pauses(tx)]
    return Backup(
        created_at=tx.now,
        version=version("botharness"),
        generation=len(schema.generations()),
        bots={bot.bot_id: bot.name for bot in everyone},
        sessions=sessions,
        dependencies=[
            structs.replace(each, fix=None)
            for bot in everyone
            for each in readiness.dependencies(tx, home, bot)
        ],
        missing_files=sum(each.why is Obstacle.MISSING for each in omissions),
        left_out=[each.path for each in omissions if each.why is Obstacle.FOREIGN],
        transfer=transfer,
        omissions=omissions,
    )


def _omissions(home: Home, omitted: survey.Excluded) -> list[Omitted]:
    """The likeliest to be missed come first."""
    foreign = contents.without_rule(each.name for each in home.root.iterdir())
    named = {**omitted, **dict.fromkeys(foreign, Obstacle.FOREIGN)}
    order = {why: number for number, why in enumerate(Obstacle)}
    omissions = (Omitted(printable(path), why) for path, why in named.items())
    return sorted(omissions, key=lambda each: (order[each.why], each.path))
