"""Whom a reply that names no message is for. Where that is in doubt, the model has to say."""

from collections.abc import Sequence
from itertools import chain

from harness import cursors
from harness.attention import inbox
from harness.attention.records import Admission, Origin
from harness.errors import Refusal
from harness.ids import BotId, SourceEventId
from harness.messaging import sources
from harness.providers import places
from harness.store.transaction import Db, Tx


def of_message(db: Db, source_event_id: SourceEventId) -> str | None:
    """Names the place, the thread and the author of an external message."""
    stored = places.message_of(db, source_event_id)
    return of_stored(db, stored, source_event_id) if stored else None


def of_stored(db: Db, stored: places.StoredMessage, source_event_id: SourceEventId) -> str:
    thread = None if stored.thread_id == stored.external_id else stored.thread_id
    return cursors.digest((stored.place_id, thread, sources.get(db, source_event_id).author_id))


def any_of(db: Db, causes: Sequence[Admission]) -> bool:
    return any(_behind(db, causes))


def only_source(db: Db, causes: Sequence[Admission]) -> SourceEventId:
    """The external message behind a turn's causes. Of several by one asker, it is the newest."""
    shared = [each for each in causes if is_shared(db, each)]
    asked = [
        *causes,
        *(a for each in shared for a in inbox.read_with(db, each.bot_id, each.root_id)),
    ]
    choices = [event_id for asker, event_id in _behind(db, asked).items() if asker]
    if not choices:
        raise Refusal(
            "no-source",
            "No message from another platform led to this turn. Answer in plain text, or give "
            "the source_event_id of an earlier message.",
        )
    if len(choices) > 1 or shared:
        raise Refusal(
            "ambiguous-source",
            "Give the source_event_id: the id of the message that you are answering.",
            choices=choices,
        )
    return choices[0]


def behind(db: Db, causes: Sequence[Admission]) -> list[SourceEventId | None]:
    """For each, the external message that it is, or that asked for its work or its reminder."""
    pairs = [(each.source_event_id, each.root_id) for each in causes]
    external = places.messages_among(db, chain.from_iterable(pairs))
    return [
        next((event_id for event_id in pair if event_id in external), None) or of_reminder(db, each)
        for each, pair in zip(causes, pairs, strict=True)
    ]


def of_reminder(db: Db, admission: Admission) -> SourceEventId | None:
    """The external message that set the schedule whose firing it goes back to."""
    return None if admission.origin is Origin.HUMAN else sources.asked_in(db, admission.root_id)


def reminds_of(db: Db, observed: Sequence[Admission], source_event_id: int) -> bool:
    own = (each for each in observed if each.origin in (Origin.CLOCK, Origin.OWN))
    return any(of_reminder(db, each) == source_event_id for each in own)


def is_shared(db: Db, outcome: Admission) -> bool:
    """Whether it comes of work that may have been for any of several askers."""
    sql = "SELECT 1 FROM shared_roots WHERE bot_id = ? AND root_id = ?"
    return outcome.origin is Origin.OWN and bool(db.value(sql, outcome.bot_id, outcome.root_id))


def note_turn(tx: Tx, causes: Sequence[Admission]) -> None:
    """A turn's work all gets one root, whichever of several askers it was for."""
    if len(causes) > 1 and len(_behind(tx, causes)) > 1:
        for each in causes:
            share(tx, each.bot_id, each.root_id)


def share(tx: Tx, bot_id: BotId, root_id: SourceEventId) -> None:
    tx.run("INSERT OR IGNORE INTO shared_roots (bot_id, root_id) VALUES (?, ?)", bot_id, root_id)


def _behind(db: Db, causes: Sequence[Admission]) -> dict[str | None, SourceEventId]:
    """Whatever goes back to no external message is under None."""
    found: dict[str | None, SourceEventId] = {}
    for each, asked in zip(causes, behind(db, causes), strict=True):
        event_id, asker = asked or each.root_id, of_message(db, asked) if asked else None
        found[asker] = max(event_id, found.get(asker, event_id))
    return found
