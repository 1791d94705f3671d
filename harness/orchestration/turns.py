"""How an Orchestrator's turns begin and end."""

from collections.abc import Collection, Sequence

from harness.attention import inbox, moves
from harness.attention.records import WAKING, Admission, AdmissionState, Cause, SourceClass
from harness.attention.states import Move
from harness.audiences import allowances
from harness.audiences import registry as audiences
from harness.audiences.records import Audience
from harness.bots import registry as bots
from harness.errors import Refusal
from harness.ids import BotId, ChannelId, SourceEventId
from harness.messaging import channels, posting, sources, timeline
from harness.messaging.records import HUMAN, Notice
from harness.orchestration import decisions, failures, speaking
from harness.orchestration.harvest import harvest
from harness.providers import askers, authority, delivering, places
from harness.providers.wire import ConversationKind
from harness.quoting import from_host
from harness.sessions import compaction, ownership
from harness.sessions.events import Input, InputCause, Outcome, TurnEnded
from harness.sessions.records import Session
from harness.sessions.transcript import Transcript
from harness.settings import values as settings
from harness.store.transaction import Db, Tx

_OBSERVING = frozenset({"ask_user_question", "channel_read", "wait_for_assignment"})


def begin(tx: Tx, session: Session, transcript: Transcript, window: int) -> list[Input] | None:
    """The inputs of the next turn, or None if nothing asks for one.

    What a failed turn observed is in the log already, so taking it up again may need no input.
    """
    queues = inbox.queues(tx, session.audience)
    if not any(queue.lane in WAKING for queue in queues):
        return None
    behind = _is_behind(transcript, window)
    retrying = any(q.state is AdmissionState.RETRYABLE and q.lane in WAKING for q in queues)
    if behind and not retrying and failures.RETRY.due_at(tx, str(session.audience)):
        return None
    if not session.audience.is_home and _must_wait(tx, session.audience):
        return None
    turn, last = transcript.next_turn, transcript.last_end
    entries: list[Input] = []
    retried: list[Admission] = []
    after_failure = last is not None and last.outcome is Outcome.FAILED
    if (after_failure or any(queue.state is AdmissionState.RETRYABLE for queue in queues)) and (
        retried := inbox.live(tx, session.audience, AdmissionState.RETRYABLE)
    ):
        moves.observe(tx, retried, session.session_id, turn)
        if not after_failure:
            sentence = "The Human asks you to try again what was left in doubt above."
            entries.append(Input(from_host(sentence), InputCause.HUMAN))
    if not (behind and retrying):
        entries += harvest(tx, session, transcript, queues, window, alone=not retried)
    return entries


def steer(tx: Tx, session: Session, transcript: Transcript, window: int) -> list[Input]:
    """Whatever else is ready joins a steering message, which saves it a turn of its own."""
    if not inbox.is_steering(tx, session.audience) or _is_behind(transcript, window):
        return []
    return harvest(tx, session, transcript, inbox.queues(tx, session.audience), window, alone=False)


def _must_wait(tx: Tx, audience: Audience) -> bool:
    """Past the rate limit, messages gather for one later turn."""
    if wait := allowances.use(tx, audience, "turn", settings.current(tx).guest_turns):
        failures.RETRY.set(tx, str(audience), tx.now + wait)
    return bool(wait)


def _is_behind(transcript: Transcript, window: int) -> bool:
    """Whether so much is unread, after outages or restarts, that more should stay in the Inbox.

    Otherwise a compaction would summarise it away, and it would count as handled.
    """
    return compaction.unread(transcript.entries) > window // 8


def end(
    tx: Tx, session: Session, transcript: Transcript, ended: TurnEnded, speech: Collection[str]
) -> None:
    """`speech` names the tools that send something."""
    if ownership.is_retired(tx, session.session_id):
        return  # Its Admissions have gone on to its successor.
    audience = session.audience
    askers.note_turn(tx, inbox.causes(inbox.observed(tx, audience)))
    if transcript.open_turn.in_doubt:
        moves.close_turn(tx, audience, Move.DOUBT)
        _notify_doubt(tx, session)
    if ended.failure is not None:
        failures.report(tx, session, transcript, ended.failure)
    elif ended.outcome is Outcome.CANCELLED:
        moves.close_turn(tx, audience, Move.IGNORE)
    else:
        if transcript.open_turn.results:  # A call has ended it. Otherwise this is done already.
            speaking.conclude(tx, session, transcript, speech, may_remind=False)
        decisions.complete_turn(tx, audience)
        failures.forget(tx, session)


