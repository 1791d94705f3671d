"""A Session's model calls. What fails is counted, and a server's silence is noticed."""

from collections.abc import Sequence

import trio

from actors.agent.policy import BotPolicy, TurnPolicy
from actors.kernel.pulse import Pulse
from actors.lenient.reply import Listener
from actors.models.caller import Pace
from actors.models.fault import ModelFault
from actors.models.prompt import Prompt
from actors.runtime import Runtime
from harness.bots.registry import BotChanged
from harness.models.records import Model
from harness.models.registry import ModelsChanged
from harness.sessions import records
from harness.sessions.events import Entry, Failure, FailureCode, Response, Usage
from harness.store.transaction import Tx
from harness.usage.records import Spending

_QUICK_RETRY_SECONDS = 2.0
_TRIAL_SECONDS = 1.0  # What a trial's answer gets to finish in, and so to report its usage.


class _CallProgress:
    """Listens to one call, and hands on what it hears."""

    def __init__(self, pace: Pace, listener: Listener | None) -> None:
        self.pace = pace
        self.failures = 0
        self.has_begun = False  # The attempt that is under way, like the next.
        self.characters = 0
        self.longest_wait = 0.0
        self.hang_up = trio.CancelScope()
        self.grace: float | None = None  # Seconds from the first part until the call is ended.
        self._heard_at = trio.current_time()
        self._listener = listener

    @property
    def silent_since(self) -> float:
        """A server that is answering other calls is busy, and not silent."""
        return self._heard_at if self.has_begun else max(self._heard_at, self.pace.heard_at)

    def progressed(self) -> None:
        if self.grace is not None and not self.has_begun:
            self.hang_up.relative_deadline = self.grace
        self._hear("")
        if self._listener:
            self._listener.progressed()

    def text(self, fragment: str) -> None:
        self._hear(fragment)
        if self._listener:
            self._listener.text(fragment)

    def arguments(self, call: int, name: str, fragment: str) -> None:
        self._hear(fragment)
        if self._listener:
            self._listener.arguments(call, name, fragment)

    def retrying(self) -> None:
        if self._listener:
            self._listener.retrying()

    def _hear(self, fragment: str) -> None:
        now = trio.current_time()
        self.longest_wait = max(self.longest_wait, now - self._heard_at)
        self._heard_at = self.pace.heard_at = now
        self.has_begun = True
        self.characters += len(fragment)


class ModelCalls:
    """Whoever cancels a call must `settle` in its next commit, since the server bills for it."""

    def __init__(self, runtime: Runtime, role: TurnPolicy) -> None:
        self._runtime = runtime
        self._role = role
        self._recovery = role.recovery if isinstance(role, BotPolicy) else None
        self._uncounted: list[tuple[Model, Spending]] = []

    async def ask(
        self,
        prompt: Prompt,
        entries: Sequence[Entry],
        tokens: int,
        listener: Listener | None = None,
        woken_at: float | None = None,
    ) -> Response:
        """The answer, which the caller counts. `tokens` is the request's estimated size.

        Raises ModelFault.
        """
        progress = _CallProgress(self._runtime.models.pace(prompt.model), listener)
        response = await self._call(prompt, entries, tokens, progress, woken_at)
        assert response is not None, "only a trial hangs up"
        return response

    async def trial(
        self, prompt: Prompt, entries: Sequence[Entry], tokens: int, *, whole: bool, hasty: bool
    ) -> None:
        """Find out whether the server takes a request. Raises ModelFault if it does not.

        Unless it is wanted `whole`, the answer is cut off soon after it begins.
        """
        progress = _CallProgress(self._runtime.models.pace(prompt.model), None)
        progress.grace = None if whole else _TRIAL_SECONDS
        if response := await self._call(prompt, entries, tokens, progress, hasty=hasty):
            self._uncounted.append((prompt.model, Spending.of_call(response.usage, tokens)))
        await self._count()

    def settle(self, tx: Tx) -> None:
        while self._uncounted:
            self._role.spend(tx, *self._uncounted.pop())

    async def _call(
        self,
        prompt: Prompt,
        entries: Sequence[Entry],
        tokens: int,
        progress: _CallProgress,
        woken_at: float | None = None,
        *,
        hasty: bool = False,
    ) -> Response | None:
        model, started = prompt.model, trio.current_time()
        prose = self._role.session.role is records.Role.STORY
        for_visitors = not self._role.session.audience.is_home
        outcome: Response | Exception | None = None

        def note_unfinished(usage: Usage | None, *, failed: bool, billed: bool) -> None:
            spent = Spending.of_unfinished(usage, tokens, progress.characters) if billed else None
            self._uncounted.append((model, Spending(failed_calls=failed) + (spent or Spending())))
            progress.has_begun, progress.characters = False, 0

        async def may_retry(fault: ModelFault, wait: float) -> bool:
            progress.failures += 1
            note_unfinished(fault.usage, failed=True, billed=fault.began or progress.has_begun)
            await self._count()
            if not (hasty or self._has_fallback(model)):
                return True
            # One quick retry gets over a blip, and saves the cache that a switch would lose.
            waited = trio.current_time() - started
            return progress.failures == 1 and waited + wait <= _QUICK_RETRY_SECONDS

        async def watch() -> None:
            nonlocal outcome
            try:
                await self._watch(model, progress)
            except Exception as error:
                outcome = outcome or error  # The answer may have come meanwhile.
                progress.hang_up.cancel()

        # Errors are carried out of the nursery by hand, which would wrap them in a group.
        async with trio.open_nursery() as nursery:
            nursery.start_soon(watch)
            try:
                with progress.hang_up:
                    outcome = await self._runtime.models.respond(
                        prompt,
                        entries,
                        progress,
                        woken_at,
                        may_retry,
                        prose=prose,
                        for_visitors=for_visitors,
                    )
            except Exception as error:
                outcome = error
            finally:
                nursery.cancel_scope.cancel()
                if progress.has_begun and not isinstance(outcome, Response):
                    note_unfinished(None, failed=False, billed=True)
        if isinstance(outcome, Exception):
            raise outcome
        if outcome and not progress.failures:
            progress.pace.note(progress.longest_wait)
        return outcome

    async def _watch(self, model: Model, progress: _CallProgress) -> None:
        """Reports a silence once. Raises ModelFault if the call is better given up."""
        seconds, recovery = progress.pace.longest_silence, self._recovery
        if recovery is None:
            return
        while trio.current_time() < (due := progress.silent_since + seconds):  # noqa: ASYNC110
            await trio.sleep_until(due)
        database, listen, changed = self._runtime.database, self._runtime.facts.listen, Pulse()
        if await database.write(lambda tx: recovery.waits(tx, model, seconds)):
            # The Human, who has now been told, may well choose another model.
            with (
                listen(BotChanged, changed.fire, self._role.session.bot_id),
                listen(ModelsChanged, changed.fire),
            ):
                await changed.until(lambda: database.peek(lambda db: recovery.is_gone(db, model)))
        detail = f"The server was silent for {seconds:.0f} seconds."
        raise ModelFault(Failure(FailureCode.MODEL_UNREACHABLE, detail))

    async def _count(self) -> None:
        """Raises ModelFault if no further call may be made, as when that has spent the budget."""
        await self._runtime.database.write(self.settle)
        if isinstance(brief := self._runtime.database.peek(self._role.brief), Failure):
            raise ModelFault(brief)

    def _has_fallback(self, model: Model) -> bool:
        recovery, peek = self._recovery, self._runtime.database.peek
        return recovery is not None and peek(lambda db: recovery.has_fallback(db, model))
