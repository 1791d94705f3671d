"""How a bot's Session gets past a model that is out, and a history that is refused."""

from collections.abc import Sequence

from msgspec import structs

from harness.attention import inbox
from harness.bots import registry as bots
from harness.bots.records import Bot, OutageCause
from harness.models import plans
from harness.models.records import Model, Route
from harness.orchestration import harvest, omissions, outages
from harness.sessions import ownership
from harness.sessions.events import (
    Entry,
    Failure,
    FailureCode,
    Input,
    InputCause,
    Outcome,
    Part,
    PartsLeftOut,
)
from harness.sessions.records import Role, Session
from harness.sessions.transcript import Transcript
from harness.store.transaction import Db, Tx

# A fallback that fails in one of these ways is of no use, and the next is tried.
_UNUSABLE = (
    FailureCode.MODEL_UNAVAILABLE,
    FailureCode.MODEL_REJECTED,
    FailureCode.REASONING_REFUSED,
    FailureCode.CONTEXT_FULL,
)


class Recovery:
    """It remembers only the step that is under way, in which each model is tried once."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._failed: dict[str, Failure] = {}  # By the model's name.
        self._silent: set[str] = set()

    def model(self, db: Db, bot: Bot) -> Model | None:
        """For the next call. None if it was removed."""
        return db.recall(_next_model, bot, self._own(db, bot), tuple(self._failed))

    def has_fallback(self, db: Db, model: Model) -> bool:
        bot = bots.get(db, self._session.bot_id)
        return bool(outages.route(db, bot, self._own(db, bot), {*self._failed, model.name}))

    def is_gone(self, db: Db, model: Model) -> bool:
        """Whether the Human has changed the model, or taken it out of the plan."""
        bot = bots.get(db, self._session.bot_id)
        routes = (self._own(db, bot), *bots.plan(db, bot).fallbacks)
        planned = filter(None, (plans.model_for(db, route) for route in routes))
        # What its server reports is no change of the Human's.
        return all(structs.replace(each, reported=model.reported) != model for each in planned)

    def waits(self, tx: Tx, model: Model, seconds: float) -> bool:
        """The model has been silent for this long. Returns whether to go on waiting."""
        self._silent.add(model.name)
        if self.has_fallback(tx, model) and not outages.is_worth_waiting_for(
            tx, self._session.bot_id, model.name
        ):
            return False
        outages.report_silence(tx, self._session, model.name, seconds)
        return True

    def answered(self, tx: Tx, model: Model) -> None:
        outages.end(tx, self._session.bot_id, model.name)
        self.end_step(tx)

    def end_step(self, tx: Tx) -> None:
        self._failed.clear()
        while self._silent:
            outages.end_silence(tx, self._session.bot_id, self._silent.pop())

    def failed(self, tx: Tx, model: Model, failure: Failure) -> Failure | None:
        """None if another model is to be tried. Otherwise, what the turn fails with."""
        if self.is_gone(tx, model):
            self._failed.clear()
            return None
        bot = bots.get(tx, self._session.bot_id)
        own, cause = self._own(tx, bot), outages.cause_of(failure)
        if cause is None and model.name != own.model and failure.code in _UNUSABLE:
            cause = OutageCause.UNUSABLE
        if cause is None:
            if model.name == own.model and failure.code is not FailureCode.PAUSED:
                outages.end(tx, bot.bot_id, model.name)  # Whatever is wrong now, it is not that.
            return failure
        if cause is OutageCause.UNREACHABLE and model.name in self._silent:
            cause = OutageCause.SILENT
        self._failed[model.name] = failure
        outages.note_failure(tx, self._session, model.name, cause, failure.retry_after)
        following = outages.route(tx, bot, own, self._failed)
        fallback = following.model if following and following.model != own.model else None
        outages.note_fallback(tx, bot.bot_id, own.model, fallback)
        if fallback:
            outages.announce_fallback(tx, self._session, model.name, failure, fallback)
        return None if following else self._verdict(own.model)

    def leave_out(
        self, tx: Tx, transcript: Transcript, found: Sequence[Part], failure: Failure
    ) -> PartsLeftOut:
        """The event that is to be logged."""
        traced = omissions.traced(tx, transcript.entries, found)
        omissions.report(tx, self._session, transcript.entries, traced, failure)
        if self._session.role is Role.ORCHESTRATOR:
            omissions.settle(tx, self._session.bot_id, traced)
        return PartsLeftOut(traced)

    def has_work_left(self, db: Db, before: Sequence[Entry], after: Sequence[Entry]) -> bool:
        """Whether anything that the turn was for is still there, given its entries."""
        if self._session.role is Role.ORCHESTRATOR:
            observed = inbox.observed(db, self._session.audience)
            return any(admission.ready_at is not None for admission in observed)
        return _has_request(after) or not _has_request(before)

    def going_on(self, tx: Tx, left_out: PartsLeftOut) -> list[Input]:
        """What the model must know if it is to go on without those parts."""
        lost_messages = any(part.sources for part in left_out.parts)
        if lost_messages and self._session.role is Role.ORCHESTRATOR:
            return [harvest.how_to_answer_now(tx, self._session.audience)]
        return []

    def ending(self, failure: Failure) -> tuple[Outcome, Failure | None]:
        """Of a turn with no work left. Whoever gave a worker its task must hear of it."""
        if self._session.role is Role.ORCHESTRATOR:
            return Outcome.CANCELLED, None
        detail = f"Its instructions were refused, so word them differently. {failure.detail}"
        return Outcome.FAILED, Failure(FailureCode.MODEL_REJECTED, detail, failure.status)

    def _own(self, db: Db, bot: Bot) -> Route:
        """An Assignment that is resumed may have been given another since its actor began."""
        if self._session.role is Role.ORCHESTRATOR:
            return Route(bot.model, bot.effort)
        session = ownership.get(db, self._session.session_id)
        return Route(session.model or bot.model, session.effort)

    def _verdict(self, own: str) -> Failure:
        """If any of the models may come back by itself, the turn is tried again by itself."""
        failure = self._failed[own]
        waiting = [f for f in self._failed.values() if f.code is FailureCode.MODEL_UNREACHABLE]
        others = "".join(
            f" The fallback `{name}` failed too. {each.detail}"
            for name, each in self._failed.items()
            if name != own
        )
        soonest = min(waiting, key=lambda each: each.retry_after or 0, default=failure)
        return structs.replace(soonest, detail=failure.detail + others)


def _next_model(db: Db, bot: Bot, own: Route, failed: Sequence[str]) -> Model | None:
    return plans.model_for(db, outages.route(db, bot, own, failed) or own)


def _has_request(entries: Sequence[Entry]) -> bool:
    return any(isinstance(each, Input) and each.cause is InputCause.REQUEST for each in entries)
