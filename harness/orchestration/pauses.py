"""Pausing and resuming a bot, by the Human's hand or at its daily token budget."""

from harness import times
from harness.assignments import directory
from harness.attention import inbox, moves
from harness.attention.moves import Woken
from harness.attention.records import AdmissionState
from harness.audiences.records import Audience
from harness.bots import registry as bots
from harness.bots.records import DELIBERATE, Bot, Pause
from harness.deadlines.timetable import Deadline
from harness.errors import Refusal
from harness.ids import BotId
from harness.messaging import posting
from harness.messaging.records import Notice
from harness.models.records import Model
from harness.orchestration import failures, outages
from harness.sessions import ownership
from harness.sessions.ownership import Interrupted
from harness.sessions.records import Session
from harness.settings import values as settings
from harness.store.transaction import Db, Fact, Tx
from harness.usage import ledger
from harness.usage.records import Spending


class BotResumed(Fact, frozen=True):
    bot_id: BotId


def pause(tx: Tx, bot_id: BotId) -> None:
    """Calls that are under way are dropped, and what they were for is kept."""
    if bots.pause_of(tx, bot_id) is Pause.RESTORED:
        return
    bots.require_open(tx, bot_id)
    bots.set_pause(tx, bot_id, Pause.HUMAN)
    for session in ownership.orchestrators(tx, bot_id):
        tx.publish(Interrupted(session.session_id))
    for assignment_id in directory.active(tx, bot_id):
        tx.publish(Interrupted(assignment_id))


def resume(tx: Tx, bot: Bot) -> None:
    """End any pause, and take up what failed turns left."""
    bots.require_open(tx, bot.bot_id)
    if bot.paused is Pause.RESTORED:
        how = failures.command("backup activate", bot)
        raise Refusal("not-ready", f"{bot.name} was restored from a backup. Activate it: {how}.")
    if bot.paused is Pause.BUDGET and _is_spent(tx, bot, tx.now):
        raise Refusal("budget-spent", f"{bot.name} has spent today's tokens. {_how_to_raise(bot)}")
    failures.forget_all(tx, bot.bot_id)
    outages.forget(tx, bot.bot_id)
    lift(tx, bot)


def try_again(tx: Tx, bot: Bot) -> None:
    """Something that may have been at fault was changed."""
    if bot.paused not in DELIBERATE:
        resume(tx, bot)


def lift(tx: Tx, bot: Bot) -> None:
    bots.set_pause(tx, bot.bot_id, None)
    tx.publish(BotResumed(bot.bot_id))
    wake_all(tx, bot.bot_id)
    apply_budget(tx, bot.bot_id)


def wake_all(tx: Tx, bot_id: BotId) -> None:
    """Every audience that has work looks again whether it may do it."""
    moves.retry(tx, inbox.in_any_audience(tx, bot_id, AdmissionState.RETRYABLE))
    for audience in dict.fromkeys([Audience(bot_id), *inbox.with_work(tx, bot_id)]):
        tx.publish(Woken(audience))


def spend(tx: Tx, session: Session, model: Model, spent: Spending) -> None:
    """Count one call. The call that reaches the budget is the last that is begun that day."""
    ledger.add(tx, times.day(tx.now, settings.zone(tx)), session, model, spent)
    if session.audience.is_home:
        apply_budget(tx, session.bot_id)


def apply_budget(tx: Tx, bot_id: str) -> None:
    """Run whenever the tokens, the budget or the day has changed."""
    bot = tx.recall(bots.get, bot_id)
    spent = _is_spent(tx, bot, tx.now)
    if spent:
        NEW_DAY.set(tx, bot.bot_id, times.midnight(tx.now, settings.zone(tx), days_on=1))
    if spent and bot.paused not in DELIBERATE:
        bots.set_pause(tx, bot.bot_id, Pause.BUDGET)
        posting.notify(
            tx,
            bot.dm_channel_id,
            Notice(Pause.BUDGET),
            f"{bot.name} has spent today's budget of {budget(tx, bot):,} tokens and is paused "
            f"until midnight. Its messages are kept. {_how_to_raise(bot)}",
        )
    elif not spent and bot.paused is Pause.BUDGET:
        lift(tx, bot)


def apply_budgets(tx: Tx) -> None:
    today = ledger.by_bot(tx, times.day(tx.now, settings.zone(tx)))
    for bot_id in {*today, *(bot.bot_id for bot in bots.paused(tx))}:
        apply_budget(tx, bot_id)


def budget(db: Db, bot: Bot) -> int:
    return bot.daily_tokens or settings.current(db).daily_tokens


def _is_spent(db: Db, bot: Bot, now: float) -> bool:
    return counted(db, bot, times.day(now, settings.zone(db))) >= budget(db, bot)


def counted(db: Db, bot: Bot, day: str) -> int:
    """Where guests and members have overrun their share, that is not held against `home`."""
    visitors = ledger.counted_for_visitors(db, day, bot.bot_id)
    share = visitors and budget(db, bot) * settings.current(db).guests_percent // 100
    return ledger.of(db, day, Audience(bot.bot_id)).counted + min(visitors, share)


def _how_to_raise(bot: Bot) -> str:
    return (
        f"To go on now, raise the budget: {failures.command('bot update --daily-tokens N', bot)}."
    )


NEW_DAY = Deadline("new-day", apply_budget, lambda tx, bot_id, *_: apply_budget(tx, bot_id))
