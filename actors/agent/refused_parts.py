"""Finding the parts of a history that make a server refuse it.

Each trial is a request with the usual system prompt and tools, and only some parts of the history.
A refused trial costs nothing and an accepted one costs its size, so small ones come first:

1. No history at all. If that is refused too, the history is not at fault. One of the standing
   facts in the system prompt may be, so it is tried without each of them.
2. The unread inputs, and then those with the model's last step. The cause is usually there.
3. All of it but the reasoning.

A refused group is halved until single parts are left. Where both halves pass, it is either too
long, which harmless text of the same length shows, or two parts are refused only together.
"""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from msgspec import structs

from actors.agent.model_calls import ModelCalls
from actors.models.fault import ModelFault
from actors.models.prompt import Prompt
from harness.sessions import compaction, facts, parts, tokens
from harness.sessions.events import (
    Entry,
    Failure,
    FailureCode,
    Input,
    InputCause,
    Part,
    PartKind,
    Response,
)
from harness.sessions.facts import StandingFact
from harness.sessions.transcript import Transcript

# After this many trials a refused group is left out whole: any, or what one outsider has sent.
MAX_TRIALS = 128
MAX_TRIALS_FOR_ONE_SENDER = 16
_MAX_ROUNDS = 4

_REFUSALS = (FailureCode.MODEL_REJECTED, FailureCode.REASONING_REFUSED)
_FORBIDDEN = 403  # Also what a firewall says to text that it takes for an attack.
_SERVER_ERROR = 500  # Also what a server says when it cannot render a history, or fit it.
_FILLER = "to be or "  # Three characters to a token, as the host's estimate has it.

_EARLIER, _HUMAN, _OTHERS = range(3)

_Group = tuple[Part, ...]


@dataclass(frozen=True)
class RefusalCause:
    """With none of these, the history is not at fault."""

    parts: _Group = ()
    too_many_tokens: int | None = None  # A size that the server refuses whatever it holds.
    try_again: bool = False


class _Owner(NamedTuple):
    """Parts with the same owner are tried together for as long as possible."""

    rank: int
    sender: str = ""
    step: int = 0


class _TooLong(Exception):
    def __init__(self, size: int) -> None:
        self.size = size


def may_be_in_history(failure: Failure) -> bool:
    return failure.code in _REFUSALS or failure.status in (_FORBIDDEN, _SERVER_ERROR)


class RefusedPartFinder:
    """Decides what follows a refusal, and bounds the searches that one step can cause."""

    def __init__(self, calls: ModelCalls) -> None:
        self._calls = calls
        self._step: object = None
        self._rounds = 0

    async def find(
        self,
        transcript: Transcript,
        prompt: Prompt,
        standing: Sequence[StandingFact],
        failure: Failure,
    ) -> RefusalCause:
        """Raises ModelFault if a trial fails in some other way."""
        step = (transcript.open_turn.number, len(transcript.entries), prompt.model.name)
        self._rounds, self._step = self._rounds + 1 if step == self._step else 1, step
        if self._rounds > _MAX_ROUNDS:
            return RefusalCause()
        if self._rounds == 1 and failure.status != _SERVER_ERROR:  # That was retried already.
            is_reasoning = failure.code is FailureCode.REASONING_REFUSED
            if is_reasoning and parts.has_reasoning(transcript.entries):
                return RefusalCause((Part(PartKind.REASONING),))
            return RefusalCause(try_again=True)  # One refusal is no evidence.
        cause = await _Search(self._calls, prompt, transcript.entries, failure).run(standing)
        if cause.try_again:
            self._rounds = _MAX_ROUNDS
        return cause


