"""Source Events: immutable facts of content and provenance."""

from bisect import bisect_left
from collections.abc import Iterable
from functools import partial
from math import inf

from msgspec import Struct

from harness.attention import admitting
from harness.attention.records import Cause, Origin, SourceClass
from harness.attention.triggers import Arrival
from harness.audiences.records import HOME
from harness.ids import AudienceId, BotId, ChannelId, SourceEventId
from harness.messaging.records import HOST, Author, AuthorKind
from harness.store.transaction import Db, Tx, as_json

# What an excerpt is cut from: the text, or for a message of only files, their names.
GIST = """iif(text != '', text, coalesce(
    (SELECT '[' || group_concat(json_extract(value, '$.name'), ', ') || ']'
     FROM json_each(about, '$.attachments')), ''))"""


class SourceEvent(Struct, frozen=True):
    source_event_id: SourceEventId
    channel_id: ChannelId | None
    author_kind: AuthorKind
    author_id: str
    created_at: float
    about: str
    text: str

    @property
    def author(self) -> Author:
        return Author(self.author_kind, self.author_id)


class Initiator(Struct, frozen=True):
    """Who set something off and, unless it starts a chain of its own, from where in which chain."""

    origin: Origin
    root_id: SourceEventId | None = None
    hop: int = 0
    audience_id: AudienceId = HOME
    worked: bool = False  # For the loop guard: see `Arrival`.

    def cause(self, channel_id: ChannelId, event_id: SourceEventId) -> Cause:
        return Cause(channel_id, self.root_id or event_id, self.hop, self.audience_id)


BY_HUMAN = Initiator(Origin.HUMAN)


def by_bot(turn: Cause, *, worked: bool = False) -> Initiator:
    """What a bot does to others in a turn with this cause is one hop further."""
    return Initiator(Origin.BOT, turn.root_id, turn.hop + 1, turn.audience_id, worked)


def own_work(cause: Cause) -> Initiator:
    return Initiator(Origin.OWN, cause.root_id, cause.hop, cause.audience_id)


def record(
    tx: Tx, author: Author, about: Struct, text: str, channel_id: ChannelId | None = None
) -> SourceEventId:
    """`author` and `about` come from the Host's own knowledge, never from a payload."""
    assert tx.synced, "a Source Event must be on disk before anyone outside hears of it"
    row_id = tx.insert(
        "source_events",
        channel_id=channel_id,
        author_kind=author.kind,
        author_id=author.id,
        created_at=tx.now,
        about=as_json(about),
        text=text,
    )
    return SourceEventId(row_id)


def tell(
    tx: Tx,
    bot_id: BotId,
    source_class: SourceClass,
    initiator: Initiator,
    channel_id: ChannelId,
    about: Struct,
    text: str = "",
    *,
    author: Author = HOST,
    news: bool = True,
    subject: str | None = None,
) -> SourceEventId:
    """Put something that is in no Channel into one Inbox. An answer belongs in `channel_id`."""
    event_id = record(tx, author, about, text)
    cause = initiator.cause(channel_id, event_id)
    arrival = Arrival(event_id, initiator.origin, cause, author.id, text, news, subject)
    if not admitting.admit(tx, [bot_id], source_class, arrival):
        tx.insert(
            "unadmitted_events",
            source_event_id=event_id,
            bot_id=bot_id,
            audience_id=initiator.audience_id,
        )
    return event_id


def set_home(tx: Tx, source_event_id: SourceEventId, channel_id: ChannelId | None) -> None:
    """The first Channel that shows a bridged message, or None once none does."""
    tx.run(
        """UPDATE source_events SET channel_id = ?1
           WHERE source_event_id = ?2 AND (channel_id IS NULL OR ?1 IS NULL)""",
        channel_id,
        source_event_id,
    )


def rewrite(tx: Tx, event: SourceEvent) -> None:
    """Only for a purge."""
    sql = "UPDATE source_events SET about = ?, text = ? WHERE source_event_id = ?"
    tx.run(sql, event.about, event.text, event.source_event_id)


def told(db: Db, bot_id: BotId, audience_id: AudienceId | None) -> list[SourceEventId]:
    """What only its Inbox held, or would have: reports, results of background calls, reminders."""
    own = "audience_id = ?1 AND audience_id != 'home'" if audience_id else "bot_id = ?1"
    return db.column(
        f"""SELECT source_event_id FROM source_events
           WHERE channel_id IS NULL AND author_kind NOT IN ('bridged', 'human')
           AND source_event_id IN
           (SELECT source_event_id FROM admissions WHERE {own}
            UNION SELECT source_event_id FROM unadmitted_events WHERE {own})""",
        audience_id or bot_id,
    )


