"""A Subagent: one turn of a Session of its own, inside the job of the call that made it."""

from actors.agent.loop import Agent
from actors.kernel.actor import Supervisor
from actors.kernel.pulse import Pulse
from actors.roles.working import Working
from actors.runtime import Runtime
from harness.assignments.subagents import SubagentAnswer
from harness.errors import Refusal
from harness.models.records import Model
from harness.sessions import inputs, ownership
from harness.sessions.events import Input, TurnEnded
from harness.sessions.records import Session
from harness.sessions.transcript import Transcript
from harness.store.transaction import Tx


async def run(runtime: Runtime, session: Session, supervisor: Supervisor) -> SubagentAnswer:
    role = _Delegated(runtime, session)
    await role.look_around()
    with Agent(runtime, role, supervisor, Pulse()).attending() as agent:
        await agent.run_turns()
    failure = role.ended.failure if role.ended else runtime.database.peek(role.hindrance)
    if failure is not None:
        raise Refusal(failure.code, f"The Subagent failed. {failure.detail}")
    root = runtime.database.peek(lambda db: ownership.get(db, session.root_id))
    return SubagentAnswer(role.answer, None if session.model == root.model else session.model)


class _Delegated(Working):
    answer = ""
    ended: TurnEnded | None = None

    def begin(self, tx: Tx, transcript: Transcript, model: Model) -> list[Input] | None:
        wanted = inputs.wants_turn(tx, self.session.session_id)
        return inputs.take(tx, self.session.session_id, new_turn=True) if wanted else None

    def end(self, tx: Tx, transcript: Transcript, ended: TurnEnded) -> None:
        self.answer, self.ended = transcript.last_words, ended
        ownership.retire(tx, self.session.session_id)
