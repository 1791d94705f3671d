"""How an Orchestrator's turns begin and end."""

from collections.abc import Collection

from harness.attention import inbox
from harness.attention.inbox import Cause
from harness.attention.records import AdmissionState, Wake
from harness.attention.states import Move
from harness.bots import registry as bots
from harness.errors import Refusal
from harness.ids import BotId, ChannelId
from harness.messaging import posting
from harness.messaging.records import Notice
from harness.orchestration import failures, silence
from harness.orchestration.harvest import harvest
from harness.quoting import from_host
from harness.sessions import ownership
from harness.sessions.events import Input, InputCause, Outcome, TurnEnded
from harness.sessions.records import Session
from harness.sessions.transcript import Transcript
from harness.store.transaction import Db, Tx


def begin(tx: Tx, session: Session, transcript: Transcript) -> list[Input] | None:
    """The inputs of the next turn, or None if nothing asks for one.

    What a failed turn observed is in the log already, so taking it up again may need no input.
    """
    if not inbox.is_ready(tx, session.bot_id) or bots.pause_of(tx, session.bot_id):
        return None
    turn, last = transcript.next_turn, transcript.last_end
    entries = []
    if retried := inbox.live(tx, session.bot_id, AdmissionState.RETRYABLE):
        inbox.observe(tx, retried, session.session_id, turn)
        if last is None or last.outcome is not Outcome.FAILED:
            sentence = "The Human asks you to try again what was left in doubt above."
            entries.append(Input(from_host(sentence), InputCause.HUMAN))
    if fresh := harvest(tx, session, turn):
        entries.append(fresh)
    return entries


def steer(tx: Tx, session: Session, turn: int) -> list[Input]:
    """Whatever else is ready joins a steering message, which saves it a turn of its own."""
    if inbox.is_steering(tx, session.bot_id) and (fresh := harvest(tx, session, turn)):
        return [fresh]
    return []


def end(
    tx: Tx, session: Session, transcript: Transcript, ended: TurnEnded, speech: Collection[str]
) -> None:
    """`speech` names the tools that send something."""
    if ownership.is_retired(tx, session.session_id):
        return  # Its Admissions have gone on to its successor.
    bot_id = session.bot_id
    if transcript.open_turn.in_doubt:
        inbox.close_turn(tx, bot_id, Move.DOUBT)
        _notify_doubt(tx, session)
    if ended.failure is not None:
        failures.report(tx, session, transcript, ended.failure)
    elif ended.outcome is Outcome.CANCELLED:
        inbox.close_turn(tx, bot_id, Move.CANCEL)
    else:
        inbox.close_turn(tx, bot_id, Move.COMPLETE)
        failures.forget(tx, bot_id)
        silence.disclose(tx, session, transcript, speech)


def cause(db: Db, bot_id: BotId) -> Cause:
    """What the open turn goes back to."""
    return inbox.cause_of(inbox.live(db, bot_id, AdmissionState.OBSERVED))


def reply_channel(db: Db, bot_id: BotId) -> ChannelId:
    """The Channel that caused the open turn."""
    observed = inbox.live(db, bot_id, AdmissionState.OBSERVED)
    waking = [admission for admission in observed if admission.wake is Wake.NOW]
    choices = list(dict.fromkeys(admission.channel_id for admission in waking or observed))
    if len(choices) != 1:
        raise Refusal(
            "ambiguous-channel",
            "This turn has inputs from several Channels. Send again with a channel_id.",
            choices=choices,
        )
    return choices[0]


def _notify_doubt(tx: Tx, session: Session) -> None:
    bot = bots.get(tx, session.bot_id)
    posting.notify(
        tx,
        bot.dm_channel_id,
        Notice("needs-repair", session.session_id),
        f"The host stopped while {bot.name} was in the middle of an action, which may or may not "
        "have taken effect. It was not repeated. Check, then retry or drop the message: see "
        f"{failures.command('bot inbox', bot)}.",
    )
