"""What BotHarness must reach. Times count only against other times from the same run."""

import operator
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from benchmarks.contestants.botharness import BOTHARNESS
from benchmarks.contestants.langgraph import LANGGRAPH
from benchmarks.run import Results

Bound = Literal["at least", "at most", "under"]
_HOLDS = {"at least": operator.ge, "at most": operator.le, "under": operator.lt}


class Verdict(Struct, frozen=True):
    measure: str
    value: float
    bound: Bound
    target: float
    met: bool


def verdict(measure: str, value: float, bound: Bound, target: float) -> Verdict:
    return Verdict(measure, value, bound, target, met=_HOLDS[bound](value, target))


def judge(results: Results) -> list[Verdict]:
    """A verdict on each target whose contestants ran."""
    return [verdict(*target) for target in _targets(results)]


def _targets(results: Results) -> Iterator[tuple[str, float, Bound, float]]:
    if not (ours := results.scores.get(BOTHARNESS.name)):
        return
    wake = ours.wake.latency.p50_ms
    if peer := results.scores.get(LANGGRAPH.name):
        yield "LangGraph's wake / ours", peer.wake.latency.p50_ms / wake, "at least", 5
    if growth := ours.growth:
        plan = results.plan.growth
        measure = f"Wake at turn {plan.late_turn} / at turn {plan.early_turn}"
        yield measure, growth.late.p50_ms / growth.early.p50_ms, "at most", 1.3
    yield "Harvest / wake", ours.harvest.latency.p50_ms / wake, "at most", 3
    yield "Model calls per reply", ours.wake.calls_per_reply, "at most", 1
    yield "Bytes in a new bot's first request", ours.wake.first_request_bytes, "under", 6_000
