"""Restore: unpack beside the old state, make the copy harmless, and commit with one rename."""

import os
import time
from functools import partial
from pathlib import Path

import msgspec

from harness.access import grants
from harness.bots import registry as bots
from harness.browser import extensions
from harness.computer import access as computer
from harness.errors import Refusal
from harness.files import swap_in, sync_file, sync_folder
from harness.home import Home
from harness.machines import registry as machines
from harness.memory import publications
from harness.portability.backup import (
    contents,
    git_config,
    keeping,
    markers,
    rekeying,
    saving,
    temporary,
)
from harness.portability.backup.meter import Meter
from harness.portability.backup.records import KIND, Backup, Obstacle, Progress, Summary
from harness.portability.container.layout import Entry
from harness.portability.container.reading import Container, path_of
from harness.portability.container.space import refusing_file_errors
from harness.providers import dispatch, outbox
from harness.providers.records import Intent, IntentState
from harness.purge import ledger, purging
from harness.store import copies, schema
from harness.store.transaction import Db, Tx
from harness.workspace.paths import printable

_IN_DOUBT = "It was not settled when the backup was made."
_MOST_NAMED = 200
# These become the names of files and folders.
_NAMES = """
    SELECT bot_id AS name FROM bots UNION ALL SELECT session_id FROM sessions
    UNION ALL SELECT audience_id FROM audiences UNION ALL SELECT audience_id FROM sessions
    UNION ALL SELECT bot_id FROM audiences
    UNION ALL SELECT file_id FROM attachments UNION ALL SELECT config ->> 'key_id' FROM models
    UNION ALL SELECT config ->> 'headers_id' FROM models
    UNION ALL SELECT config ->> 'server_id' FROM mcp_servers
    UNION ALL SELECT config ->> 'bot_id' FROM mcp_servers
    UNION ALL SELECT coalesce(nullif(config ->> 'slug', ''), config ->> 'name') FROM mcp_servers"""


def restore(
    home: Home, path: Path, replace: bool = False, progress: Progress | None = None
) -> Summary:
    """The profile's keys and gateway token stay as they are, also when it is replaced."""
    with refusing_file_errors():
        _open(path)  # A wrong file is refused before the folder is made.
    with markers.stopped(home):
        if home.database.exists() and not replace:
            raise Refusal(
                "conflict",
                f"{home.root} holds a profile. Choose another folder, or replace it. See "
                "`botharness backup import --replace`.",
            )
        try:
            summary = stage(home, path, folder := temporary.create(home, "stage"), progress)
            kept = commit(home, folder)
        except BaseException:
            temporary.clear(home, "stage")
            raise
        markers.before_open(home)
        return msgspec.structs.replace(summary, kept=kept)


def stage(home: Home, path: Path, folder: Path, progress: Progress | None = None) -> Summary:
    """All of a Restore but the commit. It only reads the profile, whose host may be running."""
    with refusing_file_errors():
        container, summary = _open(path)
        _check(home, path, summary.backup)
        (begun := folder / "begun").touch()
        (staged := Home(folder / "profile")).create()
        torn = {each.path for each in summary.backup.omissions if each.why is Obstacle.CHANGED}
        container.unpack(staged.root, Meter(progress, container.size), partial(_is_wanted, torn))
        lacks = _prepare(staged, home, summary.backup)
        # A purge removes files by their ids, so it comes only after those were checked.
        unpurged = purging.replay(staged, time.time()) if ledger.entries(staged) else []
        with begun.open("r+b") as file:
            file.write(msgspec.json.encode(lacks))
        os.sync()  # One flush for all the files is ten times as fast as one for each.
        begun.rename(folder / "ready")  # Fails if the folder was cleared meanwhile.
        named = tuple(map(printable, unpurged[:_MOST_NAMED]))
        return msgspec.structs.replace(summary, unpurged=named)


