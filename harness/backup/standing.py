"""Whether a profile may run: the files that a Restore and a Transfer leave in its folder.

A Restore is staged inside the profile, so that no move crosses a disk. Renaming the staging folder
commits it. Whoever next holds the writer lease then moves the parts into place, however often that
is interrupted.
"""

import os
import shutil
from pathlib import Path

from harness.errors import Refusal
from harness.files import sync_folder
from harness.home import Home

STAGING = ".restoring"
COMMITTED = ".restored"
DEPARTED = "transferred-out"  # Holds the id of the move that took the profile away.
ARRIVED = "transferred-in"  # Holds the id of the move that brought it; empty if none did.


def admit(home: Home) -> None:
    """Run under the writer lease, before the database is opened."""
    settle(home)
    if departure(home):
        raise Refusal(
            "transferred-out",
            f"The profile in {home.root} was transferred to another host, and does not run here. "
            "To call the move off, see `botharness transfer cancel --help`.",
        )


def settle(home: Home) -> None:
    """Finish a Restore that was committed, and drop one that was not."""
    staging, committed = home.root / STAGING, home.root / COMMITTED
    if staging.exists():
        _remove(staging)
    if not committed.exists():
        return
    if (committed / home.database.name).exists():
        for suffix in ("-wal", "-shm", "-journal"):  # They belong to the old one.
            Path(f"{home.database}{suffix}").unlink(missing_ok=True)
        sync_folder(home.root)
    for part in sorted(committed.iterdir()):
        if part.is_dir():
            _remove(home.root / part.name)
        part.replace(home.root / part.name)
    sync_folder(home.root)
    committed.rmdir()


def departure(home: Home) -> str | None:
    return _read(home.root / DEPARTED)


def arrival(home: Home) -> str | None:
    return _read(home.root / ARRIVED)


def _read(path: Path) -> str | None:
    try:
        return path.read_text("utf-8") or None
    except FileNotFoundError:
        return None


def _remove(path: Path) -> None:
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    path.chmod(0o700)
    for parent, folders, _ in os.walk(path):  # Some tools leave folders that forbid deleting.
        for folder in (Path(parent, name) for name in folders):
            if not folder.is_symlink():
                folder.chmod(0o700)
    shutil.rmtree(path)
