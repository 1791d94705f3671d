"""The transactions of a turn. Between two of them the loop waits, for a model or for tools.

Each leaves the log in one of three states: no turn is open; calls are open, and their async tools
are to run; or the next model request can be made. A crash anywhere thus leaves a log that
`recover` turns into a valid history.
"""

from collections.abc import Callable, Sequence
from functools import partial

from msgspec import structs

from actors.agent import results
from actors.agent.call import Call, Finally
from actors.agent.compactor import Shortening
from actors.agent.jobs import Job, as_job
from actors.agent.policy import BotPolicy, Brief, InboxPolicy, TurnPolicy
from actors.agent.recovery import Recovery
from actors.toolbox.tool import Tool
from actors.toolbox.toolbox import Toolbox
from harness import cursors
from harness.access import approvals, exposure
from harness.access.records import ApprovalState
from harness.assignments import capacity
from harness.errors import Refusal
from harness.ids import mint
from harness.models.records import Model
from harness.orchestration import failures, new_context
from harness.quoting import from_host
from harness.sessions import compaction, facts, log, ownership
from harness.sessions.events import (
    Block,
    Entry,
    EpochStarted,
    Event,
    Failure,
    FailureCode,
    Gives,
    Input,
    InputCause,
    Outcome,
    Part,
    Response,
    Stop,
    ToolCall,
    ToolResult,
    ToolStarted,
    TurnEnded,
    TurnResumed,
    TurnStarted,
)
from harness.sessions.transcript import Transcript
from harness.store.transaction import Tx
from harness.usage.records import Spending

MAX_RESUMES = 10
MAX_CUT_STEPS = 2
MAX_SAME_FAILURES = 5
_EDITION = 2  # Of the prompts. A release raises it if existing Sessions must get its wording.


def _note(sentence: str) -> Input:
    return Input(from_host(sentence), InputCause.HOST)


_STOPPED = _note("That turn was stopped. Do not go on with it unless you are asked again.")
_CUT = _note("Your reply hit the output limit, so no call in it was run. Do it in smaller parts.")
_GO_ON = _note("Your last turn did not finish. Go on with it.")


