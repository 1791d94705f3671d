"""Which of a bot's models are out, which fallback stands in, and what the Human is told of it.

An outage begins when a call is given up or the server stays silent, and ends with the model's next
answer. Nothing polls: a model that a fallback stands in for is skipped for a while, and then the
next call that is due anyway tries it again.
"""

from collections.abc import Collection, Sequence

from msgspec import Struct, structs

from harness.assignments import directory
from harness.attention import inbox
from harness.attention.records import AdmissionState, Origin
from harness.audiences import registry as audiences
from harness.bots import registry as bots
from harness.bots.records import Bot, Outage, OutageCause
from harness.deadlines.timetable import Deadline
from harness.ids import BotId
from harness.messaging import posting
from harness.messaging.records import Notice
from harness.models.records import Route
from harness.orchestration import failures
from harness.sessions.events import Failure, FailureCode
from harness.sessions.records import Role, Session
from harness.store.transaction import Db, Tx

FALLBACK_NOTICE = "model-fallback"
SILENCE_NOTICE = "model-silent"

# How long a model is skipped after each failure in a row, unless its server names a time.
_SKIP_SECONDS = (30, 60, 120, 300, 600)
_LONGEST_SKIP_SECONDS = 86_400
_RELAPSE_SECONDS = 600  # A model that fails again this soon is still in the same outage.
_PATIENT_EVERY = 4


class _Row(Struct, frozen=True):
    model: str
    cause: OutageCause
    since: float
    failures: int
    fallback: str | None
    announced: str | None
    silence_told_at: float | None


def _stop_skipping(tx: Tx, subject: str) -> None:
    bot_id, _, model = subject.partition(" ")
    if tx.run("UPDATE outages SET skipped = 0 WHERE bot_id = ? AND model = ?", bot_id, model):
        tx.publish(bots.BotChanged(BotId(bot_id)))


RETURN = Deadline("retry-model", _stop_skipping)


def cause_of(failure: Failure) -> OutageCause | None:
    """None for a failure that waiting does not cure and that is no reason to switch models."""
    if failure.code is FailureCode.MODEL_UNREACHABLE:
        limited = failure.status in (402, 429)
        return OutageCause.RATE_LIMITED if limited else OutageCause.UNREACHABLE
    if failure.code is FailureCode.MODEL_UNAVAILABLE and failure.status == 402:
        return OutageCause.NO_CREDIT
    return None


def route(db: Db, bot: Bot, own: Route, failed: Collection[str]) -> Route | None:
    """The route for a Session's next call, or None if the models of them all have `failed`."""
    skipped = db.column("SELECT model FROM outages WHERE bot_id = ? AND skipped", bot.bot_id)
    if own.model not in failed and own.model not in skipped:
        return own
    routes = [each for each in (own, *bots.plan(db, bot).fallbacks) if each.model not in failed]
    return min(routes, key=lambda each: each.model in skipped, default=None)


def note_failure(
    tx: Tx, session: Session, model: str, cause: OutageCause, wait: float | None
) -> None:
    """A call was given up. `wait` is what its server asked for.

    Only a failure in `home` has the model skipped: what fails for a guest may be the guest's doing.
    """
    bot = bots.get(tx, session.bot_id)
    earlier = _begin(tx, bot.bot_id, model, cause).failures
    if not session.audience.is_home:
        return
    skipped = bool(bots.plan(tx, bot).fallbacks)
    tx.run(
        "UPDATE outages SET failures = failures + 1, skipped = ? WHERE bot_id = ? AND model = ?",
        skipped,
        bot.bot_id,
        model,
    )
    if skipped:
        usual = _SKIP_SECONDS[min(earlier, len(_SKIP_SECONDS) - 1)]
        seconds = wait if wait and not earlier else max(wait or 0, usual)
        RETURN.set(tx, f"{bot.bot_id} {model}", tx.now + min(seconds, _LONGEST_SKIP_SECONDS))


def note_fallback(tx: Tx, bot_id: BotId, model: str, fallback: str | None) -> None:
    if tx.run(
        "UPDATE outages SET fallback = ?3 WHERE bot_id = ?1 AND model = ?2 AND fallback IS NOT ?3",
        bot_id,
        model,
        fallback,
    ):
        tx.publish(bots.BotChanged(bot_id))


def announce_fallback(
    tx: Tx, session: Session, model: str, failure: Failure, fallback: str
) -> None:
    """Once in an outage for each model that fails, and for each that stands in."""
    announced = {row.model: row.announced for row in _open(tx, session.bot_id)}
    if announced[model] and fallback in announced.values():
        return
    bot = bots.get(tx, session.bot_id)
    sql = "UPDATE outages SET announced = ? WHERE bot_id = ? AND model = ?"
    tx.run(sql, fallback, bot.bot_id, model)
    posting.notify(
        tx,
        bot.dm_channel_id,
        Notice(FALLBACK_NOTICE, session.session_id, failure.status),
        f"{bot.name} goes on with the fallback `{fallback}`, because `{model}` failed. "
        f"{failure.detail} It returns by itself once `{model}` answers again.",
        audiences.via(tx, session.audience),
    )


def end(tx: Tx, bot_id: BotId, model: str) -> None:
    if tx.run(
        """UPDATE outages SET ended_at = ?, skipped = 0, fallback = NULL
           WHERE bot_id = ? AND model = ? AND ended_at IS NULL""",
        tx.now,
        bot_id,
        model,
    ):
        RETURN.clear(tx, f"{bot_id} {model}")
        tx.publish(bots.BotChanged(bot_id))


