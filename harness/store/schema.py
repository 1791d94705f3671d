"""The one Schema Generation of the whole database.

A module of `harness` contributes `schema.N.sql` to generation N. An upgrade runs on a copy that is
checked and then swapped in, so a failure or a crash leaves the old database as it was.
"""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import apsw

from harness.errors import Refusal
from harness.files import swap_in
from harness.store import wal
from harness.store.faults import DatabaseUnavailable

APPLICATION_ID = int.from_bytes(b"BotH")

_SMALLEST_BYTES = 512  # One page.


def generations() -> list[str]:
    """The SQL that makes each generation from the one before."""
    modules = Path(__file__).parent.parent
    scripts: list[str] = []
    while steps := sorted(modules.glob(f"*/schema.{len(scripts) + 1}.sql")):
        scripts.append("\n".join(step.read_text("utf-8") for step in steps))
    return scripts


def upgrade(path: Path, scripts: Sequence[str]) -> None:
    """Bring the database at `path` to the newest generation, creating it if need be."""
    _refuse_remains(path)
    # A new one is swapped in whole too, so a file with no database in it can only be damage.
    with closing(apsw.Connection(str(path) if path.exists() else ":memory:")) as current:
        # Closing would otherwise fold a leftover log into a file that may not be ours to change.
        current.config(apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1)
        generation = generation_of(current, newest=len(scripts))
        if generation == len(scripts):
            return
        # Leaving WAL mode folds the log into the file, so no stale log can outlive the swap.
        if current.pragma("journal_mode", "delete") == "wal":
            raise DatabaseUnavailable("another program has it open")
        staged = path.with_name(f"{path.name}.upgrading")
        discard(staged)
        try:
            _migrate_copy(current, staged, scripts, generation)
            swap_in(staged, path)
        finally:
            discard(staged)


def _refuse_remains(path: Path) -> None:
    """SQLite would take these for a new database, and delete the log."""
    if not path.exists():
        if wal.size(path):
            raise DatabaseUnavailable("the file is missing, and its -wal file is still there")
    elif path.stat().st_size < _SMALLEST_BYTES:
        raise DatabaseUnavailable("the file has been cut short")


def generation_of(connection: apsw.Connection, newest: int) -> int:
    if connection.pragma("page_count") and connection.pragma("application_id") != APPLICATION_ID:
        raise DatabaseUnavailable("the file belongs to another program")
    generation: int = connection.pragma("user_version")
    if generation > newest:
        raise Refusal(
            "upgrade-required",
            f"This profile was written by a newer BotHarness (generation {generation}; this one "
            f"reads up to {newest}). Upgrade BotHarness. The profile was not changed.",
        )
    return generation


def _migrate_copy(
    current: apsw.Connection, staged: Path, scripts: Sequence[str], generation: int
) -> None:
    with closing(apsw.Connection(str(staged))) as copy:
        staged.chmod(0o600)
        copy.pragma("fullfsync", True)
        with copy.backup("main", current, "main") as backup:
            backup.step()
        with copy:
            for script in scripts[generation:]:
                copy.execute(script).fetchall()
            copy.pragma("application_id", APPLICATION_ID)
            copy.pragma("user_version", len(scripts))
        if copy.pragma("integrity_check") != "ok" or copy.pragma("foreign_key_check"):
            raise DatabaseUnavailable("its upgraded copy failed the integrity check")


def discard(staged: Path) -> None:
    for leftover in staged.parent.glob(f"{staged.name}*"):
        leftover.unlink()
