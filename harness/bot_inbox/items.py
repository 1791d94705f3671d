"""The Human's view of a bot's Inbox. Looking never counts as the bot having observed."""

import msgspec

from harness import cursors
from harness.assignments import directory
from harness.attention import inbox, moves
from harness.attention.records import (
    WAKING,
    Admission,
    AdmissionHistory,
    AdmissionState,
    Lane,
    Wake,
)
from harness.attention.states import Move
from harness.bot_inbox.records import InboxItem, InboxPage, Progress, Repair
from harness.bots import registry as bots
from harness.bots.records import CLOSED
from harness.errors import Refusal
from harness.ids import BotId, ChannelId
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


def progress(db: Db, channel_id: ChannelId, message_id: str) -> Progress:
    """Follows a message through the turn that read it, its Assignments and their reports."""
    _, source_event_id = timeline.require(db, channel_id, message_id)
    found = {Progress.DONE}
    for bot_id in channels.bots_in(db, channel_id):
        if admission := inbox.history(db, bot_id, source_event_id):
            root_id = admission.turn_root_id or admission.root_id
            paused = bots.get(db, bot_id).paused
            own = {Progress.DONE} | {
                _progress(each)
                for each in [admission, *inbox.rooted_in(db, admission.audience, root_id)]
                if not (paused and _only_overhears(db, each))
            }
            if directory.any_active_for(db, bot_id, root_id):
                own.add(Progress.WORKING)
            if admission.state is AdmissionState.IGNORED and not _chose_to(db, admission):
                own.add(Progress.FAILED)
            if own != {Progress.DONE} and paused:
                own = {Progress.PAUSED}
            found |= own
    return min(found, key=_PRECEDENCE.index)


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
