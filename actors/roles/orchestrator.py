"""The Orchestrator: the actor that takes a bot's harvest turns."""

from collections.abc import Sequence
from enum import Enum, auto
from functools import partial

from actors.agent.loop import Agent
from actors.agent.policy import PAUSED, Brief, InboxPolicy
from actors.kernel.actor import Context
from actors.kernel.pulse import Pulse
from actors.memory import notes as memory_notes
from actors.memory import persona
from actors.memory.memories import tolerating
from actors.runtime import Runtime
from harness.access import outsiders
from harness.attention import inbox
from harness.bots import registry as bots
from harness.ids import BotId
from harness.models.records import Model
from harness.orchestration import outcomes, prompt, speaking, turns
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

    bot_id: BotId


async def orchestrator(
    runtime: Runtime, bot_id: BotId, steering: Pulse, context: Context[Level]
) -> None:
    while True:
        session = runtime.database.peek(partial(ownership.orchestrator, bot_id=bot_id))
        role = _Orchestrating(runtime, session)
        with Agent(runtime, role, context, steering).attending() as agent:
            await agent.run_turns()
            while not role.retired:
                runtime.facts.publish(Rested(bot_id))
                if await anext(context, None) is None:
                    return
                await agent.run_turns()


class _Orchestrating(InboxPolicy):
    resumes = True
    patience = 30.0
    job_advice = (
        "Its result will reach your Inbox, so say that and end your turn. job_poll and job_stop "
        "(toolset files) take its job_id."
    )
    retired = False

    def brief(self, db: Db) -> Brief | Failure:
        bot = bots.get(db, self.session.bot_id)
        model = self.recovery.model(db, bot)
        if bot.paused or model is None:
            return PAUSED
        notes = bots.notes(db, bot.bot_id)
        tools, guidance = self._runtime.tools.declared(db, self.session)
        return Brief(
            model,
            tools,
            (bot.name, bot.persona, notes),
            lambda _: prompt.system_prompt(bot, guidance, notes),
            settings.current(db).orchestrator_steps,
            prompt.standing(db, self._runtime.home, bot),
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
        return (inbox.is_ready if overdue else inbox.is_steering)(db, self.session.bot_id)

    def expect(self, tx: Tx, job_id: str, tool: str) -> None:
        if not ownership.is_retired(tx, self.session.session_id):
            outcomes.expect(
                tx, self.session.bot_id, job_id, tool, turns.cause(tx, self.session.bot_id)
            )

    def set_in_flight(self, tx: Tx, job_id: str, in_flight: bool) -> None:
        outcomes.set_in_flight(tx, job_id, in_flight)

    def deliver(self, tx: Tx, job_id: str, result: str | None, *, news: bool) -> None:
        outcomes.deliver(tx, job_id, result, news=news)

    async def before_compaction(self, transcript: Transcript, notes: Sequence[ToolCall]) -> None:
        """The persona is frozen again from the bot's Memory.

        Nobody approves these notes, so none is taken from a Session that has had an outsider's
        words: a summary carries them on.
        """
        runtime, bot_id = self._runtime, self.session.bot_id
        has_heard_one = partial(outsiders.has_heard_one, session=self.session)
        if notes and not await runtime.database.query(has_heard_one):
            parse = runtime.tools.fixed[self.session.role][compaction.SAVING_TOOL].parse
            for note in notes[:_MOST_NOTES_WITH_A_SUMMARY]:
                with tolerating(bot_id):  # One that fails is not worth another model call.
                    await memory_notes.change(runtime.memories, bot_id, **parse(note.arguments))
        await persona.try_refresh(runtime.memories, bot_id)

    def put_back(self, tx: Tx, source_event_ids: set[int]) -> None:
        turns.put_back(tx, self.session, source_event_ids)
