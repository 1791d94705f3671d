"""The full-text index. It is filled in the background, since FTS5 would slow every send."""

from collections.abc import Collection

from harness import cursors
from harness.ids import SourceEventId
from harness.messaging import sources, timeline
from harness.messaging.sources import SourceEvent
from harness.store.transaction import Db, Tx
from harness.words import Words, words_of

# One batch holds up the writer for about a millisecond.
_BATCH_EVENTS = 32
_BATCH_CHARACTERS = 8000
_PART_WORDS = 400
_PHRASE_WORDS = 6
_NO_WORDS = Words("", "")


def indexed_through(db: Db) -> int:
    through: int = db.value("SELECT indexed_through FROM index_progress")
    return through


def searchable(event: SourceEvent) -> str:
    """A message's text, and the names of its files."""
    if not event.channel_id:
        return event.text
    posted = timeline.decode_posted(event.about)
    elsewhere = posted.external.files if posted.external else ()
    return "\n".join((event.text, *(each.name for each in posted.attachments), *elsewhere))


def catch_up(tx: Tx) -> bool:
    """Index one batch. Returns whether there may be more."""
    through, characters = indexed_through(tx), 0
    events = sources.between(tx, through, cursors.END, _BATCH_EVENTS, newest=False)
    for event in events:
        through = event.source_event_id
        if _add(tx, event, text := searchable(event)):
            characters += len(text)
            if characters > _BATCH_CHARACTERS:
                break
    if events:
        tx.run("UPDATE index_progress SET indexed_through = ?", through)
    return len(events) == _BATCH_EVENTS or characters > _BATCH_CHARACTERS


def renew(tx: Tx, source_event_id: SourceEventId) -> None:
    """For a message that one more Channel shows, or that has a new text since `remove`."""
    if source_event_id <= indexed_through(tx):
        has_its_words = remove(tx, source_event_id, _NO_WORDS)
        event = sources.get(tx, source_event_id)
        _add(tx, event, "" if has_its_words else searchable(event))


def remove(tx: Tx, source_event_id: SourceEventId, words: Words) -> bool:
    """Leaves no byte of these words, and returns whether the message was indexed.

    The index does not know what a message said. Any word that is not given stays in it.
    """
    if not tx.value("SELECT 1 FROM message_index WHERE rowid = ?", source_event_id):
        return False
    tx.run(
        """INSERT INTO message_index (message_index, rowid, sequence, characters, scope)
           VALUES ('delete', ?, ?, ?, '')""",
        source_event_id,
        *words,
    )
    # FTS5 would do the work at the commit, and a caller that times its steps could not count it.
    tx.run("SAVEPOINT removed; RELEASE removed")
    return True


def in_parts(text: str) -> list[Words]:
    """Its distinct words, in parts that take a few milliseconds each to remove."""
    sequence, characters = (sorted(set(each.split())) for each in words_of(text))
    starts = range(0, max(len(sequence), len(characters), 1), _PART_WORDS)
    return [
        Words(*(" ".join(each[start : start + _PART_WORDS]) for each in (sequence, characters)))
        for start in starts
    ]


def remove_part(tx: Tx, source_event_id: SourceEventId, part: Words) -> None:
    """It may be repeated: blanks keep FTS5's count of words up, which must not fall below zero."""
    if remove(tx, source_event_id, part):
        blanks = Words(*("§ " * len(each.split()) for each in part))
        _insert(tx, source_event_id, blanks, "")


def sharing_start_of(db: Db, text: str, before: int) -> list[SourceEventId]:
    """The latest messages that have the first few words of `text` in a row."""
    if not (first := " ".join(words_of(text).sequence.split()[:_PHRASE_WORDS])):
        return []
    sql = "SELECT rowid FROM message_index(?) WHERE rowid < ? ORDER BY rowid DESC LIMIT 200"
    return db.column(sql, f'sequence : "{first}"', before)


def of_any(db: Db, names: Collection[str], after: int) -> list[SourceEventId]:
    """The later messages that are by one of these authors, or in one of these Channels."""
    tokens = " OR ".join(f'"{token(each)}"' for each in names)
    sql = "SELECT rowid FROM message_index(?) WHERE rowid > ?"
    return db.column(sql, f"scope : ({tokens})", after) if names else []


def _add(tx: Tx, event: SourceEvent, text: str) -> bool:
    if shown_in := timeline.showing(tx, event):
        scope = map(token, (*shown_in, event.author_kind, event.author_id))
        _insert(tx, event.source_event_id, words_of(text), " ".join(scope))
    return bool(shown_in)


def _insert(tx: Tx, source_event_id: SourceEventId, words: Words, scope: str) -> None:
    sql = "INSERT INTO message_index (rowid, sequence, characters, scope) VALUES (?, ?, ?, ?)"
    tx.run(sql, source_event_id, *words, scope)


def token(name: str) -> str:
    """An id as one token that no word can be, since `§` is in none."""
    return "§" + name.replace("_", "§")
