"""Source Events: immutable facts of content and provenance."""

from collections.abc import Iterable

from msgspec import Struct

from harness.ids import SourceEventId
from harness.messaging.records import Author, AuthorKind
from harness.store.transaction import Db, Tx, as_json


class SourceEvent(Struct, frozen=True):
    source_event_id: SourceEventId
    author_kind: AuthorKind
    author_id: str
    created_at: float
    about: str
    text: str

    @property
    def author(self) -> Author:
        return Author(self.author_kind, self.author_id)


def record(tx: Tx, author: Author, about: Struct, text: str) -> SourceEventId:
    """`author` and `about` come from the Host's own knowledge, never from a payload."""
    assert tx.synced, "a Source Event must be on disk before anyone hears of it"
    source_event_id: SourceEventId = tx.value(
        "INSERT INTO source_events VALUES (NULL, ?, ?, ?, ?, ?) RETURNING source_event_id",
        *(author.kind, author.id, tx.now, as_json(about), text),
    )
    return source_event_id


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


def sizes(db: Db, ids: Iterable[SourceEventId]) -> list[int]:
    """The bytes of each text, in the order of `ids`, without reading the texts."""
    return db.column(
        """SELECT octet_length(text) FROM json_each(?) CROSS JOIN source_events
           ON source_event_id = json_each.value""",
        as_json(list(ids)),
    )
