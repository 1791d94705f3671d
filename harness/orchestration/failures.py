"""What follows a failed Orchestrator turn: what the Human is told, and when it is tried again.

Whatever the cause, the turn's Admissions are kept, and no other model is tried in its place.
"""

import shlex

from harness.attention import inbox, moves
from harness.attention.records import AdmissionState
from harness.attention.states import Move
from harness.bots import registry as bots
from harness.bots.records import DELIBERATE, Bot, Pause
from harness.deadlines.timetable import Deadline
from harness.ids import BotId
from harness.messaging import posting
from harness.messaging.records import Notice
from harness.sessions import ownership
from harness.sessions.events import Failure, FailureCode, Input, InputCause, Response
from harness.sessions.records import Role, Session
from harness.sessions.transcript import Transcript
from harness.store.transaction import Tx

# The waits after each turn in a row that could not reach its model: about ten hours in all.
_RETRY_SECONDS = (5, 15, 60, 300, 900, 3600, 3 * 3600, 6 * 3600)


def wake_retryable(tx: Tx, bot_id: str) -> None:
    moves.retry(tx, inbox.live(tx, BotId(bot_id), AdmissionState.RETRYABLE))


RETRY = Deadline("retry-turn", wake_retryable)


def report(tx: Tx, session: Session, transcript: Transcript, failure: Failure) -> None:
    bot = bots.get(tx, session.bot_id)
    moves.close_turn(tx, bot.bot_id, Move.FAIL)
    if failure.code is FailureCode.PAUSED:
        return
    streak = bots.count_failure(tx, bot.bot_id, failure.code)
    # The Human hears of each attempt of their own, and once of the Host's.
    is_news = streak == 1 or any(
        isinstance(entry, Input) and entry.cause is InputCause.HUMAN
        for entry in transcript.turn_entries
    )
    resume = command("bot resume", bot)
    match failure.code:
        case FailureCode.MODEL_UNREACHABLE if streak <= len(_RETRY_SECONDS):
            wait = max(_RETRY_SECONDS[streak - 1], failure.retry_after or 0)
            RETRY.set(tx, bot.bot_id, tx.now + wait)
            advice = "Your messages are kept, and it will try again by itself."
        case FailureCode.MODEL_UNAVAILABLE:
            _pause(tx, bot, Pause.MODEL_UNAVAILABLE)
            advice = (
                "It is paused and your messages are kept. Correct the key or the model with "
                f"`botharness model update {shlex.quote(bot.model)}` and it carries on; if the "
                f"cause was elsewhere, run {resume}."
            )
        case FailureCode.CONTEXT_FULL:
            is_news, advice = True, _make_room(tx, bot, transcript)
        case _:
            is_news, advice = True, f"Your messages are kept. Write again, or run {resume}."
    if is_news:
        posting.notify(
            tx,
            bot.dm_channel_id,
            Notice(failure.code, session.session_id, failure.status),
            f"{bot.name} could not finish its turn. {failure.detail} {advice}",
        )


def report_parked(tx: Tx, bot_id: BotId) -> None:
    bot = bots.get(tx, bot_id)
    _pause(tx, bot, Pause.CRASHED)
    posting.notify(
        tx,
        bot.dm_channel_id,
        Notice(FailureCode.CRASHED),
        f"{bot.name} keeps running into an internal error and is paused. Your messages are kept. "
        f"See `botharness logs`, then run {command('bot resume', bot)}, or "
        f"{command('bot reset', bot)} to start its conversation afresh.",
    )


def forget(tx: Tx, bot_id: BotId) -> None:
    if bots.forget_failures(tx, bot_id):
        RETRY.clear(tx, bot_id)


def command(words: str, bot: Bot) -> str:
    return f"`botharness {words} {shlex.quote(bot.name)}`"


def _pause(tx: Tx, bot: Bot, pause: Pause) -> None:
    if bot.paused not in DELIBERATE:
        bots.set_pause(tx, bot.bot_id, pause)


def _make_room(tx: Tx, bot: Bot, transcript: Transcript) -> str:
    if any(isinstance(entry, Response) for entry in transcript.entries):
        _pause(tx, bot, Pause.CONTEXT_FULL)
        return (
            f"It is paused and your messages are kept. Run {command('bot reset', bot)} to start "
            "its conversation afresh, or give it a model with a larger context."
        )
    # The very first harvest is too long, so a fresh Session would only meet it again.
    moves.drop(tx, inbox.live(tx, bot.bot_id, AdmissionState.RETRYABLE))
    ownership.retire(tx, transcript.session_id)
    ownership.create(tx, bot.bot_id, Role.ORCHESTRATOR)
    return (
        "What was waiting is more than its model can read at once, so it stays unanswered. Send "
        "it in shorter parts, or give the bot a model with a larger context."
    )