class _Search:
    def __init__(
        self, calls: ModelCalls, prompt: Prompt, entries: Sequence[Entry], failure: Failure
    ) -> None:
        self._calls = calls
        self._prompt = prompt
        self._entries = entries
        self._failure = failure
        self._verdicts: dict[frozenset[Part], bool] = {}
        self._trials = 0
        steps = [index for index, entry in enumerate(entries) if isinstance(entry, Response)]
        self._new_from = max(steps, default=0)

    async def run(self, standing: Sequence[StandingFact]) -> RefusalCause:
        if await self._refuses(()):
            return RefusalCause(await self._refused_fact(standing))
        try:
            found = await self._find()
        except _TooLong as too_long:
            return RefusalCause(too_many_tokens=too_long.size)
        return (
            RefusalCause(found)
            if found and await self._holds_up()
            else RefusalCause(try_again=True)
        )

    async def _refused_fact(self, standing: Sequence[StandingFact]) -> _Group:
        """A note may hold what the model once read, and no reset would clear that."""
        epoch = self._prompt.epoch
        for fact in standing if self._failure.status != _SERVER_ERROR else ():
            system = facts.unstated(epoch.system, fact)
            if system == epoch.system:
                continue
            bare = self._prompt.under(structs.replace(epoch, system=system))
            if not await self._try([parts.OPENING], bare) and await self._refuses_again(()):
                return (Part(PartKind.FACT, topic=fact.topic),)
        return ()

    async def _find(self) -> _Group:
        everything = tuple(parts.of(self._entries))
        new = self._by_age(everything)[1]
        unread = tuple(part for part in new if isinstance(self._entries[part.entry], Input))
        for group in (unread, new, everything):
            if await self._refuses(group):
                return await self._narrow(group)
        return (Part(PartKind.REASONING),) if parts.has_reasoning(self._entries) else ()

    async def _narrow(self, refused: _Group) -> _Group:
        """Widest first, so that the groups are small by the time that the trials run out."""
        found: list[Part] = []
        waiting = deque([refused])
        while waiting:
            group = waiting.popleft()
            if len(group) == 1:
                # One part explains it all, so where there seem to be more, each is checked.
                if (found or waiting) and not await self._refuses_again(group):
                    continue
                await self._rule_out_length(group)
            if len(group) == 1 or self._trials >= self._most_trials(group):
                found += group
                continue
            first, second = self._halves(group)
            if await self._is_step_refused(group):
                found.append(group[0])
            elif refused_halves := [half for half in (first, second) if await self._refuses(half)]:
                waiting += refused_halves
            elif await self._refuses_again(group):
                await self._rule_out_length(group)
                found += await self._completing(first, second)
        steps = {part.entry for part in found if part.kind is PartKind.STEP}
        return tuple(
            part
            for part in sorted(found, key=lambda each: (each.entry, each.line))
            if part.kind is PartKind.STEP or self._step_of(part) not in steps
        )

    def _most_trials(self, group: _Group) -> int:
        owners = set(map(self._owner, group))
        is_one_outsider = len(owners) == 1 and owners.pop().rank == _OTHERS
        return MAX_TRIALS_FOR_ONE_SENDER if is_one_outsider else MAX_TRIALS

    async def _is_step_refused(self, group: _Group) -> bool:
        """A result is never sent without its call, so the call is cleared first."""
        is_one_step = all(self._step_of(part) == group[0].entry for part in group)
        return is_one_step and group[0].kind is PartKind.STEP and await self._refuses(group[:1])

    async def _completing(self, first: _Group, second: _Group) -> _Group:
        """What to leave out of two halves that are refused only together."""
        pictures = tuple(part for part in first if part.kind is PartKind.PICTURES)
        rest = tuple(part for part in first + second if part not in pictures)
        if pictures and not await self._refuses(rest):
            return pictures  # A server takes only so many, and the older ones have been seen.
        while len(second) > 1 and self._trials < MAX_TRIALS:
            near, far = self._halves(second)
            if await self._refuses(first + near):
                second = near
            else:
                first, second = first + near, far
        return second

    def _halves(self, group: _Group) -> tuple[_Group, _Group]:
        """Old and new come apart first, then senders or steps, and only then what one has sent."""
        old, new = self._by_age(group)
        if old and new:
            return old, new
        ordered = sorted(group, key=self._owner)
        runs = [tuple(run) for _, run in groupby(ordered, self._owner)]
        if len(runs) == 1:
            runs = [(part,) for part in ordered]
        middle = sum(map(len, runs[: len(runs) // 2]))
        return tuple(ordered[:middle]), tuple(ordered[middle:])

    def _by_age(self, group: _Group) -> tuple[_Group, _Group]:
        old = tuple(part for part in group if part.entry < self._new_from)
        return old, tuple(part for part in group if part.entry >= self._new_from)

    def _owner(self, part: Part) -> _Owner:
        entry = self._entries[part.entry]
        if part.entry < self._new_from or not isinstance(entry, Input):
            return _Owner(_EARLIER, step=self._step_of(part))
        line = parts.lines_of(entry)[part.line] if part.kind is PartKind.LINE else None
        if line is None or line.sender == "human":
            return _Owner(_HUMAN)
        return _Owner(_OTHERS, f"{line.sender} {line.name}")

    def _step_of(self, part: Part) -> int:
        return parts.step_at(self._entries, part.entry).start

    async def _rule_out_length(self, group: _Group) -> None:
        size = compaction.size(parts.only(self._entries, group))
        if size > compaction.SMALLEST_TOKENS and self._trials < MAX_TRIALS:
            filler = Input(_FILLER * (size * 5 // 12), InputCause.HOST)  # A quarter longer.
            if await self._try([filler]):
                raise _TooLong(size + tokens.of_epoch(self._prompt.epoch))

    async def _holds_up(self) -> bool:
        """A server that fails at random, or has begun to refuse everything, proves nothing."""
        if self._failure.status == _SERVER_ERROR:
            return await self._try(self._entries, self._prompt)
        return sum(self._verdicts.values()) < 2 or not await self._try([parts.OPENING])

    async def _refuses(self, group: _Group) -> bool:
        key = frozenset(group)
        if key not in self._verdicts:
            self._verdicts[key] = await self._try(parts.only(self._entries, group))
        return self._verdicts[key]

    async def _refuses_again(self, group: _Group) -> bool:
        return self._trials >= MAX_TRIALS or await self._try(parts.only(self._entries, group))

    async def _try(self, entries: Sequence[Entry], prompt: Prompt | None = None) -> bool:
        """Whether the server refuses this history as it did the whole."""
        self._trials += 1
        as_it_was, failure = prompt is self._prompt, self._failure
        prompt = prompt or self._prompt.unbound()
        size = compaction.size(entries) + tokens.of_epoch(prompt.epoch)
        # Without a status, it was the answer that was refused, and that may happen at its end.
        whole, hasty = failure.status is None, failure.status == _SERVER_ERROR and not as_it_was
        try:
            await self._calls.trial(prompt, entries, size, whole=whole, hasty=hasty)
        except ModelFault as fault:
            now = fault.failure
            if now.code in _REFUSALS or (now.code, now.status) == (failure.code, failure.status):
                return True
            if now.code is not FailureCode.CONTEXT_FULL:
                raise
            # The server knows how to say "too long", so that was not its complaint at first.
        return False
