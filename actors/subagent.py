"""A Subagent: one turn of a Session of its own, inside the job of the call that made it."""

from actors.agent.loop import Agent
from actors.agent.worker import Working
from actors.kernel.actor import Supervisor
from actors.kernel.pulse import Pulse
from actors.runtime import Runtime
from harness.assignments.subagents import Finding
from harness.errors import Refusal
from harness.sessions import inputs, ownership
from harness.sessions.events import Failure, Input, TurnEnded
from harness.sessions.records import Session
from harness.sessions.transcript import Transcript
from harness.store.transaction import Tx


async def run(runtime: Runtime, session: Session, supervisor: Supervisor) -> Finding:
    role = _Delegated(runtime, session)
    with Agent(runtime, role, supervisor, Pulse()).attending() as agent:
        await agent.run_turns()
    if role.failure is not None:
        raise Refusal(role.failure.code, f"The Subagent failed. {role.failure.detail}")
    root = runtime.database.peek(lambda db: ownership.get(db, session.root_id))
    return Finding(role.answer, None if session.model == root.model else session.model)


class _Delegated(Working):
    answer = ""
    failure: Failure | None = None

    def begin(self, tx: Tx, transcript: Transcript) -> list[Input] | None:
        if not inputs.wants_turn(tx, self.session.session_id):
            return None
        if isinstance(brief := self.brief(tx), Failure):
            self.failure = brief
            return None
        return inputs.take(tx, self.session.session_id, new_turn=True)

    def end(self, tx: Tx, transcript: Transcript, ended: TurnEnded) -> None:
        self.answer, self.failure = transcript.last_words, ended.failure
        ownership.retire(tx, self.session.session_id)
