"""Rate limits of so many an hour. They may be used all at once, and come back evenly."""

from harness.audiences.records import Audience
from harness.store.transaction import Tx

_HOUR = 3600


def use(tx: Tx, audience: Audience, kind: str, an_hour: int) -> float:
    """Count one and return 0, or return the seconds until there is one to count."""
    sql = "SELECT full_at FROM allowances WHERE bot_id = ? AND audience_id = ? AND kind = ?"
    # More than an hour on is where a clock that has since been put back left it.
    owed = min(max((tx.value(sql, *audience, kind) or 0) - tx.now, 0), _HOUR) + _HOUR / an_hour
    wait = owed - _HOUR if owed > _HOUR + 0.001 else 0
    tx.run(
        """INSERT OR REPLACE INTO allowances (bot_id, audience_id, kind, full_at)
           VALUES (?, ?, ?, ?)""",
        *audience,
        kind,
        tx.now + owed - (_HOUR / an_hour if wait else 0),
    )
    return wait
