"""Wake latency: from the client's send until the model request has wholly arrived."""

from collections.abc import Sequence
from typing import Self

from msgspec import Struct

from benchmarks.kit.latency import Latency
from benchmarks.kit.stage import Stage, Turn


class WakePlan(Struct, frozen=True):
    turns: int = 150
    rounds: int = 5


class Wake(Struct, frozen=True):
    latency: Latency
    calls_per_reply: float
    first_request_bytes: int

    @classmethod
    def of(cls, turns: Sequence[Turn], calls: int) -> Self:
        latency = Latency.of(turn.wake_seconds for turn in turns)
        return cls(latency, calls / len(turns), turns[0].request_bytes)


async def measure_wake(stages: Sequence[Stage], plan: WakePlan) -> dict[Stage, Wake]:
    """Time one new conversation on each stage in rotation, so that the machine's drift hits all."""
    calls_before = {stage: stage.model.calls for stage in stages}
    taken: dict[Stage, list[Turn]] = {stage: [] for stage in stages}
    for _ in range(plan.rounds):
        for stage in stages:
            conversation = await stage.driver.new_conversation()
            taken[stage] += [await stage.turn(conversation) for _ in range(plan.turns)]
    return {
        stage: Wake.of(turns, stage.model.calls - calls_before[stage])
        for stage, turns in taken.items()
    }