def is_done(transcript: Transcript) -> bool:
    """Whether the last step's results end the turn. Not while the model has one to see.

    After a failed call, what was just sent may be untrue. And what a tool took from the Inbox will
    count as handled, so it will wake nobody again.
    """
    results = transcript.open_turn.results
    if not any(r.ends_turn for r in results) or any(r.is_error for r in results):
        return False
    return _OBSERVING.isdisjoint(call.name for call in transcript.last_response.calls)


def renew(tx: Tx, bot_id: BotId, admissions: Sequence[Admission]) -> None:
    """To be harvested anew, unless the bot has lost their Channel or Grant since."""
    if not admissions:
        return
    moves.renew(tx, admissions)
    for channel_id in {admission.channel_id for admission in admissions}:
        member = channels.as_author(bot_id)
        if not places.is_place(channel_id) and not channels.find(tx, member, channel_id):
            moves.revoke(tx, bot_id, channel_id)
    delivering.drop_ungranted(tx, bot_id)


def put_back(tx: Tx, session: Session, source_event_ids: Collection[int]) -> None:
    """What the open turn observed and its model never saw waits for another harvest."""
    if not ownership.is_retired(tx, session.session_id):
        found = inbox.among(tx, session.bot_id, source_event_ids)
        renew(tx, session.bot_id, [a for a in found if a.state is AdmissionState.OBSERVED])


def cause(db: Db, audience: Audience) -> Cause:
    """What the open turn goes back to. A call that has outlived its turn starts a new chain."""
    if observed := inbox.observed(db, audience):
        return inbox.cause_of(observed)
    root_id = SourceEventId(sources.last_id(db))
    return Cause(bots.dm_id(audience.bot_id), root_id, audience_id=audience.audience_id)


def answered_in(db: Db, audience: Audience, turn: Cause) -> ChannelId:
    """Where a schedule of this turn is answered: for a guest, in its conversation, if it can be."""
    if not audience.is_home:
        place = places.get(db, audiences.get(db, audience.audience_id).place_id)
        if place.kind is not ConversationKind.FEED and authority.find_own(
            db, audience.bot_id, place
        ):
            return place.place_id
    return turn.channel_id


def asked_in(db: Db, audience: Audience) -> SourceEventId | None:
    """The message on a platform to which a schedule of this turn returns, if that is certain."""
    causes = inbox.causes(inbox.observed(db, audience))
    humans = [each for each in causes if each.source_class is SourceClass.HUMAN_DM]
    try:
        asked = askers.only_source(db, humans[-1:] or causes)
        place, _ = places.readable(db, audience, asked)
    except Refusal:
        return None
    can_answer = place.kind is not ConversationKind.FEED
    return asked if can_answer and authority.find_own(db, audience.bot_id, place) else None


def channel_of(db: Db, audience: Audience) -> ChannelId:
    """The Channel or the place that caused the open turn."""
    observed = inbox.observed(db, audience)
    choices = list(dict.fromkeys(admission.channel_id for admission in inbox.causes(observed)))
    if len(choices) != 1:
        raise Refusal(
            "ambiguous-channel",
            "This turn has inputs from several Channels. Send again with a channel_id.",
            choices=choices,
        )
    return choices[0]


def reply_channel(db: Db, audience: Audience) -> ChannelId:
    if places.is_place(channel_id := channel_of(db, audience)):
        raise Refusal(
            "external-conversation",
            "This turn comes from another platform: answer there in plain text, or with "
            "bridge_reply. To write to the Human instead, give your own name as channel_id.",
        )
    return channel_id


def reply_source(db: Db, audience: Audience) -> SourceEventId | None:
    """The external message that caused the open turn, or the work that it now hears back from.

    None if there is none, and the audience has but one conversation to write in.
    """
    causes = inbox.causes(inbox.observed(db, audience))
    return askers.only_source(db, causes) if audience.is_home or askers.any_of(db, causes) else None


def referenced_groups(db: Db, audience: Audience) -> set[ChannelId]:
    """The groups that the Human has pointed to in the open turn."""
    observed = inbox.observed(db, audience)
    events = sources.excerpts(db, (admission.source_event_id for admission in observed), 1)
    return {
        channel_id
        for event in events.values()
        if event.author == HUMAN
        for channel_id in timeline.decode_posted(event.about).links.reference_channel_ids
    }


def _notify_doubt(tx: Tx, session: Session) -> None:
    bot = bots.get(tx, session.bot_id)
    posting.notify_about(
        tx,
        session.audience,
        Notice("needs-repair", session.session_id),
        f"The host stopped while {bot.name} was in the middle of an action, which may or may not "
        "have taken effect. It was not repeated. Check, then retry or drop the message. See "
        "`botharness inbox`.",
    )
