"""A planned move. The source is barred before the file exists, so the two never both run."""

import hashlib
import secrets
from contextlib import closing
from pathlib import Path

from harness.backup import restoring, saving, standing
from harness.backup.records import Progress, Summary
from harness.bridges import accounts
from harness.container.space import refusing_file_errors
from harness.errors import Refusal
from harness.files import write_private
from harness.home import Home
from harness.store.lease import writer_lease
from harness.store.reader import Reader
from harness.store.transaction import Db


def depart(home: Home, path: Path, progress: Progress | None = None) -> Summary:
    saving.require_profile(home)
    with refusing_file_errors(), writer_lease(home):
        standing.admit(home)
        move = secrets.token_hex(16)
        write_private(home.root / standing.DEPARTED, move.encode())
        before = _identity(path)
        try:
            return saving.save(home, path, True, progress, move)
        except BaseException:
            if _identity(path) == before:  # No file was published, so nothing has moved.
                (home.root / standing.DEPARTED).unlink()
            raise


def release(home: Home) -> str:
    """Bar a target that never ran. Returns the code that lets its source run again."""
    saving.require_profile(home)
    with refusing_file_errors(), writer_lease(home):
        standing.settle(home)
        if not (move := standing.arrival(home)):
            raise Refusal("conflict", "This profile did not come here by a transfer.")
        with closing(Reader(home.database)) as reader:
            if reader.read(_has_run) or standing.departure(home) not in (None, _barred(move)):
                raise Refusal(
                    "conflict",
                    "This profile is in use here already. To move it back, start a new transfer "
                    "from here: `botharness transfer out FILE`.",
                )
        write_private(home.root / standing.DEPARTED, _barred(move).encode())
        return _code(move)


def cancel(home: Home, code: str | None) -> None:
    """Without a code, it rests on the Human's word that the file was never imported."""
    saving.require_profile(home)
    with refusing_file_errors(), writer_lease(home):
        move = standing.departure(home)
        if not move or move == _barred(standing.arrival(home)):
            raise Refusal("conflict", "No transfer has left from this profile.")
        if code is not None and code.strip() != _code(move):
            raise Refusal(
                "invalid-params",
                "That code is not of this transfer. Run `transfer release` on the other host.",
            )
        write_private(home.root / standing.DEPARTED, b"")


def _has_run(db: Db) -> bool:
    return bool(db.value("SELECT 1 FROM bots WHERE NOT unactivated")) or any(
        account.key_id != restoring.NO_KEY for account in accounts.every(db)
    )


def _barred(move: str | None) -> str:
    return f"released {move}"


def _code(move: str) -> str:
    return hashlib.sha256(move.encode()).hexdigest()[:12]


def _identity(path: Path) -> int | None:
    return path.stat().st_ino if path.exists() else None
