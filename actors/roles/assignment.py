"""The actor of one Assignment. It exists only while that Assignment executes."""

from functools import partial

import trio

from actors.agent.loop import Agent
from actors.kernel.actor import Context
from actors.kernel.pulse import Pulse
from actors.roles.working import Working
from actors.runtime import Runtime
from harness.access import reach
from harness.assignments import directory, runs
from harness.assignments.records import Activity
from harness.assignments.requests import AssignmentWoken
from harness.errors import Refusal
from harness.ids import SessionId
from harness.models.records import Model
from harness.sessions import ownership
from harness.sessions.events import Failure, FailureCode, Input, TurnEnded
from harness.sessions.ownership import Interrupted
from harness.sessions.transcript import Transcript
from harness.store.transaction import Tx


async def assignment(
    runtime: Runtime, assignment_id: SessionId, context: Context[AssignmentWoken]
) -> None:
    context.drain(1)
    session = runtime.database.peek(partial(ownership.get, session_id=assignment_id))
    role = _Assigned(runtime, session)
    if runtime.database.peek(partial(reach.fixed, assignment_id=assignment_id)).machine_id:
        with (
            runtime.machines.holding(assignment_id),
            Agent(runtime, role, context, Pulse()).attending() as agent,
        ):
            role.may_begin = False
            await agent.run_turns()  # Ending a turn that was left open needs no worker.
            await role.arrive()
            await agent.run_turns()
    else:
        scratch = trio.Path(reach.scratches(runtime.home, session.audience) / assignment_id)
        await scratch.mkdir(mode=0o700, parents=True, exist_ok=True)
        await role.look_around()
        with Agent(runtime, role, context, Pulse()).attending() as agent:
            await agent.run_turns()
    await context.stop_children()
    await runtime.database.write(lambda tx: runs.rest(tx, assignment_id, role.hindrance(tx)))


async def report_parked(runtime: Runtime, assignment_id: SessionId) -> None:
    failure = Failure(FailureCode.CRASHED, "It ran into an internal error. See `botharness logs`.")
    await runtime.database.write(lambda tx: runs.rest(tx, assignment_id, failure))


class _Assigned(Working):
    may_begin = True

    async def arrive(self) -> None:
        """On its Machine, if it has work to do there."""
        from actors.roles import arriving

        runtime, session_id = self._runtime, self.session.session_id
        found = runtime.database.peek(partial(directory.get, assignment_id=session_id))
        self._stranded = runtime.database.peek(self.hindrance)
        if self._stranded or found.activity is not Activity.RUNNING:
            return
        with (
            trio.CancelScope() as scope,
            runtime.facts.listen(Interrupted, lambda _: scope.cancel(), session_id),
        ):
            try:
                await arriving.prepare_folder(runtime, self.session)
                await self.look_around()
                self.may_begin = True
            except Refusal as refusal:
                self._strand(refusal.message)
        if scope.cancelled_caught:
            self._strand("It was interrupted before its Machine was ready.")

    def begin(self, tx: Tx, transcript: Transcript, model: Model) -> list[Input] | None:
        """A request that came too late for `arrive` has woken it again."""
        return runs.begin(tx, self.session.session_id) if self.may_begin else None

    def reconsider(self, tx: Tx, transcript: Transcript) -> list[Input]:
        """An answer is a report, so a request that came meanwhile gets a turn of its own."""
        return [] if runs.final_text(transcript) else super().reconsider(tx, transcript)

    def end(self, tx: Tx, transcript: Transcript, ended: TurnEnded) -> None:
        runs.end(tx, transcript, ended)
