"""Blanking purged Source Events, and taking their passages out of the rows that quote them."""

from collections import Counter
from collections.abc import Iterator

from msgspec import structs

from harness import cursors, custody
from harness.attention import inbox, moves
from harness.attention.states import Move
from harness.bridges import outbox
from harness.bridges.records import IntentState
from harness.messaging import sources, timeline
from harness.messaging.records import AuthorKind
from harness.messaging.sources import SourceEvent
from harness.purge.passages import MARK
from harness.purge.records import Repeat
from harness.purge.targets import AMONG, Target, is_message
from harness.quoting import clip
from harness.search import index
from harness.store.transaction import Db, Tx, as_json

_PAGE = 200
_MOST_REPEATS = 1000


def survey(db: Db, target: Target) -> tuple[dict[str, int], list[Repeat]]:
    """How many rows of each table would be scrubbed, and the messages that would be left."""
    records = Counter(table for table, *_ in _quoting_values(db, target))
    repeats: list[Repeat] = []
    for event in _other_events(db, target):
        if not _is_someones(event):
            records["source_events"] += _scrubbed(event, target) != event
        elif len(repeats) < _MOST_REPEATS and target.passages.are_in(event.text):
            repeats.append(Repeat(event.source_event_id, clip(event.text, 120)))
    return dict(+records), repeats


def scrub(tx: Tx, target: Target) -> None:
    _withdraw(tx, target)
    for table, column, old, new in list(_quoting_values(tx, target)):
        tx.run(f"UPDATE {table} SET {column} = ? WHERE {column} = ?", new, old)
    for event in _other_events(tx, target):
        if not _is_someones(event) and (scrubbed := _scrubbed(event, target)) != event:
            _store(tx, scrubbed)
    for event in target.events:
        _store(tx, _blanked(event, target))
    tx.run(
        f"UPDATE reports SET spilled = NULL, full_characters = NULL WHERE report_id {AMONG}",
        target.ids,
    )
    tx.run(
        f"""UPDATE cards SET options = '[]', settled_at = coalesce(settled_at, ?2)
            WHERE card_id {AMONG}""",
        target.ids,
        tx.now,
    )
    tx.run(f"DELETE FROM attachment_uses WHERE source_event_id {AMONG}", target.ids)
    tx.run(f"DELETE FROM attachments WHERE file_id {AMONG}", as_json(target.files))
    # A recalled message takes no more revisions, so a platform cannot deliver the text again.
    keys = f"IN (SELECT message_key FROM source_revisions WHERE source_event_id {AMONG})"
    tx.run(
        f"UPDATE external_messages SET revision = 'recalled' WHERE message_key {keys}", target.ids
    )
    tx.run(f"UPDATE deliveries SET files = '[]' WHERE message_key {keys}", target.ids)
    index.drop_remains(tx)


def _withdraw(tx: Tx, target: Target) -> None:
    """What is purged wakes nobody, and is sent nowhere."""
    ids = [event.source_event_id for event in target.events]
    for bot_id in tx.column("SELECT bot_id FROM bots"):
        moves.drop(tx, [a for a in inbox.among(tx, bot_id, ids) if a.state in Move.DROP.sources])
    for intent in outbox.unfinished(tx):
        if intent.source_event_id in ids or target.passages.are_in(intent.text):
            state = IntentState.ABANDONED
            if intent.state is IntentState.SENDING:
                state = IntentState.UNKNOWN
            outbox.move(tx, intent, state, "purged", "Its text was purged.")


def _quoting_values(db: Db, target: Target) -> Iterator[tuple[str, str, str, str]]:
    for table, rule in custody.RULES.items():
        for column in rule.quoting:
            for old in db.column(f"SELECT {column} FROM {table} WHERE {column} IS NOT NULL"):
                if (new := target.passages.scrub(old)) != old:
                    yield table, column, old, new


def _other_events(db: Db, target: Target) -> Iterator[SourceEvent]:
    purged, after = {event.source_event_id for event in target.events}, 0
    while events := sources.between(db, after, cursors.END, _PAGE, newest=False):
        after = events[-1].source_event_id
        yield from (event for event in events if event.source_event_id not in purged)


def _is_someones(event: SourceEvent) -> bool:
    """A message of a person or a bot is never changed unless it was selected."""
    return is_message(event) and event.author_kind is not AuthorKind.SYSTEM


def _scrubbed(event: SourceEvent, target: Target) -> SourceEvent:
    scrub = target.passages.scrub
    return structs.replace(event, about=scrub(event.about), text=scrub(event.text))


def _blanked(event: SourceEvent, target: Target) -> SourceEvent:
    if not is_message(event):
        return structs.replace(_scrubbed(event, target), text=MARK)
    posted = timeline.decode_posted(event.about)
    envelope = structs.replace(
        posted,
        attachments=(),
        notice=posted.notice and structs.replace(posted.notice, options=()),
        external=posted.external and structs.replace(posted.external, files=()),
    )
    return structs.replace(event, about=as_json(envelope), text=MARK)


def _store(tx: Tx, event: SourceEvent) -> None:
    sql = "UPDATE source_events SET about = ?, text = ? WHERE source_event_id = ?"
    tx.run(sql, event.about, event.text, event.source_event_id)
    index.renew(tx, event.source_event_id)
