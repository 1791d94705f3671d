"""Messages by day, for each bot and group. They are counted later, so a send pays nothing."""

from collections import Counter

from harness import times
from harness.messaging import sources
from harness.messaging.records import Author, AuthorKind, ChannelKind
from harness.settings import values as settings
from harness.store.transaction import Db, Tx

_BATCH_EVENTS = 256
_ZONE_STEP_SECONDS = 900  # Every time zone's midnight falls on one.


def is_behind(db: Db) -> bool:
    return _counted_through(db) < sources.last_id(db)


def catch_up(tx: Tx) -> bool:
    """Count one batch, and return whether it was full. Notices and imports are left out."""
    first = _counted_through(tx) + 1
    last = min(first + _BATCH_EVENTS, sources.last_id(tx))
    rows = tx.rows(
        """SELECT channel_id, kind, author_kind, iif(author_kind = 'bridged', '', author_id),
                  CAST(created_at / ?1 AS INTEGER) * ?1, count(*)
           FROM source_events CROSS JOIN channels USING (channel_id)
           WHERE source_event_id BETWEEN ?2 AND ?3
           AND author_kind != 'system' AND author_id NOT GLOB 'import:*' GROUP BY 1, 3, 4, 5""",
        _ZONE_STEP_SECONDS,
        first,
        last,
    )
    zone = settings.zone(tx)
    found: Counter[tuple[str, str, str, str]] = Counter()
    for channel_id, kind, author_kind, author_id, at, count in rows:
        key = (times.day(at, zone), author_kind, author_id)
        if kind == ChannelKind.GROUP:
            found[channel_id, *key] += count
        if author_kind == AuthorKind.BOT:
            found[author_id, *key] += count
    for columns, count in found.items():
        tx.run(
            """INSERT INTO message_counts (subject, day, author_kind, author_id, messages)
               VALUES (?, ?, ?, ?, ?)
               ON CONFLICT DO UPDATE SET messages = messages + excluded.messages""",
            *columns,
            count,
        )
    tx.run("UPDATE count_progress SET counted_through = ? WHERE rowid = 1", last)
    return last == first + _BATCH_EVENTS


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


def _counted_through(db: Db) -> int:
    through: int = db.value("SELECT counted_through FROM count_progress WHERE rowid = 1")
    return through
