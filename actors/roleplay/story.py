"""The actor of one story. While a reply is owed, it alone writes the story's log."""

from functools import cached_property, partial

import trio
from msgspec import structs

from actors.agent.loop import Agent
from actors.kernel.actor import Context
from actors.kernel.pulse import Pulse
from actors.models.fault import ModelFault
from actors.models.prompt import Prompt
from actors.roleplay import story_role
from actors.roleplay.story_framing import StoryFraming
from actors.roleplay.story_role import StoryRole
from actors.runtime import Runtime
from actors.tools import stories as tools
from harness.ids import SessionId
from harness.models.records import Model
from harness.roleplay.lore.keys import SlowLore
from harness.roleplay.stories import playing, projection, reading
from harness.roleplay.stories.context import assembly, frozen, summaries, wording
from harness.roleplay.stories.context.assembly import Assembly
from harness.roleplay.stories.context.frozen import Frozen
from harness.roleplay.stories.context.history import RecentMessages
from harness.roleplay.stories.records import StoryWoken
from harness.sessions import log, ownership, tokens
from harness.sessions.events import EpochStarted, Failure, FailureCode, Input, InputCause
from harness.sessions.log import LogRewritten
from harness.sessions.ownership import Interrupted
from harness.sessions.records import Session
from harness.store.transaction import Db, Tx
from harness.usage.records import Spending

MAX_SUMMARIES = 8  # Before one turn. Any backlog is left for the next.
MAX_SHRINKS = 3

_TOO_LARGE = Failure(
    FailureCode.CONTEXT_FULL,
    "The character, the state and your message do not fit the model's context. Shorten one of "
    "them, or choose a larger model.",
)


async def story(runtime: Runtime, story_id: SessionId, context: Context[StoryWoken]) -> None:
    """A purge ends any turn and may remove the story, so the actor then starts afresh."""
    while True:
        while story_id in runtime.being_purged:
            await runtime.being_purged[story_id].wait()
        actor = _Story(runtime, story_id, context)
        with actor.life, runtime.facts.listen(LogRewritten, actor.outdate, story_id):
            # As a command, this sees whatever a crashed predecessor still had in the queue.
            await runtime.database.write(actor.load, synced=False)
            await actor.settle()
            async for _ in context:
                await actor.settle()
            return
        await context.stop_children()


class _Story:
    def __init__(self, runtime: Runtime, story_id: SessionId, context: Context[StoryWoken]) -> None:
        self._runtime = runtime
        self._database = runtime.database
        self._story_id = story_id
        self._context = context
        self.life = trio.CancelScope()
        self._recall = RecentMessages(story_id)
        self._left_open: int | None = None  # The context of a turn that a crash cut short.
        self._windows: dict[str, int] = {}  # For models with less room than they were given.
        self._shrinks = 0

    @cached_property
    def _session(self) -> Session:
        return self._database.peek(partial(ownership.get, session_id=self._story_id))

    def outdate(self, _: LogRewritten) -> None:
        self.life.cancel()

    def load(self, tx: Tx) -> None:
        if self._is_owed(tx) and log.load(tx, self._story_id).turn:
            self._left_open = frozen.seq_of(tx, self._story_id, None)

    async def settle(self) -> None:
        """Each round ends the reply that is owed, or learns something that the next will use."""
        if seq := self._left_open:
            self._left_open = None
            context = await self._database.query(lambda db: frozen.load(db, self._story_id, seq))
            await self._take_turn(context, resumed=True, may_shrink=True)
        while self._database.peek(self._is_owed):
            await self._answer()

    async def _answer(self) -> None:
        model = self._database.peek(partial(self._model, self._session))
        if isinstance(model, Failure) or self._is_stopped():
            return await self._give_up(model if isinstance(model, Failure) else None)
        window = min(model.window, self._windows.get(model.origin, model.window))
        fitted = structs.replace(model, context_tokens=window)
        try:
            with (
                trio.CancelScope() as scope,
                self._runtime.facts.listen(Interrupted, lambda _: scope.cancel(), self._story_id),
            ):
                assembled = await self._assemble(fitted)
        except SlowLore as refusal:
            return await self._give_up(Failure(FailureCode.SLOW_LORE, refusal.message))
        if scope.cancelled_caught:
            return None
        # The estimate errs on the high side, so the server is asked unless the case is plain.
        if assembled.least_tokens * 3 // 4 > fitted.window:
            return await self._give_up(_TOO_LARGE)
        size = assembled.frozen.assembled.tokens
        may_shrink = self._shrinks < MAX_SHRINKS and size > assembled.least_tokens + 100
        if await self._take_turn(assembled.frozen, resumed=False, may_shrink=may_shrink):
            self._windows[model.origin] = max(size * 3 // 4, assembled.least_tokens)
            self._shrinks += 1
        else:
            self._shrinks = 0
        return None

    async def _assemble(self, model: Model) -> Assembly:
        now = self._runtime.now()

        def assemble(db: Db) -> Assembly:
            return assembly.assemble(db, self._story_id, model, tools.declared, self._recall, now)

        assembled = await self._database.query(assemble)
        for _ in range(MAX_SUMMARIES):
            if not (assembled.summary and await self._summarise(model, assembled.summary)):
                break
            assembled = await self._database.query(assemble)
        return assembled

    async def _summarise(self, model: Model, request: summaries.SummaryRequest) -> bool:
        """If it fails, the turn goes on with the newest messages that fit."""
        epoch = EpochStarted(model.origin, "", wording.SUMMARISER, ())

        async def count_failure(fault: ModelFault, _: float) -> bool:
            spent = Spending(failed_calls=1)
            if fault.began:
                spent += Spending.of_unfinished(fault.usage, tokens.of_text(request.text), 0)
            count = partial(story_role.count, session=self._session, model=model, spent=spent)
            await self._database.write(count, synced=False)
            return True

        prompt, ask = Prompt(model, epoch, self._story_id, 0), Input(request.text, InputCause.HOST)
        try:
            response = await self._runtime.models.respond(prompt, [ask], may_retry=count_failure)
        except ModelFault:
            return False
        text = response.text.strip()

        def keep(tx: Tx) -> None:
            if self.life.cancel_called:
                return
            spent = Spending.of_call(response.usage, tokens.of_text(request.text + text))
            story_role.count(tx, self._session, model, spent)
            if text:
                projection.write(tx, self._story_id, request.answered(text))

        await self._database.write(keep, synced=False)
        return bool(text)

    async def _take_turn(self, context: Frozen, *, resumed: bool, may_shrink: bool) -> bool:
        """Returns whether the context overflowed, and the reply is still owed."""
        role = StoryRole(self._session, context, resumed=resumed, may_shrink=may_shrink)
        framing = StoryFraming(self._runtime.facts, self._story_id, context)
        with Agent(self._runtime, role, self._context, Pulse(), framing).attending() as agent:
            await agent.run_turns()
        return role.overflowed

    async def _give_up(self, failure: Failure | None) -> None:
        self._shrinks = 0
        await self._database.write(lambda tx: playing.give_up(tx, self._story_id, failure))

    def _is_owed(self, db: Db) -> bool:
        return reading.is_writing(db, self._story_id)

    def _is_stopped(self) -> bool:
        return self._database.peek(lambda db: ownership.cancel_requested(db, self._story_id))

    def _model(self, session: Session, db: Db) -> Model | Failure:
        spent = story_role.over_budget(db, session, self._runtime.now())
        return spent or story_role.model_of(db, reading.profile(db, self._story_id).model)
