"""Harvest latency: from a busy turn's last model response until a request holds all that waited."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import trio
from msgspec import Struct

from benchmarks.kit.latency import Latency
from benchmarks.kit.stage import PATIENCE_SECONDS, SETTLE_SECONDS, Stage


class HarvestPlan(Struct, frozen=True):
    waiting: int = 50
    bursts: int = 100
    seconds: float = 15  # No burst starts after this long, so a slow contestant gets fewer.


@dataclass(frozen=True)
class Burst:
    seconds: float
    calls: int


class Harvest(Struct, frozen=True):
    latency: Latency
    calls_per_burst: float

    @classmethod
    def of(cls, bursts: Sequence[Burst]) -> Self:
        calls = statistics.fmean(burst.calls for burst in bursts)
        return cls(Latency.of(burst.seconds for burst in bursts), calls)


async def measure_harvest(stage: Stage, plan: HarvestPlan) -> Harvest:
    return Harvest.of(await time_bursts(stage, plan))


async def time_bursts(stage: Stage, plan: HarvestPlan) -> list[Burst]:
    deadline = trio.current_time() + plan.seconds
    bursts: list[Burst] = []
    while len(bursts) < plan.bursts and trio.current_time() < deadline:
        with trio.fail_after(PATIENCE_SECONDS):
            bursts.append(await _burst(stage, plan.waiting))
    return bursts


async def _burst(stage: Stage, waiting: int) -> Burst:
    calls_before = stage.model.calls + 1  # The held call is not the harvest's.
    backlog = await stage.backlog(waiting)
    await trio.sleep(SETTLE_SECONDS)
    backlog.hold.release.set()
    request = await stage.model.request_holding(backlog.texts)
    calls = stage.model.calls - calls_before

    for _ in range(1 + calls):  # The held call ends in a reply too.
        await backlog.conversation.reply()
    return Burst(request.arrived_at - backlog.hold.released_at, calls)
