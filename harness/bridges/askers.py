"""Whom a reply that names no message is for. Where that is in doubt, the model has to say."""

from collections.abc import Sequence

from harness.attention.records import Admission, Origin
from harness.bridges import places
from harness.errors import Refusal
from harness.ids import SourceEventId
from harness.messaging import sources
from harness.store.transaction import Db, Tx

_Asker = tuple[str, str | None, str]  # A place, a thread and an author.


def only_source(db: Db, causes: Sequence[Admission]) -> SourceEventId:
    """The external message behind a turn's causes. Of several by one asker, it is the newest."""
    found = _behind(db, causes)
    choices = [event_id for asker, event_id in found.items() if asker]
    sql = "SELECT 1 FROM shared_roots WHERE bot_id = ? AND root_id = ?"
    if len(choices) != 1 or any(
        each.origin is Origin.OWN and db.value(sql, each.bot_id, each.root_id) for each in causes
    ):
        raise Refusal(
            "ambiguous-source",
            "Give the source_event_id: the id of the message that you are answering.",
            choices=choices if len(choices) > 1 else [],
        )
    return choices[0]


def note_turn(tx: Tx, causes: Sequence[Admission]) -> None:
    """A turn's work all gets one root, whichever of several askers it was for."""
    if len(causes) > 1 and len(_behind(tx, causes)) > 1:
        for each in causes:
            tx.run(
                "INSERT OR IGNORE INTO shared_roots (bot_id, root_id) VALUES (?, ?)",
                each.bot_id,
                each.root_id,
            )


def _behind(db: Db, causes: Sequence[Admission]) -> dict[_Asker | None, SourceEventId]:
    """Whatever goes back to no external message is under None."""
    found: dict[_Asker | None, SourceEventId] = {}
    for each in causes:
        own = places.message_of(db, each.source_event_id)
        event_id = each.source_event_id if own else each.root_id
        asker = None
        if stored := own or places.message_of(db, event_id):
            thread = None if stored.thread_id == stored.external_id else stored.thread_id
            asker = (stored.place_id, thread, sources.get(db, event_id).author_id)
        found[asker] = max(event_id, found.get(asker, event_id))
    return found
