"""Harvest latency: from a busy turn's last model response until a request holds all that waited."""

import statistics
from dataclasses import dataclass

import trio
from msgspec import Struct

from benchmarks.latency import Latency
from benchmarks.stage import PATIENCE_SECONDS, SETTLE_SECONDS, Stage


class HarvestPlan(Struct, frozen=True):
    waiting: int = 50
    bursts: int = 100
    seconds: float = 15  # No burst starts after this long, so a slow contestant gets fewer.


class Harvest(Struct, frozen=True):
    latency: Latency
    calls_per_burst: float


@dataclass(frozen=True)
class _Burst:
    seconds: float
    calls: int


async def measure_harvest(stage: Stage, plan: HarvestPlan) -> Harvest:
    deadline = trio.current_time() + plan.seconds
    bursts: list[_Burst] = []
    while len(bursts) < plan.bursts and trio.current_time() < deadline:
        with trio.fail_after(PATIENCE_SECONDS):
            bursts.append(await _burst(stage, plan.waiting))
    return Harvest(
        latency=Latency.of(burst.seconds for burst in bursts),
        calls_per_burst=statistics.fmean(burst.calls for burst in bursts),
    )


async def _burst(stage: Stage, waiting: int) -> _Burst:
    conversation = await stage.driver.new_conversation()
    hold = stage.model.hold_next()
    opener = stage.new_text()
    await conversation.send(opener)
    await stage.model.request_holding([opener])
    calls_before = stage.model.calls

    texts = [stage.new_text() for _ in range(waiting)]
    for text in texts:
        await conversation.send(text)
    await trio.sleep(SETTLE_SECONDS)
    hold.release.set()
    request = await stage.model.request_holding(texts)
    calls = stage.model.calls - calls_before

    for _ in range(1 + calls):  # The held call ends in a reply too.
        await conversation.reply()
    return _Burst(request.arrived_at - hold.released_at, calls)
