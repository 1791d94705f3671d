"""A harvest: what is ready in an Inbox, as one input to the Orchestrator."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime

from harness.attention import moves, selection
from harness.attention.inbox import Queue
from harness.attention.records import Admission, Lane, Origin, SourceClass
from harness.ids import SourceEventId
from harness.messaging import sources
from harness.orchestration.items import Heading, Item, Reader
from harness.quoting import from_host
from harness.sessions.events import Input, InputCause
from harness.sessions.records import Session
from harness.store.transaction import Tx

_ADDRESSING = (SourceClass.HUMAN_DM, SourceClass.GROUP_MENTION)
_LEFT_OUT = " Where left_out shows, that many more follow later, or now with channel_read."


def harvest(
    tx: Tx, session: Session, turn: int, queues: Sequence[Queue], window: int
) -> Input | None:
    taken, left_out = selection.select(tx, session.bot_id, queues, turn, window)
    if not taken:
        return None
    reader = Reader(tx, session.bot_id, tx.now)
    lines: list[Heading | Item] = []
    for channel_id in {**taken, **left_out}:
        lines.append(reader.heading(channel_id, left_out.get(channel_id, 0)))
        lines += take(tx, reader, session, turn, taken.get(channel_id, []))
    addressed = any(
        admission.origin is Origin.HUMAN and admission.source_class in _ADDRESSING
        for admissions in taken.values()
        for admission in admissions
    )
    # These few tokens save a small model from the reminder, which costs a whole call.
    lead = "Answer these Inbox items by calling the function channel_send" if addressed else "Inbox"
    now = datetime.fromtimestamp(tx.now, reader.zone).strftime("%a %Y-%m-%d %H:%M")
    return Input(
        from_host(f"{lead}. It is {now} {reader.zone.key}.{_LEFT_OUT if left_out else ''}", *lines),
        InputCause.HUMAN if addressed else InputCause.INBOX,
    )


def take(
    tx: Tx, reader: Reader, session: Session, turn: int, pending: Sequence[Admission]
) -> list[Item]:
    """Render Admissions, and mark them as observed."""
    shown, overtaken = _fold(pending)
    items = reader.items(sources.get_all(tx, shown))
    for item in items:
        item.earlier_updates = overtaken.get(item.id, 0)
    moves.observe(tx, pending, session.session_id, turn)
    return items


def _fold(
    admissions: Sequence[Admission],
) -> tuple[list[SourceEventId], Counter[SourceEventId | None]]:
    """Routine reports share one Attention Unit with their Assignment's next report."""
    shown: list[SourceEventId] = []
    overtaken: Counter[SourceEventId | None] = Counter()
    later: dict[str | None, SourceEventId] = {}
    for admission in reversed(admissions):
        if admission.source_class is SourceClass.ASSIGNMENT_REPORT:
            if admission.lane is Lane.RIDE and admission.subject in later:
                overtaken[later[admission.subject]] += 1
                continue
            later[admission.subject] = admission.source_event_id
        shown.append(admission.source_event_id)
    return shown[::-1], overtaken