def end_silence(tx: Tx, bot_id: BotId, model: str) -> None:
    """Nothing waits for it any more. If a call to it was given up, it is still out."""
    if (row := _find(tx, bot_id, model)) and not row.failures:
        end(tx, bot_id, model)


def is_worth_waiting_for(db: Db, bot_id: BotId, model: str) -> bool:
    """Not if it was given up for silence, and is silent again while a fallback is ready.

    Now and then it gets its full time all the same, since it may be back and merely slow.
    """
    row = _find(db, bot_id, model)
    return not (row and row.cause is OutageCause.SILENT and row.failures % _PATIENT_EVERY)


def report_silence(tx: Tx, session: Session, model: str, seconds: float) -> None:
    """Once in an outage, and again only if the Human has written since."""
    bot = bots.get(tx, session.bot_id)
    told_at = _begin(tx, bot.bot_id, model, OutageCause.SILENT).silence_told_at
    if told_at and not _human_wrote(tx, session, told_at):
        return
    sql = "UPDATE outages SET silence_told_at = ? WHERE bot_id = ? AND model = ?"
    tx.run(sql, tx.now, bot.bot_id, model)
    who, advice = f"An Assignment of {bot.name}", ""
    if not session.audience.is_home:
        who = bot.name
    elif session.role is Role.ORCHESTRATOR:
        who, advice = bot.name, f" To give up, run {failures.command('bot stop', bot)}."
    posting.notify_about(
        tx,
        session.audience,
        Notice(SILENCE_NOTICE, session.session_id),
        f"{who} has had no answer from the model `{model}` for {seconds:.0f} seconds. The server "
        f"may be slow or down. It goes on waiting, and no message is lost.{advice}",
    )


def forget(tx: Tx, bot_id: BotId) -> None:
    """The Human has changed the plan or asked for another try, so its own models come first."""
    models = tx.column("DELETE FROM outages WHERE bot_id = ? RETURNING model", bot_id)
    for model in models:
        RETURN.clear(tx, f"{bot_id} {model}")
    if models:
        tx.publish(bots.BotChanged(bot_id))


def forget_model(tx: Tx, model: str) -> None:
    for bot_id in tx.column("DELETE FROM outages WHERE model = ? RETURNING bot_id", model):
        RETURN.clear(tx, f"{bot_id} {model}")
        tx.publish(bots.BotChanged(bot_id))


def affected(db: Db) -> list[BotId]:
    return db.column(
        "SELECT DISTINCT bot_id FROM outages INDEXED BY open_outages WHERE ended_at IS NULL"
    )


def attached(db: Db, some: Sequence[Bot]) -> list[Bot]:
    """The same bots, with their `outage` filled in."""
    return [structs.replace(bot, outage=of(db, bot)) for bot in some]


def of(db: Db, bot: Bot) -> Outage | None:
    """What holds up the bot's work, or has moved it to a fallback. Its own model comes first."""
    rows = [] if bot.paused else _open(db, bot.bot_id)
    for row in sorted(rows, key=lambda each: each.model != bot.model):
        is_own = row.model == bot.model
        is_calling = (
            inbox.has_any(db, bot.bot_id, AdmissionState.OBSERVED)
            if is_own
            else bool(directory.active(db, bot.bot_id))
        )
        outage = Outage(row.model, row.cause, row.since, row.fallback)
        if row.fallback and (is_own or is_calling):
            return structs.replace(outage, retry_at=RETURN.due_at(db, f"{bot.bot_id} {row.model}"))
        if is_calling and (is_own or row.cause is OutageCause.SILENT):
            return structs.replace(outage, calling=True)
        if is_own and inbox.has_any(db, bot.bot_id, AdmissionState.RETRYABLE):
            return structs.replace(outage, retry_at=failures.RETRY.due_at(db, bot.bot_id))
    return None


def _begin(tx: Tx, bot_id: BotId, model: str, cause: OutageCause) -> _Row:
    tx.run(
        """DELETE FROM outages WHERE bot_id = ? AND model = ?
           AND (ended_at < ?
                OR (ended_at NOT NULL AND announced IS NULL AND silence_told_at IS NULL))""",
        bot_id,
        model,
        tx.now - _RELAPSE_SECONDS,
    )
    tx.run(
        """INSERT INTO outages (bot_id, model, cause, since) VALUES (?1, ?2, ?3, ?4)
           ON CONFLICT DO UPDATE SET cause = ?3, ended_at = NULL""",
        bot_id,
        model,
        cause,
        tx.now,
    )
    tx.publish(bots.BotChanged(bot_id))
    row = _find(tx, bot_id, model)
    assert row is not None
    return row


def _open(db: Db, bot_id: BotId) -> list[_Row]:
    columns = ", ".join(_Row.__struct_fields__)
    sql = f"SELECT {columns} FROM outages WHERE bot_id = ? AND ended_at IS NULL"
    return db.all(_Row, sql, bot_id)


def _find(db: Db, bot_id: BotId, model: str) -> _Row | None:
    return next((row for row in _open(db, bot_id) if row.model == model), None)


def _human_wrote(db: Db, session: Session, since: float) -> bool:
    return session.role is Role.ORCHESTRATOR and any(
        admission.origin is Origin.HUMAN and (admission.ready_at or 0) > since
        for admission in inbox.observed(db, session.audience)
    )
