"""The transactions of a turn. Between two of them the loop waits, for a model or for tools.

Each leaves the log in one of three states: no turn is open; calls are open, and their async tools
are to run; or the next model request can be made. A crash anywhere thus leaves a log that
`recover` turns into a valid history.
"""

from collections.abc import Callable
from functools import partial

from msgspec import structs

from actors.agent import results
from actors.agent.role import Brief, Role
from actors.tools.tool import Call, Finally
from harness import cursors
from harness.errors import Refusal
from harness.ids import mint
from harness.quoting import clip, from_host
from harness.sessions import log, ownership
from harness.sessions.events import (
    Block,
    EpochStarted,
    Event,
    Failure,
    FailureCode,
    Input,
    InputCause,
    Outcome,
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

MAX_RESUMES = 10
MAX_CUT_STEPS = 2


def _note(sentence: str) -> Input:
    return Input(from_host(sentence), InputCause.HOST)


_STOPPED = _note("That turn was stopped. Do not go on with it unless you are asked again.")
_CUT = _note("Your reply hit the output limit, so no call in it was run. Do it in smaller parts.")
_GO_ON = _note("Your last turn did not finish. Go on with it.")


class Steps:
    """If one of these commands fails to commit, this object is out of step and must be dropped."""

    def __init__(self, tx: Tx, role: Role, call_in: Callable[[int], Call]) -> None:
        self.transcript: Transcript = log.load(tx, role.session.session_id)
        self.brief: Brief | None = None
        self._role = role
        self._call_in = call_in

    def recover(self, tx: Tx) -> None:
        """Take over a turn that was left open."""
        turn = self.transcript.open_turn
        self._append(tx, TurnResumed())
        self._close_calls(tx, results.OUTCOME_UNKNOWN)
        if not self._role.resumes:
            self._end(tx, Outcome.INTERRUPTED)
        elif turn.resumes > MAX_RESUMES:
            detail = f"The host went down {MAX_RESUMES} times in a row during it."
            self.fail(Failure(FailureCode.CRASHED, detail), tx)
        else:
            self.advance(tx)

    def begin(self, tx: Tx) -> None:
        """Open a turn, if the role has a use for one."""
        entries = self._role.begin(tx, self.transcript)
        if entries is not None:
            ownership.withdraw_cancel(tx, self.transcript.session_id)
            self._append(tx, TurnStarted(self.transcript.next_turn))
            self._prepare(tx, self._role.brief(tx), entries)

    def record(self, response: Response, estimate: int, tx: Tx) -> list[ToolResult | None]:
        """Log a response and run its plain tools. Returns the result of each call that has one."""
        response = self._with_unique_ids(response)
        self._append(tx, response)
        turn = self.transcript.open_turn
        if not self._is_cancelled(tx):
            for call in response.calls:
                self._start(tx, call)
        self._role.spend(tx, response.usage, estimate)
        by_id = {result.call_id: result for result in turn.results}
        if not turn.open_calls or self._is_cancelled(tx):
            self.advance(tx)
        return [by_id.get(call.id) for call in response.calls]

    def finish(self, call: ToolCall, returned: object, tx: Tx) -> None:
        """Log what an async tool returned."""
        if isinstance(returned, Finally):
            fenced = self._is_cancelled(tx)
            returned = results.CANCELLED if fenced else self._attempt(tx, call, returned.command)
        self._append(tx, results.result_of(call, returned))

    def fail(self, failure: Failure, tx: Tx) -> None:
        if self._is_cancelled(tx):
            self.advance(tx)
        else:
            self._end(tx, Outcome.FAILED, failure)

    def advance(self, tx: Tx) -> None:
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
        entries = []
        if isinstance(last, Response):
            entries = [_CUT] if last.stop is Stop.CUT else role.reconsider(tx, transcript)
            if not entries:
                return self._end(tx, Outcome.COMPLETED)
        brief = role.brief(tx)
        if brief.halt:
            return self.fail(brief.halt, tx)
        if turn.steps >= brief.step_limit and not entries:
            detail = f"It made {turn.steps} model calls without finishing, which is the limit."
            return self.fail(Failure(FailureCode.STEP_LIMIT, detail), tx)
        return self._prepare(tx, brief, entries + role.steer(tx, transcript))

    def _prepare(self, tx: Tx, brief: Brief, entries: list[Input]) -> None:
        self._renew_epoch(tx, brief)
        self._append(tx, *entries)
        if isinstance(self.transcript.entries[-1], Response):
            self._append(tx, _GO_ON)

    def _renew_epoch(self, tx: Tx, brief: Brief) -> None:
        """A release that only rewords the prompt starts no epoch, so it costs no cache."""
        known, self.brief = self.brief, brief
        if known and all(
            getattr(known, each) == getattr(brief, each)
            for each in ("model", "persona", "toolsets")
        ):
            return
        tools = [t for t in self._role.tools.values() if t.toolset in (None, *brief.toolsets)]
        shape = [(tool.name, tool.shape) for tool in tools]
        epoch, basis = self.transcript.epoch, cursors.digest((brief.persona, shape))
        if epoch is None or epoch.basis != basis:
            specs = tuple(tool.spec for tool in tools)
            self._append(tx, EpochStarted(brief.model.origin, basis, brief.system_prompt(), specs))
        elif epoch.model != brief.model.origin:
            self._append(tx, structs.replace(epoch, model=brief.model.origin))

    def _start(self, tx: Tx, call: ToolCall) -> None:
        tool = self._role.tools.get(call.name)
        returned: object
        try:
            if tool is None:
                raise Refusal("unknown-tool", f"You have no tool named {clip(call.name, 80)!r}.")
            arguments = tool.parse(call.arguments)
        except Refusal as refusal:
            returned = refusal
        else:
            if tool.outside:
                self._append(tx, ToolStarted(call.id))
            if tool.waits:
                return
            context = self._call_in(self.transcript.open_turn.number)
            returned = self._attempt(tx, call, partial(tool.function, call=context, **arguments))
        self._append(tx, results.result_of(call, returned))

    def _attempt(self, tx: Tx, call: ToolCall, command: Callable[[Tx], object]) -> object:
        try:
            return tx.attempt(command)
        except Exception as error:
            return results.as_refusal(call, error)

    def _close_calls(self, tx: Tx, why: Refusal) -> None:
        for call in list(self.transcript.open_turn.open_calls.values()):
            self._append(tx, results.result_of(call, why))

    def _end(self, tx: Tx, outcome: Outcome, failure: Failure | None = None) -> None:
        ended = TurnEnded(self.transcript.open_turn.number, outcome, failure)
        self._role.end(tx, self.transcript, ended)
        self._append(tx, ended)

    def _with_unique_ids(self, response: Response) -> Response:
        """Some servers give no call id, or the same one every time; strict ones refuse both."""
        fresh: set[str] = set()
        blocks: list[Block] = []
        for block in response.blocks:
            if isinstance(block, ToolCall):
                if not block.id or block.id in fresh or block.id in self.transcript.call_ids:
                    block = structs.replace(block, id=mint("call"))
                fresh.add(block.id)
            blocks.append(block)
        return structs.replace(response, blocks=tuple(blocks))

    def _is_cancelled(self, tx: Tx) -> bool:
        return ownership.cancel_requested(tx, self.transcript.session_id)

    def _append(self, tx: Tx, *events: Event) -> None:
        log.append(tx, self.transcript, *events)
