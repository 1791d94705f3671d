"""The full-text index. It is filled in the background, since FTS5 would slow every send."""

from harness import cursors, words
from harness.ids import SourceEventId
from harness.messaging import sources, timeline
from harness.messaging.sources import SourceEvent
from harness.store.transaction import Db, Tx

# One batch holds up the writer for about a millisecond.
_BATCH_EVENTS = 32
_BATCH_CHARACTERS = 8000


def indexed_through(db: Db) -> int:
    through: int = db.value("SELECT indexed_through FROM index_progress")
    return through


def catch_up(tx: Tx) -> bool:
    """Index one batch. Returns whether there may be more."""
    through, characters = indexed_through(tx), 0
    events = sources.between(tx, through, cursors.END, _BATCH_EVENTS, newest=False)
    for event in events:
        through = event.source_event_id
        if event.channel_id is not None:
            _add(tx, event)
            characters += len(event.text)
            if characters > _BATCH_CHARACTERS:
                break
    if events:
        tx.run("UPDATE index_progress SET indexed_through = ?", through)
    return len(events) == _BATCH_EVENTS or characters > _BATCH_CHARACTERS


def renew(tx: Tx, source_event_id: SourceEventId) -> None:
    """For a message that a purge has changed, or that one more Channel shows."""
    if source_event_id <= indexed_through(tx):
        tx.run("DELETE FROM message_index WHERE rowid = ?", source_event_id)
        _add(tx, sources.get(tx, source_event_id))


def drop_remains(tx: Tx) -> None:
    """Deleting a row only hides its words, until the whole index is merged."""
    tx.run("INSERT INTO message_index (message_index) VALUES ('optimize')")


def _add(tx: Tx, event: SourceEvent) -> None:
    if event.channel_id is not None:
        scope = map(token, (*timeline.showing(tx, event), event.author_kind, event.author_id))
        tx.run(
            "INSERT INTO message_index (rowid, sequence, characters, scope) VALUES (?, ?, ?, ?)",
            event.source_event_id,
            *words.words_of(event.text),
            " ".join(scope),
        )


def token(name: str) -> str:
    """An id as one token that no word can be, since `§` is in none."""
    return "§" + name.replace("_", "§")
