"""The turn loop: call the model, commit, run tools, commit."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

import trio

from actors.agent import results
from actors.agent.drafts import Drafts
from actors.agent.role import Role
from actors.agent.steps import Steps
from actors.kernel.pulse import Pulse
from actors.models.fault import ModelFault
from actors.models.prompt import Prompt
from actors.records import Phase, SessionActivity
from actors.runtime import Runtime
from actors.tools.tool import Call
from harness.sessions.events import ToolCall
from harness.sessions.ownership import Interrupted
from harness.store.transaction import Tx, as_json

T = TypeVar("T")

_BYTES_A_TOKEN = 3


class Agent:
    """Runs one Session. It holds nothing but a cache of the log.

    If `run_turns` raises or is cancelled, drop the Agent; a new one recovers from the log.
    """

    def __init__(self, runtime: Runtime, role: Role, steering: Pulse) -> None:
        self._runtime = runtime
        self._role = role
        self._steering = steering
        self._steps: Steps | None = None
        self._prompt: Prompt | None = None
        self._interrupt = trio.CancelScope()

    async def run_turns(self) -> None:
        """Take turns until the role has no use for another."""
        session_id = self._role.session.session_id
        try:
            with self._runtime.facts.listen(Interrupted, self._on_interrupt, session_id):
                if self._steps is None:
                    self._steps = await self._load()
                steps = self._steps
                while steps.transcript.turn or await self._begin(steps):
                    await self._think(steps)
                    if steps.transcript.turn and steps.transcript.turn.open_calls:
                        await self._work(steps)
        finally:
            self._show(Phase.IDLE)

    async def _load(self) -> Steps:
        # As a command, this sees whatever a crashed predecessor still had in the queue.
        steps = await self._commit(lambda tx: Steps(tx, self._role, self._call_in), synced=False)
        if steps.transcript.turn:
            await self._commit(steps.recover)
        return steps

    async def _begin(self, steps: Steps) -> bool:
        # A claim that a power cut loses is simply made again, so it needs no flush of its own.
        await self._commit(steps.begin, synced=False)
        return steps.transcript.turn is not None

    async def _think(self, steps: Steps) -> None:
        self._show(Phase.THINKING)
        with Drafts(self._runtime, self._role) as drafts:
            prompt = self._current_prompt(steps)
            try:
                with self._interrupt:
                    entries = steps.transcript.entries
                    response = await self._runtime.models.respond(prompt, entries, drafts)
            except ModelFault as fault:
                await self._commit(partial(steps.fail, fault.failure))
                return
            if self._interrupt.cancelled_caught:
                await self._commit(steps.advance)
            else:
                estimate = (prompt.size + len(as_json(response))) // _BYTES_A_TOKEN
                drafts.settle(await self._commit(partial(steps.record, response, estimate)))

    async def _work(self, steps: Steps) -> None:
        calls = list(steps.transcript.open_turn.open_calls.values())
        self._show(Phase.WORKING, tuple(call.name for call in calls))
        with self._interrupt:
            async with trio.open_nursery() as nursery:
                for call in calls:
                    nursery.start_soon(self._run_tool, steps, call)
        await self._commit(steps.advance)

    async def _run_tool(self, steps: Steps, call: ToolCall) -> None:
        tool = self._role.tools[call.name]
        context = self._call_in(steps.transcript.open_turn.number)
        try:
            returned = await tool.function(context, **tool.parse(call.arguments))
        except Exception as error:
            returned = results.as_refusal(call, error)
        # The tool has run, so its result is logged even if the turn is being cancelled.
        with trio.CancelScope(shield=True):
            await self._runtime.database.write(partial(steps.finish, call, returned))

    async def _commit(self, command: Callable[[Tx], T], *, synced: bool = True) -> T:
        def rearmed(tx: Tx) -> T:
            # A cancel that commits earlier is seen by `command`; one that commits later lands on
            # this scope. None can fall between.
            self._interrupt = trio.CancelScope()
            return command(tx)

        return await self._runtime.database.write(rearmed, synced=synced)

    def _on_interrupt(self, _: Interrupted) -> None:
        self._interrupt.cancel()

    def _current_prompt(self, steps: Steps) -> Prompt:
        transcript, prompt = steps.transcript, self._prompt
        assert steps.brief is not None and transcript.epoch is not None
        model, epoch = steps.brief.model, transcript.epoch
        if prompt is None or prompt.epoch is not epoch or prompt.model != model:
            prompt = self._prompt = Prompt(
                model, epoch, transcript.session_id, transcript.bound_from
            )
        return prompt

    def _call_in(self, turn: int) -> Call:
        runtime = self._runtime
        return Call(
            self._role.session, turn, runtime.database, runtime.facts, runtime.now, self._steering
        )

    def _show(self, phase: Phase, tools: tuple[str, ...] = ()) -> None:
        session = self._role.session
        activity = SessionActivity(session.session_id, session.role, phase, tools)
        self._runtime.activity.show(session.bot_id, activity)
