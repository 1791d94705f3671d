"""The actor of one Assignment. It exists only while that Assignment executes."""

from functools import partial

import trio

from actors.agent.loop import Agent
from actors.agent.role import PAUSED, Brief
from actors.kernel.actor import Context
from actors.kernel.pulse import Pulse
from actors.runtime import Runtime
from harness.assignments import runs
from harness.assignments.prompt import system_prompt
from harness.assignments.requests import AssignmentWoken
from harness.bots import registry as bots
from harness.bots.records import DELIBERATE
from harness.ids import SessionId
from harness.models import registry as models
from harness.orchestration import pauses
from harness.sessions import inputs, ownership
from harness.sessions.events import Failure, FailureCode, Input, TurnEnded, Usage
from harness.sessions.records import Session
from harness.sessions.transcript import Transcript
from harness.settings import values as settings
from harness.store.transaction import Db, Tx


async def assignment(
    runtime: Runtime, assignment_id: SessionId, context: Context[AssignmentWoken]
) -> None:
    context.drain(1)
    session = runtime.database.peek(partial(ownership.get, session_id=assignment_id))
    folder = trio.Path(runtime.home.scratch(assignment_id))
    await folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    await Agent(runtime, _Assigned(runtime, session), Pulse()).run_turns()
    await runtime.database.write(partial(runs.rest, assignment_id=assignment_id))


async def report_parked(runtime: Runtime, assignment_id: SessionId) -> None:
    failure = Failure(FailureCode.CRASHED, "It ran into an internal error; see `botharness logs`.")
    await runtime.database.write(lambda tx: runs.abandon(tx, assignment_id, failure))


class _Assigned:
    resumes = False

    def __init__(self, runtime: Runtime, session: Session) -> None:
        self.session = session
        self.tools = runtime.tools[session.role]

    def brief(self, db: Db) -> Brief:
        bot = bots.get(db, self.session.bot_id)
        return Brief(
            models.get(db, bot.model),
            settings.current(db).assignment_steps,
            PAUSED if bot.paused in DELIBERATE else None,
            ownership.toolsets(db, self.session.session_id),
            None,
            partial(system_prompt, bot),
        )

    def begin(self, tx: Tx, transcript: Transcript) -> list[Input] | None:
        return runs.begin(tx, self.session.session_id)

    def steer(self, tx: Tx, transcript: Transcript) -> list[Input]:
        return inputs.take(tx, self.session.session_id, new_turn=False)

    def spend(self, tx: Tx, usage: Usage | None, estimate: int) -> None:
        pauses.spend(tx, self.session.bot_id, usage, estimate)

    def is_done(self, transcript: Transcript) -> bool:
        return any(result.ends_turn for result in transcript.open_turn.results)

    def reconsider(self, tx: Tx, transcript: Transcript) -> list[Input]:
        steered = inputs.Mode.STEER in inputs.waiting(tx, self.session.session_id)
        return self.steer(tx, transcript) if steered else []

    def end(self, tx: Tx, transcript: Transcript, ended: TurnEnded) -> None:
        runs.end(tx, transcript, ended)
