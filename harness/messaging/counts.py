"""Messages by day, for each bot and group. They are counted later, so a send pays nothing.

A count has a scope, which is how the ids of its subjects begin. A group is counted along its
placements: an edit adds none, and a message that is shared there later does. The bots are counted
together, along the Source Events.
"""

from collections import Counter

from harness import times
from harness.ids import ChannelId
from harness.messaging import sources, timeline
from harness.messaging.records import Author, AuthorKind
from harness.settings import values as settings
from harness.store.transaction import Db, Tx

BOTS = "bot_"

_BATCH = 256
_OF_BOTS = """
    SELECT author_id, created_at, author_kind, author_id FROM source_events
    WHERE source_event_id BETWEEN ?2 AND ?3 AND author_kind = 'bot' AND channel_id NOT NULL"""
_OF_GROUP = """
    SELECT ?1, created_at, author_kind, iif(author_kind = 'bridged', '', author_id)
    FROM placements AS p CROSS JOIN source_events USING (source_event_id)
    WHERE p.channel_id = ?1 AND revision BETWEEN ?2 AND ?3 AND author_kind != 'system'"""


def is_behind(db: Db, scope: str) -> bool:
    return _counted_through(db, scope) < _end(db, scope)


def groups_far_behind(db: Db) -> list[ChannelId]:
    """Those with more than a batch to count, which whoever looks at them would wait for."""
    return db.column(
        """SELECT channel_id FROM channels AS c
           LEFT JOIN count_progress ON scope = channel_id AND zone = ?
           WHERE kind = 'group' AND coalesce(counted_through, 0) + ?
           < (SELECT max(revision) FROM placements WHERE channel_id = c.channel_id)""",
        str(settings.zone(db)),
        _BATCH,
    )


def catch_up(tx: Tx, scope: str) -> bool:
    """Count one batch, and return whether there is more."""
    zone, done = settings.zone(tx), _counted_through(tx, scope)
    if not done:
        tx.run("DELETE FROM message_counts WHERE subject BETWEEN ?1 AND ?1 || '~'", scope)
    last = min(done + _BATCH, _end(tx, scope))
    rows = tx.rows(_OF_BOTS if scope == BOTS else _OF_GROUP, scope, done + 1, last)
    found = Counter((subject, times.day(at, zone), *author) for subject, at, *author in rows)
    for columns, count in found.items():
        tx.run(
            """INSERT INTO message_counts (subject, day, author_kind, author_id, messages)
               VALUES (?, ?, ?, ?, ?)
               ON CONFLICT DO UPDATE SET messages = messages + excluded.messages""",
            *columns,
            count,
        )
    sql = "REPLACE INTO count_progress (scope, zone, counted_through) VALUES (?, ?, ?)"
    tx.run(sql, scope, str(zone), last)
    return is_behind(tx, scope)


def by_day(db: Db, subject: str) -> dict[str, int]:
    """`subject` is a bot's or a group's id."""
    sql = "SELECT day, sum(messages) FROM message_counts WHERE subject = ? GROUP BY day"
    return dict(db.rows(sql, subject))


def by_author(db: Db, subject: str, since: str) -> list[tuple[Author, int, int]]:
    """Each with its messages since that day and in all, the busiest first."""
    rows = db.rows(
        """SELECT author_kind, author_id, sum(iif(day >= ?, messages, 0)), sum(messages)
           FROM message_counts WHERE subject = ? GROUP BY 1, 2 ORDER BY 4 DESC, 2""",
        since,
        subject,
    )
    return [(Author(AuthorKind(kind), by), recent, total) for kind, by, recent, total in rows]


def _counted_through(db: Db, scope: str) -> int:
    """In another time zone the days are others, so the count begins again."""
    sql = "SELECT counted_through FROM count_progress WHERE scope = ? AND zone = ?"
    return db.value(sql, scope, str(settings.zone(db))) or 0


def _end(db: Db, scope: str) -> int:
    return sources.last_id(db) if scope == BOTS else timeline.head(db, ChannelId(scope))