def blank_told(tx: Tx, ids: Iterable[SourceEventId], mark: str) -> None:
    tx.run(
        """UPDATE source_events SET about = '{}', text = ?
           WHERE source_event_id IN (SELECT value FROM json_each(?))""",
        mark,
        as_json(list(ids)),
    )


def get(db: Db, source_event_id: SourceEventId) -> SourceEvent:
    (event,) = get_all(db, [source_event_id])
    return event


def get_all(db: Db, ids: Iterable[SourceEventId]) -> list[SourceEvent]:
    """In the order of `ids`."""
    return db.all(
        SourceEvent,
        """SELECT source_events.* FROM json_each(?) CROSS JOIN source_events
           ON source_event_id = json_each.value""",
        as_json(list(ids)),
    )


def asked_in(db: Db, source_event_id: SourceEventId) -> SourceEventId | None:
    """The return address that an event of the Host's carries: a message on another platform."""
    asked: SourceEventId | None = db.value(
        """SELECT about ->> 'asked_in' FROM source_events
           WHERE source_event_id = ? AND author_kind = 'system'""",
        source_event_id,
    )
    return asked


def by_author(db: Db, ids: Iterable[SourceEventId], author_id: str) -> list[SourceEventId]:
    return db.column(
        """SELECT source_event_id FROM json_each(?) CROSS JOIN source_events
           ON source_event_id = json_each.value WHERE author_id = ?""",
        as_json(sorted(ids)),
        author_id,
    )


def excerpts(db: Db, ids: Iterable[SourceEventId], characters: int) -> dict[int, SourceEvent]:
    """These events, with only the start of each text."""
    events = db.all(
        SourceEvent,
        f"""SELECT source_event_id, channel_id, author_kind, author_id, created_at, about,
                  iif(substr({GIST}, ?1 + 1, 1) = '', {GIST}, substr({GIST}, 1, ?1 - 1) || '…')
                      AS text
           FROM json_each(?2) CROSS JOIN source_events ON source_event_id = json_each.value""",
        characters,
        as_json(list(ids)),
    )
    return {event.source_event_id: event for event in events}


def between(db: Db, after: int, before: int, limit: int, *, newest: bool) -> list[SourceEvent]:
    return db.all(
        SourceEvent,
        f"""SELECT * FROM source_events WHERE source_event_id > ? AND source_event_id < ?
            ORDER BY source_event_id {"DESC" if newest else ""} LIMIT ?""",
        after,
        before,
        limit,
    )


def count_messages(
    db: Db, since: float, until: float = inf
) -> list[tuple[ChannelId, AuthorKind, str, int]]:
    """How many messages each author has sent to each Channel in that time."""
    rows = db.rows(
        """SELECT channel_id, author_kind, author_id, count(*) FROM source_events
           WHERE source_event_id >= ? AND source_event_id < ? AND channel_id IS NOT NULL
           AND author_id NOT GLOB 'import:*' AND created_at >= ? GROUP BY 1, 2, 3""",
        first_id_since(db, since),
        first_id_since(db, until),
        since,
    )
    return [(where, AuthorKind(kind), by, count) for where, kind, by, count in rows]


def last_id(db: Db) -> int:
    last: int = db.value("SELECT coalesce(max(source_event_id), 0) FROM source_events")
    return last


def first_id_since(db: Db, timestamp: float) -> int:
    """Ids follow time, so no index on time is needed. The backdated go with the one before."""
    backdated = _backdated(db)

    def time_of(event_id: int) -> float:
        return _time_of(db, backdated.start - 1 if event_id in backdated else event_id)

    return 1 + bisect_left(range(1, last_id(db) + 1), timestamp, key=time_of)


def backdated_between(db: Db, since: float, until: float) -> range:
    """The ids of what bots sent to platforms then, if that was before the upgrade."""
    ids = _backdated(db)
    first, end = (bisect_left(ids, at, key=partial(_time_of, db)) for at in (since, until))
    return ids[first:end]


def _backdated(db: Db) -> range:
    ((first, last),) = db.rows("SELECT first_id, last_id FROM backdated_events") or [(0, -1)]
    return range(first, last + 1)


def _time_of(db: Db, event_id: int) -> float:
    sql = "SELECT created_at FROM source_events WHERE source_event_id >= ? LIMIT 1"
    at: float = db.value(sql, event_id)
    return at


def imported_between(db: Db, since: float, until: float) -> tuple[int, int] | None:
    """The lowest and the highest id of the imported messages that were sent then."""
    ((first, last),) = db.rows(
        """SELECT min(source_event_id), max(source_event_id)
           FROM source_events INDEXED BY imported_by_time WHERE author_id GLOB 'import:*'
           AND about ->> '$.external.imported.sent_at' BETWEEN ? AND ?""",
        since,
        until,
    )
    return (first, last) if first else None
