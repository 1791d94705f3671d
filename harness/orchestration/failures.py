"""What follows a failed Orchestrator turn: what the Human is told, and when it is tried again.

Whatever the cause, the turn's Admissions are kept. Its plan's fallbacks have been tried.
"""

import shlex

from harness.attention import inbox, moves
from harness.attention.records import AdmissionState
from harness.attention.states import Move
from harness.audiences.records import Audience
from harness.bots import registry as bots
from harness.bots.records import CLOSED, DELIBERATE, Bot, Pause
from harness.deadlines.timetable import Deadline
from harness.ids import BotId
from harness.messaging import posting
from harness.messaging.records import Notice
from harness.orchestration import apologies, owing
from harness.sessions import ownership
from harness.sessions.events import Failure, FailureCode, Input, InputCause
from harness.sessions.records import Role, Session
from harness.sessions.transcript import Transcript
from harness.store.transaction import Tx

# The waits after each turn in a row that could not reach its model: about ten hours in all.
_RETRY_SECONDS = (5, 15, 60, 300, 900, 3600, 3 * 3600, 6 * 3600)


def wake_retryable(tx: Tx, subject: str) -> None:
    audience = Audience.parse(subject)
    moves.retry(tx, inbox.live(tx, audience, AdmissionState.RETRYABLE))
    tx.publish(bots.BotChanged(audience.bot_id))
    tx.publish(moves.Woken(audience))  # Newer messages may have waited behind dropped ones.


RETRY = Deadline("retry-turn", wake_retryable)


def report(tx: Tx, session: Session, transcript: Transcript, failure: Failure) -> None:
    """Only a failure in `home` pauses the bot: what fails for a guest may be the guest's doing."""
    bot, audience = bots.get(tx, session.bot_id), session.audience
    waiting = owing.of_turn(tx, audience).answers
    moves.close_turn(tx, audience, Move.FAIL)
    apologies.send(tx, audience, waiting)
    if failure.code is FailureCode.PAUSED:
        return
    tx.publish(bots.BotChanged(bot.bot_id))
    streak = ownership.count_failure(tx, session.session_id, failure.code)
    # The Human hears of each attempt of their own, and once of the Host's.
    is_news = streak == 1 or any(
        isinstance(entry, Input) and entry.cause is InputCause.HUMAN
        for entry in transcript.turn_entries
    )
    resume = command("bot resume", bot)
    kept = f"Your messages are kept. Write again, or run {resume}."
    if not audience.is_home:
        kept = f"Their messages are kept until they write again. To try now, run {resume}."
    match failure.code:
        case FailureCode.MODEL_UNREACHABLE if streak <= len(_RETRY_SECONDS):
            wait = max(_RETRY_SECONDS[streak - 1], failure.retry_after or 0)
            RETRY.set(tx, str(audience), tx.now + wait)
            whose = "Your" if audience.is_home else "Their"
            advice = f"{whose} messages are kept, and it will try again by itself."
        case FailureCode.MODEL_UNREACHABLE:
            is_news |= streak == len(_RETRY_SECONDS) + 1
            advice = kept
        case _ if not audience.is_home:
            advice = kept
        case FailureCode.MODEL_UNAVAILABLE:
            _pause(tx, bot, Pause.MODEL_UNAVAILABLE)
            advice = (
                "It is paused and your messages are kept. Correct the key or the model, and it "
                f"carries on. Use `botharness model update {shlex.quote(bot.model)}`; if the "
                f"cause was elsewhere, run {resume}."
            )
        case FailureCode.CONTEXT_FULL:
            _pause(tx, bot, Pause.CONTEXT_FULL)
            advice = (
                "Even a short history does not fit, so it is paused and your messages are kept. "
                "Give it a model with a larger context, or a shorter persona."
            )
        case FailureCode.MODEL_REJECTED:
            is_news = True
            advice = (
                "No part of the conversation was found to be the cause. Check the model's options "
                f"and the bot's persona. See `botharness model test {shlex.quote(bot.model)}`. "
                f"{kept}"
            )
        case _:
            is_news, advice = True, kept
    if is_news:
        posting.notify_about(
            tx,
            audience,
            Notice(failure.code, session.session_id, failure.status),
            f"{bot.name} could not finish its turn. {failure.detail} {advice}",
        )


def report_parked(tx: Tx, audience: Audience) -> None:
    bot = bots.get(tx, audience.bot_id)
    if bot.paused in CLOSED:  # Archiving waits for a turn that nobody is left to end.
        moves.close_turn(tx, audience, Move.IGNORE)
        return
    if not audience.is_home:
        _report_parked_visitors(tx, bot, audience)
        return
    _pause(tx, bot, Pause.CRASHED)
    session = ownership.find_orchestrator(tx, audience)
    posting.notify(
        tx,
        bot.dm_channel_id,
        Notice(FailureCode.CRASHED, session.session_id if session else None),
        f"{bot.name} keeps running into an internal error and is paused. Your messages are kept. "
        f"See `botharness logs`, then run {command('bot resume', bot)}, or "
        f"{command('bot reset', bot)} to start its conversation afresh.",
    )


def _report_parked_visitors(tx: Tx, bot: Bot, audience: Audience) -> None:
    """Nothing shows them as paused, so nobody would resume them. A later wake does."""
    session = ownership.find_orchestrator(tx, audience)
    streak = ownership.count_failure(tx, session.session_id, FailureCode.CRASHED) if session else 1
    if streak <= len(_RETRY_SECONDS):
        RETRY.set(tx, str(audience), tx.now + _RETRY_SECONDS[streak - 1])
    if session and streak == 1:
        text = (
            f"{bot.name} keeps running into an internal error in one conversation. See `botharness "
            f"logs`. `botharness audience reset {audience.audience_id}` starts that one afresh."
        )
        posting.notify_about(tx, audience, Notice(FailureCode.CRASHED, session.session_id), text)
        apologies.send(tx, audience, owing.of_turn(tx, audience).answers)


def report_trim(tx: Tx, session: Session) -> None:
    bot = bots.get(tx, session.bot_id)
    whose = (
        f"{bot.name}'s conversation"
        if session.role is Role.ORCHESTRATOR
        else f"An Assignment of {bot.name}"
    )
    posting.notify_about(
        tx,
        session.audience,
        Notice("context-trimmed", session.session_id),
        f"{whose} outgrew its model's context and could not be summarised, so part of it was left "
        "out. It may have forgotten things; nothing was deleted.",
    )


def forget(tx: Tx, session: Session) -> None:
    if ownership.forget_failures(tx, session.session_id):
        RETRY.clear(tx, str(session.audience))


def forget_all(tx: Tx, bot_id: BotId) -> None:
    ownership.forget_all_failures(tx, bot_id)
    RETRY.clear_prefixed(tx, bot_id)


def command(words: str, bot: Bot) -> str:
    return f"`botharness {words} {shlex.quote(bot.name)}`"


def _pause(tx: Tx, bot: Bot, pause: Pause) -> None:
    if bot.paused not in DELIBERATE:
        bots.set_pause(tx, bot.bot_id, pause)
