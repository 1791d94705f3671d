"""Making a Profile Backup. It only reads the profile, so its host may be running or stopped."""

import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from importlib.metadata import version
from pathlib import Path

from msgspec import structs

from harness.assignments import directory, requests
from harness.attachments import catalog
from harness.audiences import registry as audiences
from harness.bots import registry as bots
from harness.bots.records import Pause
from harness.errors import Refusal
from harness.home import Home
from harness.orchestration import lifecycle
from harness.portability.backup import barrier, contents, markers, readiness, removals
from harness.portability.backup.meter import Meter
from harness.portability.backup.records import KIND, Backup, Progress, Summary
from harness.portability.container.reading import Container
from harness.portability.container.space import refusing_file_errors, require_room
from harness.portability.container.writing import Packer, packing, partial_of
from harness.purge import ledger
from harness.sessions import log
from harness.store import copies, schema, tables
from harness.store.lease import writer_lease
from harness.store.transaction import Db, Tx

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
) -> Summary:
    """If something is purged or deleted meanwhile, it begins again, so the file lacks that too."""
    with refusing_file_errors():
        if (home.root / markers.COMMITTED).exists():
            with writer_lease(home):
                markers.finish(home)
        check_target(home, path, replace)
        for _ in range(_ATTEMPTS):
            with suppress(_Overtaken):
                _write(home, path, sessions, progress, transfer)
                return summarise(path, Container(path, KIND))
    raise Refusal("conflict", "Purges or deletions kept overtaking the backup. Try again.")


def _write(
    home: Home, path: Path, sessions: bool, progress: Progress | None, transfer: str | None
) -> None:
    has_removed = removals.watch(home)
    folders = [*contents.FOLDERS, *contents.SESSION_FOLDERS * sessions]
    folders.remove("memory")
    twice = home.database_bytes() + contents.size(home.root, ["memory"])  # Copied, and then packed.
    total = twice + contents.size(home.root, folders)
    require_room(path.parent, total + twice)  # With no gain from compression.
    with ExitStack() as cleanup, packing(path, KIND, Meter(progress, 2 * total)) as packer:
        scratch = cleanup.enter_context(_scratch(path))
        mirror = barrier.Mirror(home, cleanup.enter_context((scratch / "memories").open("w+b")))
        copy = scratch / contents.DATABASE
        with copies.snapshot(home.database, copy, mirror.cut, _attachments) as named:
            mirror.pack(packer)
            absent, unfit = _pack_files(packer, home, folders, named)
        with copies.editing(copy, time.time(), compact=not sessions) as tx:
            if not sessions:
                _leave_out_sessions(tx)
            about = _describe(tx, home, sessions, transfer, _count_missing(tx, absent))
            packer.about = structs.replace(about, unfit_files=unfit)
        with copy.open("rb") as file:
            packer.add_file(contents.DATABASE, file)
        packer.last_check = partial(copies.require_sound, copy)
        packer.add_bytes(contents.LEDGER, ledger.checkpoint(home))
        if mirror.is_outdated() or has_removed():
            raise _Overtaken


def _attachments(db: Db) -> set[str]:
    return set(db.column("SELECT 'attachments/' || file_id FROM attachments"))


def _pack_files(
    packer: Packer, home: Home, folders: list[str], named: set[str]
) -> tuple[set[str], int]:
    """Of the attachments, just the `named`.

    Returns those of them that are not on disk, and how many other files were unfit.
    """
    packed: set[str] = set()
    unfit: list[str] = []
    for folder in folders:
        wanted = named.__contains__ if folder == "attachments" else bool
        packed |= contents.pack(packer, home.root, folder, wanted, unfit)
    return named - packed, len(unfit)


def _count_missing(tx: Tx, absent: set[str]) -> int:
    missing = 0
    for path in absent:
        file_id = path.removeprefix("attachments/")
        if catalog.UNUSED.due_at(tx, file_id) is None:
            missing += 1
        else:  # It was in no message, and the host has discarded it since.
            catalog.discard(tx, file_id)
    return missing


def clear_leftovers(path: Path) -> None:
    """Of a backup that was killed."""
    shutil.rmtree(_scratch_of(path), ignore_errors=True)
    with suppress(OSError):
        partial_of(path).unlink()


def inspect(path: Path, progress: Progress | None = None) -> Summary:
    """Checks every hash, and writes nothing."""
    with refusing_file_errors():
        container = Container(path, KIND)
        container.verify(Meter(progress, container.size))
        return summarise(path, container)


def summarise(path: Path, container: Container) -> Summary:
    size, backup = path.stat().st_size, container.about(Backup)
    return Summary(str(path), size, container.size, len(container.entries), backup)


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
            f"{path} exists already. Choose another name, or use `backup export --replace`.",
        )


def _is_backup(path: Path) -> bool:
    try:
        return path.is_file() and Container(path, KIND) is not None
    except Refusal:
        return False


def _scratch_of(path: Path) -> Path:
    """One name for each target, so the next try clears away what a killed one left."""
    return path.with_name(f".{path.name}.snapshot")


@contextmanager
def _scratch(path: Path) -> Iterator[Path]:
    folder = _scratch_of(path)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(mode=0o700)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _leave_out_sessions(tx: Tx) -> None:
    """Each bot starts afresh, and no Assignment can go on without its log."""
    for assignment_id in tx.column("SELECT assignment_id FROM assignments"):
        requests.stop(tx, directory.get(tx, assignment_id), news=False)
    for bot_id, pause in bots.pauses(tx).items():
        bots.set_pause(tx, bot_id, Pause.HUMAN)  # Or the reset would resume it.
        lifecycle.reset(tx, bots.get(tx, bot_id))
        bots.set_pause(tx, bot_id, pause)
        for visitors in audiences.of_bot(tx, bot_id):
            lifecycle.start_afresh(tx, visitors.audience)
    tables.leave_out_sessions(tx)
    log.load_all_from_start(tx)


def _describe(tx: Tx, home: Home, sessions: bool, transfer: str | None, missing: int) -> Backup:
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
        missing_files=missing,
        left_out=contents.without_rule(each.name for each in home.root.iterdir()),
        transfer=transfer,
    )
