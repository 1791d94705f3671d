"""A bot's own Attention Decisions: to ignore what it has read, or to come back to it."""

from collections.abc import Sequence

from msgspec import Struct, json

from harness.attention import inbox, moves
from harness.attention.records import Admission, AdmissionState, SourceClass
from harness.attention.states import Move
from harness.audiences.records import Audience
from harness.deadlines.timetable import Deadline
from harness.errors import Refusal
from harness.ids import BotId, MessageId, SourceEventId
from harness.messaging import sources, timeline
from harness.messaging.records import AuthorKind, Quote
from harness.quoting import clip
from harness.store.transaction import Db, Tx

MAX_DEFERRAL_SECONDS = 366 * 86_400
_EXCERPT_CHARACTERS = 400


class DeferralDue(Struct, frozen=True, omit_defaults=True):
    """The `about` of the reminder. The item itself is in the Session already."""

    event: str
    quoting: Quote
    message_id: MessageId | None = None


def ignore(tx: Tx, audience: Audience, ids: Sequence[str]) -> int:
    chosen = _chosen(tx, audience, ids)
    for admission in chosen:
        moves.decide(tx, admission, Move.IGNORE)
    return len(chosen)


def defer(tx: Tx, audience: Audience, ids: Sequence[str], until: float) -> int:
    if not tx.now < until <= tx.now + MAX_DEFERRAL_SECONDS:
        raise Refusal("invalid-params", "Give a time that is in the future, and within a year.")
    chosen = _chosen(tx, audience, ids)
    for admission in chosen:
        moves.decide(tx, admission, Move.DEFER, until)
    return len(chosen)


def complete_turn(tx: Tx, audience: Audience) -> None:
    for source_event_id, until in moves.close_turn(tx, audience, Move.COMPLETE).items():
        DEFERRAL.set(tx, f"{audience.bot_id} {source_event_id}", until)


def _chosen(db: Db, audience: Audience, ids: Sequence[str]) -> Sequence[Admission]:
    """The items of the open turn with these ids; by default, those that caused it."""
    observed = inbox.observed(db, audience)
    if not ids:
        return inbox.causes(observed)
    events = sources.excerpts(db, (admission.source_event_id for admission in observed), 1)

    def known_as(admission: Admission) -> str:
        event = events[admission.source_event_id]
        return _message_id(event) or str(event.source_event_id)

    if unknown := set(ids).difference(map(known_as, observed)):
        raise Refusal(
            "not-found", f"{clip(min(unknown), 80)!r} is not an item that you have read this turn."
        )
    return [admission for admission in observed if known_as(admission) in ids]


def _message_id(event: sources.SourceEvent) -> MessageId | None:
    """A model knows a bridged message by its id, even where a Channel shows it."""
    if event.channel_id is None or event.author_kind is AuthorKind.BRIDGED:
        return None
    return timeline.decode_posted(event.about).message_id


def _remind(tx: Tx, subject: str) -> None:
    """The reminder keeps its root, so putting something off for ever meets the loop guard."""
    bot_id, event_id = BotId(subject.split()[0]), SourceEventId(int(subject.split()[1]))
    (deferred,) = inbox.among(tx, bot_id, [event_id])
    if deferred.state is not AdmissionState.DEFERRED:
        return
    moves.end_deferral(tx, deferred)
    event = sources.get(tx, event_id)
    about: Struct = DeferralDue(
        "deferral-due: you put this off until now",
        Quote(event.author, clip(event.text or event.about, _EXCERPT_CHARACTERS)),
        _message_id(event),
    )
    if deferred.source_class is SourceClass.DEFERRAL:
        about = _decode_reminder(event.about)
    initiator = sources.own_work(deferred.cause)
    sources.tell(tx, bot_id, SourceClass.DEFERRAL, initiator, deferred.channel_id, about)


_decode_reminder = json.Decoder(DeferralDue).decode

DEFERRAL = Deadline("deferral", _remind)
