"""The Human's view of a bot's Inbox. Looking never counts as the bot having observed."""

from collections.abc import Iterable

import msgspec

from harness import cursors
from harness.assignments import directory
from harness.attention import inbox, loop_guard, moves
from harness.attention.records import (
    WAKING,
    Admission,
    AdmissionHistory,
    AdmissionState,
    Lane,
    Wake,
)
from harness.attention.states import Move
from harness.audiences.records import Audience
from harness.bot_inbox.records import InboxItem, InboxPage, Progress, Repair
from harness.bots import registry as bots
from harness.bots.records import CLOSED
from harness.errors import Refusal
from harness.ids import BotId, ChannelId, SourceEventId
from harness.messaging import channels, sources, timeline
from harness.messaging.records import Quote
from harness.orchestration import turns
from harness.quoting import clip
from harness.sessions import log, ownership
from harness.sessions.events import Outcome, TurnEnded
from harness.store.transaction import Db, Tx

_EXCERPT_CHARACTERS = 200
# While any bot is at work there is more to wait for, whatever has become of the others.
_PRECEDENCE = (Progress.WORKING, Progress.PAUSED, Progress.FAILED, Progress.DONE)


class _About(msgspec.Struct):
    """What the Source Events without text have in common."""

    event: str = "no text"  # After any colon comes advice for the model.
    name: str = ""
    purpose: str = ""
    quoting: Quote | None = None


def page(
    db: Db, bot_id: BotId, state: AdmissionState | None, limit: int, cursor: str | None
) -> InboxPage:
    """Newest first."""
    query = f"inbox {bot_id} {state}"
    before = cursors.decode(cursor, query, cursors.RowId) if cursor else cursors.END
    items = [_item(db, a) for a in inbox.newest(db, bot_id, state, before, limit + 1)]
    return InboxPage(*cursors.cut(items, limit, query, lambda item: item.source_event_id))


def repair(tx: Tx, bot_id: BotId, source_event_id: int, action: Repair) -> InboxItem:
    admission = inbox.history(tx, bot_id, source_event_id)
    if admission is None:
        raise Refusal("not-found", "This bot's Inbox has no such item. List it to find the id.")
    if admission.state not in (Move.RETRY if action is Repair.RETRY else Move.DROP).sources:
        raise Refusal(
            "conflict", f"That item is {admission.state}, so there is nothing to {action}."
        )
    session = ownership.find_orchestrator(tx, admission.audience)
    if action is Repair.DROP or session is None or bots.get(tx, bot_id).paused in CLOSED:
        moves.drop(tx, [admission])
    elif admission.session_id == session.session_id:
        moves.retry(tx, [admission])
    else:
        turns.renew(tx, bot_id, [admission])
    return _item(tx, inbox.history(tx, bot_id, source_event_id) or admission)


def progress(db: Db, channel_id: ChannelId, message_id: str) -> dict[BotId, Progress]:
    """Of each bot that a message has reached, by itself or through the bots that read it."""
    _, source_event_id = timeline.require(db, channel_id, message_id)
    return progress_of(db, source_event_id, channels.bots_in(db, channel_id))


def progress_of(db: Db, source_event_id: int, hearers: Iterable[BotId]) -> dict[BotId, Progress]:
    found: dict[BotId, Progress] = {}
    roots: dict[BotId, SourceEventId] = {}
    for bot_id in hearers:
        found[bot_id] = Progress.DONE
        if admission := inbox.history(db, bot_id, source_event_id):
            roots[bot_id] = admission.turn_root_id or admission.root_id
            found[bot_id] = _of_bot(db, admission.audience, roots[bot_id], admission)
    for root_id in set(roots.values()):
        for bot_id in loop_guard.woken(db, root_id):
            if roots.get(bot_id) != root_id:
                more = _of_bot(db, Audience(bot_id), root_id)
                found[bot_id] = overall([found.get(bot_id, more), more])
    return found


def overall(each: Iterable[Progress]) -> Progress:
    return min(each, key=_PRECEDENCE.index, default=Progress.DONE)


def _of_bot(
    db: Db, audience: Audience, root_id: SourceEventId, first: AdmissionHistory | None = None
) -> Progress:
    """Follows a root through the bot's turns, its Assignments and their reports."""
    paused = bots.get(db, audience.bot_id).paused
    own = [
        _progress(each)
        for each in [*filter(None, [first]), *inbox.rooted_in(db, audience, root_id)]
        if not (paused and _only_overhears(db, each))
    ]
    if directory.any_active_for(db, audience.bot_id, root_id):
        own.append(Progress.WORKING)
    if first and first.state is AdmissionState.IGNORED and not _chose_to(db, first):
        own.append(Progress.FAILED)
    return Progress.PAUSED if paused and overall(own) is not Progress.DONE else overall(own)


def _only_overhears(db: Db, admission: Admission) -> bool:
    """Whether it is ready just because its digest is, so that nobody expects an answer."""
    if admission.lane is not Lane.READY:
        return False
    history = inbox.history(db, admission.bot_id, admission.source_event_id)
    return history is not None and history.wake is Wake.DIGEST


def _chose_to(db: Db, ignored: AdmissionHistory) -> bool:
    """Whether a turn that ran to its end ignored this, rather than it being dropped."""
    if ignored.session_id is None or ignored.turn is None or inbox.was_refused(db, ignored):
        return False
    last = log.of_turn(db, ignored.session_id, ignored.turn)[-1].event
    return isinstance(last, TurnEnded) and last.outcome is Outcome.COMPLETED


def _progress(admission: Admission) -> Progress:
    if admission.lane in WAKING or admission.state is AdmissionState.OBSERVED:
        return Progress.WORKING
    if admission.lane is Lane.HELD:
        return Progress.PAUSED
    if admission.state in (AdmissionState.RETRYABLE, AdmissionState.NEEDS_REPAIR):
        return Progress.FAILED
    return Progress.DONE


def _item(db: Db, admission: AdmissionHistory) -> InboxItem:
    (event,) = sources.excerpts(db, [admission.source_event_id], _EXCERPT_CHARACTERS).values()
    return InboxItem(
        source_event_id=event.source_event_id,
        source_class=admission.source_class,
        state=admission.state,
        lane=admission.lane,
        channel_id=admission.channel_id,
        author=event.author,
        excerpt=clip(event.text or _in_words(event.about), _EXCERPT_CHARACTERS),
        created_at=event.created_at,
        session_id=admission.session_id,
        turn=admission.turn,
        message_id=timeline.decode_posted(event.about).message_id if event.channel_id else None,
        audience_id=admission.audience_id,
    )


def _in_words(about: str) -> str:
    known = msgspec.json.decode(about, type=_About)
    event = known.event.partition(":")[0].replace("-", " ").capitalize()
    subject = known.quoting.excerpt if known.quoting else known.name or known.purpose
    return f"{event}: {subject}" if subject else event
