"""The role that one turn of a story gives the turn loop."""

from msgspec import structs

from actors.agent.policy import Brief, TurnPolicy
from harness import times
from harness.errors import Refusal
from harness.models import registry as models
from harness.models.records import Model
from harness.quoting import from_host
from harness.roleplay.stories import committing, notes, projection, reading
from harness.roleplay.stories.context import frozen, wording
from harness.roleplay.stories.context.frozen import Frozen
from harness.sessions import ownership
from harness.sessions.events import (
    Failure,
    FailureCode,
    Input,
    InputCause,
    Response,
    ToolResult,
    TurnEnded,
)
from harness.sessions.records import Session
from harness.sessions.transcript import Transcript
from harness.settings import values as settings
from harness.store.transaction import Db, Tx
from harness.usage import ledger
from harness.usage.records import Spending

STEP_LIMITS = {"chat": 5, "agent": 20}

_WRITE = Input(from_host(wording.REMIND_TO_WRITE), InputCause.REMINDER)
_COMMIT = Input(from_host(wording.REMIND_TO_COMMIT), InputCause.REMINDER)
_NO_PROSE = Failure(FailureCode.NO_REPLY, "The model wrote no reply.")
_NO_COMMIT = Failure(
    FailureCode.STATE_REFUSED, "The model could not describe valid changes to the state."
)


def model_of(db: Db, name: str) -> Model | Failure:
    detail = f"The story's model, {name}, was removed. Choose another."
    return models.find(db, name) or Failure(FailureCode.MODEL_REMOVED, detail)


def over_budget(db: Db, session: Session, now: float) -> Failure | None:
    """All stories share one budget, or a fork would have a fresh one."""
    budget = settings.current(db).daily_tokens
    if ledger.of(db, times.day(now, settings.zone(db)), session.audience).counted < budget:
        return None
    return Failure(
        FailureCode.BUDGET_SPENT,
        f"Your stories have spent today's budget of {budget:,} tokens. Go on after midnight, or "
        "raise the budget. Use `botharness settings daily_tokens=N`.",
    )


def count(tx: Tx, session: Session, model: Model, spent: Spending) -> None:
    ledger.add(tx, times.day(tx.now, settings.zone(tx)), session, model, spent)


class StoryRole(TurnPolicy):
    """With `resumed`, the context is in the log already. With `may_shrink`, an overflow leaves the
    reply owed, for another turn with less in its context."""

    resumes = True

    def __init__(
        self, session: Session, context: Frozen, *, resumed: bool, may_shrink: bool
    ) -> None:
        self.session = session
        self.overflowed = False
        self._context = context
        self._begun = resumed
        self._may_shrink = may_shrink

    def brief(self, db: Db) -> Brief | Failure:
        """The system prompt and the tools are part of the context, so the epoch is empty."""
        profile = reading.profile(db, self.session.session_id)
        model = model_of(db, profile.model)
        if isinstance(model, Failure):
            return model
        return Brief(model, (), None, lambda _: "", STEP_LIMITS[profile.execution_mode])

    def begin(self, tx: Tx, transcript: Transcript, model: Model) -> list[Input] | None:
        if self._begun or ownership.cancel_requested(tx, self.session.session_id):
            return None
        self._begun = True
        frozen.keep(tx, transcript, self._context)
        return [Input(from_host(wording.CUE), InputCause.HOST)]

    def spend(self, tx: Tx, model: Model, spent: Spending) -> None:
        if spent.unreported_calls:
            estimate = spent.estimated_tokens + self._context.assembled.tokens
            spent = structs.replace(spent, estimated_tokens=estimate)
        count(tx, self.session, model, spent)

    def reconsider(self, tx: Tx, transcript: Transcript) -> list[Input] | Failure:
        """Prose without a commit is committed for the model, unless state would be left wrong."""
        entries = transcript.turn_entries
        if not committing.prose(transcript).text:
            return _NO_PROSE if _WRITE in entries else [_WRITE]
        warnings = []
        if committing.takes_effects(committing.state(tx, transcript)):
            if _COMMIT not in entries:
                return [_COMMIT]
            if _had_effects_refused(transcript):
                return _NO_COMMIT
            warnings.append("state-not-updated")
        try:
            committing.commit(tx, transcript, warnings=warnings)
        except Refusal as refusal:
            return Failure(FailureCode.OUTPUT_LIMIT, refusal.message)
        return []

    def end(self, tx: Tx, transcript: Transcript, ended: TurnEnded) -> None:
        failure = ended.failure
        if self._may_shrink and failure and failure.code is FailureCode.CONTEXT_FULL:
            self.overflowed = True
        elif not committing.is_committed(transcript):
            projection.write_in(tx, transcript, notes.GaveUp(failure))


def _had_effects_refused(transcript: Transcript) -> bool:
    entries = transcript.turn_entries
    calls = (call for each in entries if isinstance(each, Response) for call in each.calls)
    commits = {call.id for call in calls if call.name == committing.TOOL}
    return any(
        isinstance(each, ToolResult)
        and each.call_id in commits
        and committing.MISSING_PROSE not in each.content
        for each in entries
    )
