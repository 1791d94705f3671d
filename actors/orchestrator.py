"""The Orchestrator: the actor that takes a bot's harvest turns."""

from enum import Enum, auto
from functools import partial

from actors.agent.loop import Agent
from actors.agent.role import PAUSED, Brief
from actors.kernel.actor import Context
from actors.kernel.pulse import Pulse
from actors.runtime import Runtime
from harness.bots import registry as bots
from harness.ids import BotId
from harness.models import registry as models
from harness.orchestration import pauses, silence, turns
from harness.orchestration.prompt import system_prompt
from harness.sessions import ownership
from harness.sessions.events import Input, TurnEnded, Usage
from harness.sessions.records import Session
from harness.sessions.transcript import Transcript
from harness.settings import values as settings
from harness.store.transaction import Db, Tx


class Level(Enum):
    LOOK_AT_INBOX = auto()


async def orchestrator(
    runtime: Runtime, bot_id: BotId, steering: Pulse, context: Context[Level]
) -> None:
    while True:
        session = runtime.database.peek(partial(ownership.orchestrator, bot_id=bot_id))
        role = _Orchestrating(runtime, session)
        agent = Agent(runtime, role, steering)
        await agent.run_turns()
        while not role.retired:
            if await anext(context, None) is None:
                return
            await agent.run_turns()


class _Orchestrating:
    resumes = True

    def __init__(self, runtime: Runtime, session: Session) -> None:
        self.session = session
        self.tools = runtime.tools[session.role]
        self.retired = False
        self._speech = {name for name, tool in self.tools.items() if tool.speaks}

    def brief(self, db: Db) -> Brief:
        bot = bots.get(db, self.session.bot_id)
        return Brief(
            models.get(db, bot.model),
            settings.current(db).orchestrator_steps,
            PAUSED if bot.paused else None,
            ownership.toolsets(db, self.session.session_id),
            (bot.name, bot.persona),
            partial(system_prompt, bot),
        )

    def begin(self, tx: Tx, transcript: Transcript) -> list[Input] | None:
        self.retired = ownership.is_retired(tx, self.session.session_id)
        return None if self.retired else turns.begin(tx, self.session, transcript)

    def steer(self, tx: Tx, transcript: Transcript) -> list[Input]:
        return turns.steer(tx, self.session, transcript.open_turn.number)

    def spend(self, tx: Tx, usage: Usage | None, estimate: int) -> None:
        pauses.spend(tx, self.session.bot_id, usage, estimate)

    def is_done(self, transcript: Transcript) -> bool:
        return turns.is_done(transcript)

    def reconsider(self, tx: Tx, transcript: Transcript) -> list[Input]:
        reminder = silence.reminder(transcript, self._speech)
        return [reminder] if reminder else []

    def end(self, tx: Tx, transcript: Transcript, ended: TurnEnded) -> None:
        turns.end(tx, self.session, transcript, ended, self._speech)
