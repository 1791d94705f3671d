"""A harvest: everything ready in an Inbox, as one input to the Orchestrator."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime

from msgspec import Raw, Struct, field

from harness.attention import inbox
from harness.attention.records import Admission, AdmissionState, SourceClass, Wake
from harness.ids import SourceEventId
from harness.messaging import sources, timeline
from harness.messaging.records import Quote
from harness.messaging.sources import SourceEvent
from harness.quoting import from_host
from harness.sessions.events import Input, InputCause
from harness.sessions.records import Session
from harness.store.transaction import Db, Tx

# What does not fit stays pending, and the next step or turn takes it.
MAX_ITEMS = 500
MAX_TEXT_BYTES = 100_000
_STALE_SECONDS = 120

_SENDERS = {SourceClass.HUMAN_DM: "human", SourceClass.ASSIGNMENT_REPORT: "assignment"}


class Item(Struct, frozen=True, omit_defaults=True, kw_only=True):
    """One Inbox item as the model reads it."""

    sender: str = field(name="from")
    id: SourceEventId | None = None  # Messages go by the `message_id` in `about` instead.
    about: Raw
    at: str | None = None  # Only for an item that has waited.
    earlier_updates: int = 0  # Routine reports that this one has overtaken.
    replying_to: Quote | None = None
    text: str = ""


def harvest(tx: Tx, session: Session, turn: int) -> Input | None:
    pending = inbox.live(tx, session.bot_id, AdmissionState.PENDING, MAX_ITEMS + 1)
    items, taken = take(tx, session, turn, pending[:MAX_ITEMS])
    if not taken:
        return None
    more = " More is waiting and follows next." if len(taken) < len(pending) else ""
    addressed = any(admission.source_class is SourceClass.HUMAN_DM for admission in taken)
    # These few tokens save a small model from the reminder, which costs a whole call.
    lead = "Answer these Inbox items by calling the function channel_send" if addressed else "Inbox"
    return Input(
        from_host(f"{lead}. It is {_moment(tx.now)}.{more}", *items),
        InputCause.HUMAN if addressed else InputCause.INBOX,
    )


def take(
    tx: Tx, session: Session, turn: int, pending: Sequence[Admission]
) -> tuple[list[Item], Sequence[Admission]]:
    """Render the oldest Admissions that fit, and mark those as observed."""
    taken = pending[: _how_many_fit(tx, pending)]
    shown, overtaken = _fold(taken)
    events = sources.get_all(tx, (admission.source_event_id for admission in shown))
    items = [
        _item(tx, admission, event, overtaken[admission.source_event_id])
        for admission, event in zip(shown, events, strict=True)
    ]
    inbox.observe(tx, taken, session.session_id, turn)
    return items, taken


def _how_many_fit(db: Db, pending: Sequence[Admission]) -> int:
    if len(pending) > 1:
        total = 0
        for count, size in enumerate(sources.sizes(db, (a.source_event_id for a in pending))):
            total += size
            if count and total > MAX_TEXT_BYTES:
                return count
    return len(pending)


def _fold(admissions: Sequence[Admission]) -> tuple[list[Admission], Counter[SourceEventId]]:
    """Routine reports share one Attention Unit with their Assignment's next report."""
    shown: list[Admission] = []
    overtaken: Counter[SourceEventId] = Counter()
    later: dict[str | None, SourceEventId] = {}
    for admission in reversed(admissions):
        if admission.source_class is SourceClass.ASSIGNMENT_REPORT:
            if admission.wake is Wake.NONE and admission.subject in later:
                overtaken[later[admission.subject]] += 1
                continue
            later[admission.subject] = admission.source_event_id
        shown.append(admission)
    return shown[::-1], overtaken


def _item(tx: Tx, admission: Admission, event: SourceEvent, overtaken: int) -> Item:
    quote = None
    is_message = admission.source_class is SourceClass.HUMAN_DM
    if is_message and (reply_to := timeline.decode_posted(event.about).reply_to):
        quote = timeline.quote(tx, admission.channel_id, reply_to)
    return Item(
        sender=_SENDERS.get(admission.source_class, "host"),
        id=None if is_message else event.source_event_id,
        about=Raw(event.about),
        at=_moment(event.created_at) if tx.now - event.created_at > _STALE_SECONDS else None,
        earlier_updates=overtaken,
        replying_to=quote,
        text=event.text,
    )


def _moment(timestamp: float) -> str:
    return datetime.fromtimestamp(timestamp).astimezone().strftime("%a %Y-%m-%d %H:%M %z")
