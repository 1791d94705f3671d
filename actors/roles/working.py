"""What the roles that do the work have in common: an Assignment and its Subagents."""

from collections.abc import Sequence

from actors.agent.policy import PAUSED, Brief
from actors.agent.recovery import Recovery
from actors.runtime import Runtime
from harness.access import outsiders, reach
from harness.assignments import capacity
from harness.assignments.prompt import system_prompt
from harness.bots import registry as bots
from harness.bots.records import DELIBERATE
from harness.memory import notes as memory_notes
from harness.models.records import Model
from harness.orchestration import failures, pauses
from harness.quoting import from_host
from harness.sessions import inputs
from harness.sessions.events import Failure, FailureCode, Input, InputCause, ToolCall
from harness.sessions.records import Session
from harness.sessions.transcript import Transcript
from harness.settings import values as settings
from harness.store.transaction import Db, Tx
from harness.usage.records import Spending


class Working:
    resumes = False
    patience = 120.0  # Nobody else needs it meanwhile, and each poll costs a model call.
    job_advice = (
        "It is killed if you finish or ask a question first. To wait for its result, call job_poll "
        "with wait_seconds 600. job_stop ends it."
    )

    def __init__(self, runtime: Runtime, session: Session) -> None:
        self.session = session
        self.recovery = Recovery(session)
        self._runtime = runtime

    def brief(self, db: Db) -> Brief | Failure:
        session, home = self.session, self._runtime.home
        bot = bots.get(db, session.bot_id)
        if bot.paused in DELIBERATE:
            return PAUSED
        model = self.recovery.model(db, bot)
        if model is None:
            return Failure(
                FailureCode.MODEL_UNAVAILABLE, f"Its model, {session.model}, was removed."
            )
        notes = bots.notes(db, bot.bot_id)
        remembered = memory_notes.standing(home, bot.bot_id, "The bot's standing notes")
        return Brief(
            model,
            self._runtime.tools.declared(db, session).tools,
            notes,
            lambda db: system_prompt(session.role, bot, reach.of(db, home, session), notes),
            settings.current(db).assignment_steps,
            [] if outsiders.behind(db, session) else [remembered],
        )

    def hindrance(self, db: Db) -> Failure | None:
        brief = self.brief(db)
        return brief if isinstance(brief, Failure) else None

    def steer(self, tx: Tx, transcript: Transcript, model: Model) -> list[Input]:
        return inputs.take(tx, self.session.session_id, new_turn=False)

    def spend(self, tx: Tx, model: Model, spent: Spending) -> None:
        pauses.spend(tx, self.session, model, spent)

    def is_done(self, transcript: Transcript) -> bool:
        return any(result.ends_turn for result in transcript.open_turn.results)

    def reconsider(self, tx: Tx, transcript: Transcript) -> list[Input]:
        steered = inputs.Mode.STEER in inputs.waiting(tx, self.session.session_id)
        return inputs.take(tx, self.session.session_id, new_turn=False) if steered else []

    def is_needed(self, db: Db, *, overdue: bool) -> bool:
        return False

    def awaits_approval(self, tx: Tx) -> None:
        capacity.announce_free_slot(tx)

    def expect(self, tx: Tx, job_id: str, tool: str) -> None:
        """A restart interrupts the whole Assignment, which says enough."""

    def set_in_flight(self, tx: Tx, job_id: str, in_flight: bool) -> None:
        """The report of an interrupted Assignment says that its last action is unconfirmed."""

    def deliver(self, tx: Tx, job_id: str, result: str | None, *, news: bool) -> None:
        if result is not None:
            text = from_host("A background job has ended.", {"job_id": job_id, "result": result})
            inputs.queue(
                tx, self.session.session_id, inputs.Mode.INJECT, Input(text, InputCause.HOST)
            )

    async def before_compaction(self, transcript: Transcript, notes: Sequence[ToolCall]) -> None:
        """Nothing in its prompt can have changed."""

    def put_back(self, tx: Tx, source_event_ids: set[int]) -> None:
        """It has no Inbox."""

    def trimmed(self, tx: Tx) -> None:
        failures.report_trim(tx, self.session)
