"""What the Human has removed must not live on in a backup that is finished later."""

import time
from collections.abc import Callable

from harness.bots.records import Pause
from harness.errors import Refusal
from harness.home import Home
from harness.portability.backup import markers
from harness.purge import ledger, purging
from harness.store.reader import read_once

_PATIENCE_SECONDS = 300
_POLL_SECONDS = 0.25


def watch(home: Home) -> Callable[[], bool]:
    """Waits until every purge is carried out.

    The result tells whether, since then, there was a purge, a bot's deletion or a replacement.
    """
    end = time.monotonic() + _PATIENCE_SECONDS
    while _is_due(home, purges := {entry.purge_id for entry in ledger.entries(home)}):
        try:
            with markers.stopped(home):
                purging.replay(home, time.time())
        except Refusal as refusal:
            if refusal.code != "profile-in-use":
                raise
            if time.monotonic() > end:
                raise Refusal("conflict", "The host has yet to finish a purge.") from None
            time.sleep(_POLL_SECONDS)
    file, deleted = home.database.stat().st_ino, _deleted(home)
    return lambda: (
        len(ledger.entries(home)) != len(purges)
        or home.database.stat().st_ino != file
        or _deleted(home) != deleted
    )


def _is_due(home: Home, purges: set[str]) -> bool:
    return bool(purges and purges - _column(home, "SELECT purge_id FROM applied_purges"))


def _deleted(home: Home) -> set[str]:
    return _column(home, "SELECT bot_id FROM bots WHERE paused = ?", Pause.DELETED)


def _column(home: Home, sql: str, *arguments: str) -> set[str]:
    return set(read_once(home.database, lambda db: db.column(sql, *arguments)))