class Steps:
    """If one of these commands fails to commit, this object is out of step and must be dropped."""

    def __init__(
        self, role: TurnPolicy, tools: Toolbox, new_call: "Callable[[Steps], Call]", tx: Tx
    ) -> None:
        self.transcript: Transcript = log.load(tx, role.session.session_id)
        self._role = role
        self._tools = tools
        self._new_call = new_call
        self._brief: Brief | None = None
        self._jobs: list[Job] = []

    @property
    def model(self) -> Model:
        assert self._brief is not None, "no step has been prepared"
        return self._brief.model

    @property
    def standing(self) -> Sequence[facts.StandingFact]:
        assert self._brief is not None, "no step has been prepared"
        return self._brief.facts

    def take_jobs(self) -> list[Job]:
        """The async calls of the response that was just recorded."""
        jobs, self._jobs = self._jobs, []
        return jobs

    def recover(self, tx: Tx) -> None:
        """Take over a turn that was left open."""
        turn = self.transcript.open_turn
        self._append(tx, TurnResumed())
        for call in list(turn.open_calls.values()):
            if approvals.release(tx, self._waiter(call)):
                self._append(tx, results.result_of(call, approvals.NEVER_RAN))
        self._close_calls(tx, results.OUTCOME_UNKNOWN)
        if not self._role.resumes:
            self._end(tx, Outcome.INTERRUPTED)
        elif turn.resumes > MAX_RESUMES:
            detail = f"The host went down {MAX_RESUMES} times in a row during it."
            self.fail(Failure(FailureCode.CRASHED, detail), tx)
        else:
            self.advance(tx)

    def go_on(self, tx: Tx) -> None:
        """Take over a turn whose log a purge has changed."""
        self._close_calls(tx, results.PURGED)
        self.advance(tx)

    def begin(self, tx: Tx) -> None:
        """Open a turn, if the role has a use for one."""
        brief = self._role.brief(tx)
        if isinstance(brief, Failure):
            return
        entries = self._role.begin(tx, self.transcript, brief.model)
        if entries is not None:
            ownership.withdraw_cancel(tx, self.transcript.session_id)
            self._append(tx, TurnStarted(self.transcript.next_turn))
            self._prepare(tx, brief, entries)

    def add_opened(self, entries: Sequence[Input], tx: Tx) -> None:
        """Log the pictures and transcripts of the messages that are about to be read."""
        if self._is_cancelled(tx):
            return self.advance(tx)
        exposure.note(tx, self.transcript.session_id)  # As when a tool opens an attachment.
        return self._append(tx, *entries)

    def record(
        self, response: Response, learnt: Sequence[object], objection: Input | None, tx: Tx
    ) -> list[ToolResult | None]:
        """Log a response and run its plain tools. Returns the result of each call that has one.

        `learnt` has, for each call, what its tool found out before its gate. An `objection` keeps
        the response from ending the turn.
        """
        response = self._with_usable_calls(tx, response)
        self._append(tx, response)
        turn = self.transcript.open_turn
        if isinstance(self._role, BotPolicy):
            self._role.recovery.answered(tx, self.model)
        if not self._is_cancelled(tx):
            for call, found in zip(response.calls, learnt, strict=True):
                self._start(tx, call, found)
        self._role.spend(tx, self.model, Spending.of_call(response.usage, self.transcript.tokens))
        if objection and self._can_answer_again(tx):
            self._append(tx, objection)
        by_id = {result.call_id: result for result in turn.results}
        if not self._jobs:
            self.advance(tx)
        return [by_id.get(call.id) for call in response.calls]

    def finish(self, jobs: Sequence[Job], tx: Tx) -> None:
        """Log what these jobs returned, or that they go on in the background."""
        for job in jobs:
            returned = job.returned
            approvals.release(tx, self._waiter(job.request))
            if job.detached:
                if job.approval_id is not None:
                    approvals.hold(tx, job.approval_id, job.job_id)
                returned = job.pending()
                if isinstance(self._role, InboxPolicy):
                    self._role.expect(tx, job.job_id, job.tool.name)
                    if job.request.id in self.transcript.open_turn.in_flight:
                        self._role.set_in_flight(tx, job.job_id, True)
            elif isinstance(returned, Finally) and self._is_cancelled(tx):
                returned = results.CANCELLED
            elif isinstance(returned, Finally):
                returned = results.attempt(tx, job.request, returned.command)
            self._log_result(tx, job.request, returned, job.call, job.tool)
        if not self.transcript.open_turn.open_calls:
            self.advance(tx)

    def replace(
        self, recovery: Recovery, shortening: Shortening, overflow: Failure | None, tx: Tx
    ) -> None:
        """Log a compaction, or fail the turn if it overflowed and nothing could be freed."""
        for spent in shortening.spent:
            self._role.spend(tx, self.model, spent)
        if shortening.entries is not None:
            self._put_back_unread(tx, self.transcript.entries, shortening.entries)
            self._append(tx, self.transcript.replaced_by(shortening.entries, shortening.reason))
            ownership.load_toolset(tx, self._role.session.session_id, compaction.RECALLING)
            self._brief = None
            if shortening.reason == "trimmed":
                failures.report_trim(tx, self._role.session)
        elif failure := shortening.failure or overflow:
            return self.give_up(recovery, failure, tx)
        # More input now could call for another compaction before any of it was read.
        return self.advance(tx, steering=False)

    def give_up(self, recovery: Recovery, failure: Failure, tx: Tx) -> None:
        """The model has failed. Go on with a fallback, or else fail the turn."""
        if final := recovery.failed(tx, self.model, failure):
            self.fail(final, tx)
        else:
            self.advance(tx, steering=False)

    def leave_out(
        self, recovery: Recovery, found: Sequence[Part], failure: Failure, tx: Tx
    ) -> None:
        """Go on without the parts that the server refuses, if that leaves anything to do."""
        transcript = self.transcript
        if self._is_cancelled(tx):  # After a reset, its Admissions are another Session's.
            return self.advance(tx)
        before, of_turn = transcript.entries, transcript.turn_entries
        left_out = recovery.leave_out(tx, transcript, found, failure)
        self._append(tx, left_out)
        for fact in self.standing:
            if (epoch := transcript.epoch) and any(part.topic == fact.topic for part in found):
                self._append(tx, structs.replace(epoch, system=facts.unstated(epoch.system, fact)))
        self._put_back_unread(tx, before, transcript.entries)
        if recovery.has_work_left(tx, of_turn, transcript.turn_entries):
            self._append(tx, *recovery.going_on(tx, left_out))
            return self.advance(tx, steering=False)
        return self._end(tx, *recovery.ending(failure))

    def fail(self, failure: Failure, tx: Tx) -> None:
        if self._is_cancelled(tx):
            self.advance(tx)
        else:
            self._end(tx, Outcome.FAILED, failure)

    def advance(self, tx: Tx, *, steering: bool = True) -> None:
        """End the turn, or make ready for its next model call."""
        transcript, role = self.transcript, self._role
        turn, last = transcript.open_turn, transcript.entries[-1]
        self._close_calls(tx, results.CANCELLED)
        if self._is_cancelled(tx):
            self._append(tx, _STOPPED)
            return self._end(tx, Outcome.CANCELLED)
        if role.is_done(transcript):
            return self._end(tx, Outcome.COMPLETED)
        if turn.cut_steps > MAX_CUT_STEPS:
            detail = "Its replies keep hitting the model's output limit; raise max_output_tokens."
            return self.fail(Failure(FailureCode.OUTPUT_LIMIT, detail), tx)
        if transcript.is_stuck(MAX_SAME_FAILURES):
            detail = f"It made the same failing call {MAX_SAME_FAILURES} times in a row."
            return self.fail(Failure(FailureCode.STEP_LIMIT, detail), tx)
        entries: list[Input] = []
        if isinstance(last, Response):
            verdict = [_CUT] if last.stop is Stop.CUT else role.reconsider(tx, transcript)
            if isinstance(verdict, Failure):
                return self.fail(verdict, tx)
            if not (entries := verdict):
                return self._end(tx, Outcome.COMPLETED)
        brief = role.brief(tx)
        if isinstance(brief, Failure):
            return self.fail(brief, tx)
        if turn.steps >= brief.step_limit and not entries:
            detail = f"It made {turn.steps} model calls without finishing, which is the limit."
            return self.fail(Failure(FailureCode.STEP_LIMIT, detail), tx)
        if steering and isinstance(role, BotPolicy):
            entries += role.steer(tx, transcript, brief.model)
        return self._prepare(tx, brief, entries)

    def _can_answer_again(self, tx: Tx) -> bool:
        """Not at a limit, nor if a newer message would draw the model away from its answer."""
        role = self._role
        if isinstance(brief := role.brief(tx), Failure) or self._is_cancelled(tx):
            return False
        is_needed = isinstance(role, InboxPolicy) and role.is_needed(tx, overdue=False)
        return not is_needed and self.transcript.open_turn.steps < brief.step_limit

    def _prepare(self, tx: Tx, brief: Brief, entries: list[Input]) -> None:
        if self.transcript.forgot:
            session, window = self._role.session, brief.model.window
            self._append(tx, new_context.replacement(tx, session, self.transcript, window, tx.now))
            self._brief = None
        self._renew_epoch(tx, brief)
        news = facts.news(self.transcript, brief.facts) if entries or not brief.facts_wait else []
        if news and entries:
            entries[0] = structs.replace(entries[0], joins=True)
        self._append(tx, *news, *entries)
        if isinstance(self.transcript.entries[-1], Response):
            self._append(tx, _GO_ON)

    def _renew_epoch(self, tx: Tx, brief: Brief) -> None:
        """A release that only rewords the prompt starts no epoch, so it costs no cache."""
        known, self._brief = self._brief, brief
        if known and known[:3] == brief[:3]:
            return
        # Whether images are shown changes the history that signed reasoning is bound to.
        shapes = [tool.shape for tool in brief.tools]
        basis = cursors.digest((_EDITION, brief.persona, shapes, bool(brief.model.images)))
        epoch = self.transcript.epoch
        if epoch is None or epoch.basis != basis:
            specs = tuple(tool.spec for tool in brief.tools)
            system = "\n\n".join([brief.system_prompt(tx), *facts.stated(brief.facts)])
            self._append(tx, EpochStarted(brief.model.origin, basis, system, specs))
            self._append(tx, *facts.first_told(self.transcript, brief.facts))
        elif epoch.model != brief.model.origin:
            self._append(tx, structs.replace(epoch, model=brief.model.origin))

    def _start(self, tx: Tx, request: ToolCall, learnt: object) -> None:
        call = self._new_call(self)
        call.learnt = learnt
        returned = results.attempt(tx, request, partial(self._run_or_prepare, request, call))
        if not isinstance(returned, Job):
            tool = self._tools.fixed(self._role.session).get(request.name)
            self._log_result(tx, request, returned, call, tool)
            return
        self._jobs.append(returned)
        if returned.approval_id is None:
            returned.on_approved(tx)

    def _log_result(
        self, tx: Tx, request: ToolCall, returned: object, call: Call, tool: Tool | None
    ) -> None:
        result = results.screened(tx, call, tool, results.result_of(request, returned))
        is_usual = result.gives is Gives.NEWS and not result.is_error
        gives = tool.gives if tool and is_usual else result.gives
        self._append(tx, structs.replace(result, taken=tuple(call.taken), gives=gives))

    def _run_or_prepare(self, request: ToolCall, call: Call, tx: Tx) -> object:
        session = self._role.session
        tool, arguments = self._tools.bind(tx, session, request)
        if tool.gives is Gives.RECEIPT and self.transcript.has_just_done(request):
            raise Refusal("already-done", "You have just done that. Now answer in plain text.")
        need = tool.gate(tx, call, **arguments) if tool.gate else None
        if not (tool.waits or need):
            return tool.function(tx, call, **arguments)
        tool = as_job(tool)
        job = Job(request, tool, arguments, call, None, partial(self._note_start, request, tool))
        if need:
            approval = approvals.ask(tx, session, tool.name, need)
            call.approved = approval.state is ApprovalState.ALLOWED
            if not call.approved:
                job.approval_id = approval.approval_id
                approvals.hold(tx, approval.approval_id, self._waiter(request))
                capacity.announce_free_slot(tx)  # An Assignment that waits holds none.
        return job

    def _waiter(self, request: ToolCall) -> str:
        """A call's id may come again, in another Session or after a compaction."""
        return f"{self.transcript.session_id} {self.transcript.open_turn.number} {request.id}"

    def _note_start(self, request: ToolCall, tool: Tool, tx: Tx) -> None:
        turn = self.transcript.turn
        if tool.outside and turn and turn.open_calls.get(request.id) is request:
            self._append(tx, ToolStarted(request.id))

    def _put_back_unread(self, tx: Tx, before: Sequence[Entry], after: Sequence[Entry]) -> None:
        if isinstance(self._role, InboxPolicy) and (lost := compaction.lost_unread(before, after)):
            self._role.put_back(tx, lost)

    def _close_calls(self, tx: Tx, why: Refusal) -> None:
        for call in list(self.transcript.open_turn.open_calls.values()):
            self._append(tx, results.result_of(call, why))

    def _end(self, tx: Tx, outcome: Outcome, failure: Failure | None = None) -> None:
        ended = TurnEnded(self.transcript.open_turn.number, outcome, failure)
        if isinstance(self._role, BotPolicy):
            self._role.recovery.end_step(tx)
        self._role.end(tx, self.transcript, ended)
        self._append(tx, ended)

    def _with_usable_calls(self, tx: Tx, response: Response) -> Response:
        """Some servers give no call id, or the same one every time; strict ones refuse both."""
        fresh: set[str] = set()
        blocks: list[Block] = []
        for block in response.blocks:
            if isinstance(block, ToolCall):
                block = self._tools.as_meant(tx, self._role.session, block)
                if not block.id or block.id in fresh or block.id in self.transcript.call_ids:
                    block = structs.replace(block, id=mint("call"))
                fresh.add(block.id)
            blocks.append(block)
        return structs.replace(response, blocks=tuple(blocks))

    def _is_cancelled(self, tx: Tx) -> bool:
        return ownership.cancel_requested(tx, self.transcript.session_id)

    def _append(self, tx: Tx, *events: Event) -> None:
        log.append(tx, self.transcript, *events)
