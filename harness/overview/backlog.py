"""How much is waiting in the whole profile, for monitoring."""

from collections import Counter
from typing import NamedTuple

from harness.attention.records import Lane
from harness.bots import registry as bots
from harness.human_inbox import items
from harness.store.transaction import Db


class Backlog(NamedTuple):
    bots: Counter[str]  # "active", or why they are paused.
    inbox: int  # Messages that call for a turn and are not in one yet.
    outbox: int
    needs_action: Counter[str]  # By kind.


def backlog(db: Db) -> Backlog:
    [(inbox,)] = db.rows(
        """
        SELECT count(*) FROM bots CROSS JOIN admissions INDEXED BY live_admissions USING (bot_id)
        WHERE settled_at IS NULL AND state = 'pending' AND lane IN (?, ?, ?)
        """,
        Lane.STEER,
        Lane.DIRECT,
        Lane.READY,
    )
    [(outbox,)] = db.rows(
        """
        SELECT count(*) FROM outbox_intents INDEXED BY open_intents
        WHERE state IN ('queued', 'sending')
        """
    )
    return Backlog(
        Counter(pause or "active" for pause in bots.pauses(db).values()),
        inbox,
        outbox,
        Counter(item.kind for item in items.needing_action(db)),
    )