def commit(home: Home, folder: Path) -> int:
    """Under the writer lease, with the database closed. `markers.finish` does the rest.

    Returns how many of the profile's files and folders stay, as the backup could not hold them.
    """
    with refusing_file_errors():
        if not (folder / "ready").exists():
            raise temporary.gone()
        staged = Home(folder / "profile")
        ledger.merge(staged, ledger.checkpoint(home))  # It only ever grows.
        with copies.editing(staged.database, time.time()) as tx:
            rekeying.apply(tx, home)  # Only now, since a key may have changed after the staging.
        with staged.database.open("rb") as file:
            sync_file(file.fileno())
        sync_folder(staged.root)
        lacks = msgspec.json.decode((folder / "ready").read_bytes(), type=set[str])
        kept = keeping.plan(home, staged.root, lacks)
        swap_in(staged.root, home.root / markers.COMMITTED)
        return kept


def _open(path: Path) -> tuple[Container, Summary]:
    container = Container(path, KIND)
    summary = saving.summarise(path, container)
    if summary.backup.generation > len(schema.generations()):
        raise Refusal(
            "upgrade-required",
            f"{path} was made by BotHarness {summary.backup.version}. Upgrade this one.",
        )
    return container, summary


def _check(home: Home, path: Path, backup: Backup) -> None:
    for name in (*contents.FOLDERS, *contents.SESSION_FOLDERS):
        if path.resolve().is_relative_to(home.real_root / name):
            raise Refusal("invalid-params", "Move the backup out of the profile first.")
        if os.path.lexists(home.root / name) and not home.database.exists():
            raise Refusal(
                "conflict",
                f"{home.root} is no profile, and a restore would delete its {name!r}. "
                "Choose another folder, or move that away.",
            )
    if backup.transfer and backup.transfer in (markers.departure(home) or "").split():
        raise Refusal(
            "conflict",
            "This transfer gave the profile to another host, so importing it here would let both "
            "run. See `botharness transfer cancel --help`.",
        )


def _is_wanted(torn: set[str], entry: Entry) -> bool:
    path = path_of(entry)
    if path in (contents.DATABASE, contents.LEDGER):
        return entry.kind == "file"
    return contents.belongs(path, entry.kind) and not (torn and printable(path) in torn)


def _prepare(staged: Home, home: Home, backup: Backup) -> list[str]:
    """Returns what the backup could not hold."""
    copies.adopt(staged.database)
    ledger.merge(staged, ledger.checkpoint(home))
    remotes = {each.bot_id: each.name for each in backup.dependencies if each.kind == "remote"}
    with copies.editing(staged.database, time.time()) as tx:
        _require_plain_names(tx)
        _suspend(tx, planned=bool(backup.transfer))
        lacks = keeping.lacking(tx, home, backup)
        for bot_id in tx.column("SELECT bot_id FROM bots"):  # A deleted one keeps its Memory.
            git_config.write(staged.memory(bot_id), remotes.get(bot_id), home.memory(bot_id))
    # Every part is staged, if only empty, so that each replaces the old profile's.
    for name in (*contents.FOLDERS, *contents.SESSION_FOLDERS):
        (staged.root / name).mkdir(exist_ok=True)
    (staged.root / markers.ARRIVED).write_text(backup.transfer or "", "utf-8")
    (staged.root / markers.DEPARTED).touch()
    return lacks


def _require_plain_names(db: Db) -> None:
    if db.rows(f"SELECT 1 FROM ({_NAMES}) WHERE name = '' OR name GLOB '*[^A-Za-z0-9_-]*' LIMIT 1"):
        raise Refusal("file-altered", "The backup holds an id that BotHarness cannot have made.")


def _suspend(tx: Tx, *, planned: bool) -> None:
    bots.deactivate_all(tx)
    grants.unmap_all(tx)
    machines.close_all(tx)
    computer.leave_screens(tx)
    extensions.unpair_all(tx)
    publications.set_all_unreviewed(tx)
    for intent in tx.all(Intent, f"SELECT * FROM {outbox.OPEN}"):
        # A source that went on running may also have sent what was only queued.
        if not planned or intent.state is IntentState.SENDING:
            dispatch.stop(tx, intent, "restored", _IN_DOUBT, doubted=True)
