"""From a busy turn's last model response until a request holds the 50 messages that waited."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, NamedTuple

import trio

from benchmarks.contestants import Contest
from benchmarks.contestants.botharness import BOTHARNESS
from benchmarks.contestants.floor import FLOOR
from benchmarks.kit.contestant import Contestant
from benchmarks.kit.disk import QUICK, disks
from benchmarks.kit.latency import Latency
from benchmarks.kit.options import Count, WarmUp
from benchmarks.kit.result import Result
from benchmarks.kit.stage import IDLE_SECONDS, PATIENCE_SECONDS, Stage, open_stages

WAITING = 50
TABLE = f"Harvest of {WAITING}, p50 / p99 (ms)"


class Plan(Contest, frozen=True, kw_only=True):
    bursts: Annotated[Count, "Bursts timed for each contestant on each disk."] = 25
    warm_up: WarmUp = 20

    def usual(self) -> Sequence[Contestant]:
        return [BOTHARNESS, FLOOR]


class Burst(NamedTuple):
    seconds: float
    calls: int


async def measure(plan: Plan, folder: Path) -> Result:
    """One that needs several calls is not timed: its clock would hold whole turns."""
    result = Result.timed_in(folder, plan)
    async with open_stages(plan.contestants, disks(folder), folder, plan.warm_up) as stages:
        calls = {stage: (await burst(stage)).calls for stage in stages}
        timed: dict[Stage, list[Burst]] = {stage: [] for stage in stages if calls[stage] == 1}
        for _ in range(plan.bursts):
            for stage, bursts in timed.items():
                bursts.append(await burst(stage))
    quick = {}
    for stage, bursts in timed.items():
        name, disk = stage.venue.contestant.name, stage.venue.disk
        latency = Latency.of(each.seconds for each in bursts)
        result.row(TABLE, disk.name.capitalize())[name] = latency
        calls[stage] = max(each.calls for each in bursts)
        if disk is QUICK:
            quick[name] = latency.p50_ms
    for stage, count in calls.items():
        result.row(TABLE, "Model calls")[stage.venue.contestant.name] = count
    if {BOTHARNESS.name, FLOOR.name} <= quick.keys():
        ratio = quick[BOTHARNESS.name] / quick[FLOOR.name]
        result.target(f"Harvest of {WAITING} / the floor's, quick disk", ratio, "at most", 2)
    return result


async def burst(stage: Stage) -> Burst:
    calls_before = stage.model.calls + 1  # The held call is not the harvest's.
    with trio.fail_after(PATIENCE_SECONDS):
        backlog = await stage.backlog(WAITING)
        await trio.sleep(IDLE_SECONDS)
        backlog.hold.release.set()
        request = await stage.model.request_holding(backlog.texts)
        calls = stage.model.calls - calls_before
        for _ in range(1 + calls):  # The held call ends in a reply too.
            await backlog.conversation.reply()
    return Burst(request.arrived_at - backlog.hold.released_at, calls)
