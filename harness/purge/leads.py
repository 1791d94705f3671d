"""Where a search found purged text, so that writes need not wait for a second search of it all.

Logs and Source Events only grow between two purges. So the purge itself reads just the rows that
the search came upon, and those that were added since.
"""

import time
from dataclasses import dataclass, field

from harness.home import Home
from harness.ids import SourceEventId
from harness.purge.targets import Target
from harness.store.transaction import Db


@dataclass
class Leads:
    """With none but the defaults, everything is still to be read."""

    basis: object = None
    log_rows: list[int] = field(default_factory=list)
    last_log_row: int = 0
    events: list[SourceEventId] = field(default_factory=list)
    last_event: int = 0
    files_as_of: float = 0


def begin(db: Db, home: Home, target: Target) -> Leads:
    """For a search of the snapshot `db` to fill in."""
    return Leads(
        _basis(db, home, target),
        last_log_row=db.value("SELECT coalesce(max(rowid), 0) FROM session_events"),
        last_event=db.value("SELECT coalesce(max(source_event_id), 0) FROM source_events"),
        files_as_of=time.time(),
    )


def if_still_good(db: Db, home: Home, target: Target, leads: Leads | None) -> Leads:
    return leads if leads and leads.basis == _basis(db, home, target) else Leads()


def _basis(db: Db, home: Home, target: Target) -> object:
    """Another purge numbers the rows anew, and a Restore brings another file."""
    purges = db.value("SELECT count(*) FROM applied_purges")
    return target.ids, sorted(target.files), purges, home.database.stat().st_ino
