"""What guests and members may spend of a bot's daily budget. The last fifth is never theirs."""

from harness import times
from harness.attention import inbox, moves
from harness.attention.records import AdmissionState
from harness.audiences.records import Audience
from harness.bots import registry as bots
from harness.bots.records import Bot
from harness.messaging import posting
from harness.messaging.records import Notice
from harness.orchestration import apologies, failures, pauses
from harness.settings import values as settings
from harness.store.transaction import Db, Tx
from harness.usage import ledger

NOTICE = "share-spent"

_OPEN_PERCENT = 80


def why_spent(db: Db, bot: Bot, audience: Audience, now: float) -> str | None:
    """None while the audience may make model calls."""
    if audience.is_home:
        return None
    day, limits = times.day(now, settings.zone(db)), settings.current(db)
    percent = pauses.budget(db, bot) / 100
    if ledger.of(db, day, audience).counted >= percent * limits.guest_percent:
        return f"it has spent its {limits.guest_percent}% of today's tokens"
    if ledger.counted_for_visitors(db, day, bot.bot_id) >= percent * limits.guests_percent:
        return f"all guests have spent {limits.guests_percent}% of today's tokens"
    if pauses.counted(db, bot, day) >= percent * _OPEN_PERCENT:
        return "the rest of today's tokens are kept for you"
    return None


def holding_up(db: Db, audience: Audience, now: float) -> str | None:
    """`why_spent`, if messages wait because of it."""
    if inbox.is_ready(db, audience) or inbox.live(db, audience, AdmissionState.RETRYABLE):
        return why_spent(db, bots.get(db, audience.bot_id), audience, now)
    return None


def wait_for_tomorrow(tx: Tx, audience: Audience, why: str) -> None:
    apologies.for_newest(tx, audience)
    midnight = times.midnight(tx.now, settings.zone(tx), days_on=1)
    if failures.RETRY.due_at(tx, str(audience)) == midnight:
        return
    failures.RETRY.set(tx, str(audience), midnight)
    bot = bots.get(tx, audience.bot_id)
    posting.notify_about(
        tx,
        audience,
        Notice(NOTICE),
        f"{bot.name} leaves one conversation unanswered until midnight, because {why}. Its "
        "messages are kept, and your own are not affected. To go on now, raise that share or "
        "the budget. Use `botharness settings guest_percent=N guests_percent=N` or "
        f"{failures.command('bot update --daily-tokens N', bot)}.",
    )


def look_again(tx: Tx, bot: Bot | None = None) -> None:
    """A budget or a share has changed."""
    for subject in failures.RETRY.subjects(tx):
        audience = Audience.parse(subject)
        if not audience.is_home and (bot is None or bot.bot_id == audience.bot_id):
            moves.retry(tx, inbox.live(tx, audience, AdmissionState.RETRYABLE))
            tx.publish(moves.Woken(audience))
