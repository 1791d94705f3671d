"""What the roles that do the work have in common: an Assignment and its Subagents."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import trio

from actors.agent.policy import PAUSED, BotPolicy, Brief
from actors.processes.runner import LocalRunner, Runner
from harness.access import reach, secrets
from harness.assignments import surroundings
from harness.assignments.prompt import system_prompt
from harness.bots import registry as bots
from harness.bots.records import DELIBERATE
from harness.errors import Refusal
from harness.memory import notes as memory_notes
from harness.models.records import Model
from harness.orchestration import prompt, shares
from harness.quoting import clip, from_host, visible
from harness.sessions import inputs
from harness.sessions.events import Failure, FailureCode, Input, InputCause, ToolCall
from harness.sessions.transcript import Transcript
from harness.settings import values as settings
from harness.store.transaction import Db, Tx

# A repository that takes longer is left to the model's own `git status`.
GIT_SECONDS = 5


class Working(BotPolicy):
    """It is told the date, the system and the state of its folder."""

    resumes = False
    patience = 120.0  # Nobody else needs it meanwhile, and each poll costs a model call.
    job_advice = (
        "It is killed if you finish or ask a question first. To wait for its result, call job_poll "
        "with wait_seconds 600. job_stop ends it."
    )
    _seen: surroundings.Look | None = None
    _stranded: Failure | None = None  # Why it cannot work on its Machine.

    async def look_around(self) -> None:
        """Before its turns. Whatever has changed since it was last told reaches the next step."""
        runtime = self._runtime
        find = partial(surroundings.open_reach, home=runtime.home, session=self.session)
        if (within := runtime.database.peek(find)) is None:
            return
        runner: Runner = LocalRunner(runtime.workers)
        try:
            if within.on_machine:
                runner = connection = await runtime.machines.of(self.session.root_id)
                within = connection.entered.reach
            seen = await runner.in_thread(surroundings.look, within)
        except Refusal as refusal:
            if self._seen is None:
                self._strand(refusal.message)
            return
        if seen.git is None:
            with trio.move_on_after(GIT_SECONDS), suppress(Refusal):
                git = await runner.in_worker(surroundings.repository_state, Path(within.folder))
                seen = seen._replace(git=git)
        self._seen = seen._replace(folder=within.folder).within_bounds()

    def _strand(self, why: str) -> None:
        """These may be a worker's words, and they go into a notice of the Host's."""
        detail = clip(visible(" ".join(why.split())), 800)
        self._stranded = Failure(FailureCode.MACHINE_UNAVAILABLE, detail)

    def brief(self, db: Db) -> Brief | Failure:
        session, home = self.session, self._runtime.home
        bot = bots.get(db, session.bot_id)
        if bot.paused in DELIBERATE or shares.why_spent(
            db, bot, session.audience, self._runtime.now()
        ):
            return PAUSED
        if self._stranded:
            return self._stranded
        model = self.recovery.model(db, bot)
        if model is None:
            return Failure(
                FailureCode.MODEL_UNAVAILABLE, f"Its model, {session.model}, was removed."
            )
        notes = prompt.host_notes(db, session)
        remembered = memory_notes.standing(home, session.audience, "The bot's standing notes")
        around = surroundings.facts(
            db, home, session, self._runtime.now(), self._seen, model.window
        )
        return Brief(
            model,
            self._runtime.tools.declared(db, session, model.window).tools,
            notes,
            lambda db: system_prompt(session.role, bot, reach.of(db, home, session), notes),
            settings.current(db).assignment_steps,
            [*around, secrets.standing(home, session), remembered, self.skills(model)],
        )

    def hindrance(self, db: Db) -> Failure | None:
        brief = self.brief(db)
        return brief if isinstance(brief, Failure) else None

    def steer(self, tx: Tx, transcript: Transcript, model: Model) -> list[Input]:
        return inputs.take(tx, self.session.session_id, new_turn=False)

    def reconsider(self, tx: Tx, transcript: Transcript) -> list[Input]:
        steered = inputs.InputMode.STEER in inputs.waiting(tx, self.session.session_id)
        return inputs.take(tx, self.session.session_id, new_turn=False) if steered else []

    def deliver(self, tx: Tx, job_id: str, result: str | None, *, news: bool) -> None:
        if result is not None:
            text = from_host("A background job has ended.", {"job_id": job_id, "result": result})
            inputs.queue(
                tx, self.session.session_id, inputs.InputMode.INJECT, Input(text, InputCause.HOST)
            )

    async def before_compaction(self, transcript: Transcript, notes: Sequence[ToolCall]) -> None:
        await self.look_around()
