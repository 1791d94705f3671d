"""The Orchestrator: the actor that takes the harvest turns of one of a bot's audiences."""

from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager
from enum import Enum, auto
from functools import partial

from msgspec import structs

from actors import media
from actors.agent.loop import Agent
from actors.agent.policy import PAUSED, Brief, InboxPolicy
from actors.kernel.actor import Context
from actors.kernel.pulse import Pulse
from actors.memory import notes as memory_notes
from actors.memory import persona
from actors.memory.memories import tolerating
from actors.runtime import Runtime
from harness.attention import inbox
from harness.audiences.records import Audience
from harness.bots import registry as bots
from harness.memory import publications
from harness.models.records import Model
from harness.orchestration import enclosures, outcomes, prompt, shares, speaking, turns
from harness.sessions import compaction, ownership
from harness.sessions.events import Failure, Input, ToolCall, TurnEnded
from harness.sessions.transcript import Transcript
from harness.settings import values as settings
from harness.store.transaction import Db, Fact, Tx

_MOST_NOTES_WITH_A_SUMMARY = 20


class Level(Enum):
    LOOK_AT_INBOX = auto()


class Rested(Fact, frozen=True):
    """An Orchestrator has no turn left to take."""

    audience: Audience


async def orchestrator(
    runtime: Runtime,
    audience: Audience,
    steering: Pulse,
    slot: AbstractAsyncContextManager[object],
    context: Context[Level],
) -> None:
    while session := runtime.database.peek(partial(ownership.find_orchestrator, audience=audience)):
        role = _Orchestrating(runtime, session)
        role.slot = slot
        with Agent(runtime, role, context, steering).attending() as agent:
            await agent.run_turns()
            while not role.retired:
                if not audience.is_home:
                    await _note_any_hold(runtime, audience)
                runtime.facts.publish(Rested(audience))
                if await anext(context, None) is None:
                    return
                await agent.run_turns()
    runtime.facts.publish(Rested(audience))
    async for _ in context:  # Its audience is closed, so no wake finds anything.
        pass


async def _note_any_hold(runtime: Runtime, audience: Audience) -> None:
    if why := runtime.database.peek(
        partial(shares.holding_up, audience=audience, now=runtime.now())
    ):
        await runtime.database.commit(partial(shares.wait_for_tomorrow, audience=audience, why=why))


class _Orchestrating(InboxPolicy):
    resumes = True
    patience = 30.0
    job_advice = (
        "Its result will reach your Inbox, so say that and end your turn. job_poll and job_stop "
        "(toolset files) take its job_id."
    )
    retired = False

    def brief(self, db: Db) -> Brief | Failure:
        bot = db.recall(bots.get, self.session.bot_id)
        model = self.recovery.model(db, bot)
        session, now = self.session, self._runtime.now()
        if bot.paused or model is None or shares.why_spent(db, bot, session.audience, now):
            return PAUSED
        if not session.audience.is_home:
            bot = structs.replace(bot, persona=publications.persona(db, bot))
        notes = db.recall(prompt.host_notes, session)
        tools, guidance = self._runtime.tools.declared(db, session, model.window)
        return Brief(
            model,
            tools,
            (bot.name, bot.persona, notes),
            lambda _: prompt.system_prompt(bot, session.access, guidance, notes),
            settings.current(db).orchestrator_steps,
            (*prompt.standing(db, self._runtime.home, bot, session), self.skills(model)),
            facts_wait=True,
        )

    def begin(self, tx: Tx, transcript: Transcript, model: Model) -> list[Input] | None:
        self.retired = ownership.is_retired(tx, self.session.session_id)
        return None if self.retired else turns.begin(tx, self.session, transcript, model.window)

    def steer(self, tx: Tx, transcript: Transcript, model: Model) -> list[Input]:
        return turns.steer(tx, self.session, transcript, model.window)

    def is_done(self, transcript: Transcript) -> bool:
        return turns.is_done(transcript)

    def reconsider(self, tx: Tx, transcript: Transcript) -> list[Input]:
        speech = self._runtime.tools.speech
        reminder = speaking.conclude(tx, self.session, transcript, speech, may_remind=True)
        return [reminder] if reminder else []

    def end(self, tx: Tx, transcript: Transcript, ended: TurnEnded) -> None:
        turns.end(tx, self.session, transcript, ended, self._runtime.tools.speech)

    def is_needed(self, db: Db, *, overdue: bool) -> bool:
        return (inbox.is_ready if overdue else inbox.is_steering)(db, self.session.audience)

    def expect(self, tx: Tx, job_id: str, tool: str) -> None:
        if not ownership.is_retired(tx, self.session.session_id):
            outcomes.expect(
                tx, self.session.bot_id, job_id, tool, turns.cause(tx, self.session.audience)
            )

    def set_in_flight(self, tx: Tx, job_id: str, in_flight: bool) -> None:
        outcomes.set_in_flight(tx, job_id, in_flight)

    def deliver(self, tx: Tx, job_id: str, result: str | None, *, news: bool) -> None:
        outcomes.deliver(tx, job_id, result, news=news)

    async def before_compaction(self, transcript: Transcript, notes: Sequence[ToolCall]) -> None:
        """The persona is frozen again from the bot's Memory."""
        runtime, audience = self._runtime, self.session.audience
        for note in notes[:_MOST_NOTES_WITH_A_SUMMARY]:
            with tolerating(audience.bot_id):  # One that fails is not worth another model call.
                saving = runtime.tools.fixed(self.session)[compaction.SAVING_TOOL]
                await memory_notes.change(
                    runtime.memories, audience, **saving.parse(note.arguments)
                )
        if audience.is_home:
            await persona.try_refresh(runtime.memories, audience.bot_id)

    async def open_files(self, source_event_ids: Sequence[int], model: Model) -> list[Input]:
        runtime, session = self._runtime, self.session
        found = runtime.database.peek(
            lambda db: enclosures.of(db, session.audience, source_event_ids, model)
        )
        return await media.opened(runtime, session, found, model.window) if found else []

    def put_back(self, tx: Tx, source_event_ids: set[int]) -> None:
        turns.put_back(tx, self.session, source_event_ids)
