"""From a message to an idle conversation until the model has the request, on both disks."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from benchmarks.contestants import Contest
from benchmarks.contestants.botharness import BOTHARNESS
from benchmarks.contestants.floor import FLOOR
from benchmarks.contestants.langgraph import LANGGRAPH
from benchmarks.kit.contestant import Contestant
from benchmarks.kit.disk import QUICK, SLOW, disks, slowed_flushes
from benchmarks.kit.latency import Latency
from benchmarks.kit.options import Count
from benchmarks.kit.result import Result
from benchmarks.kit.stage import Stage, open_stages

TABLE = "From idle, p50 / p99 (ms)"


class Plan(Contest, frozen=True, kw_only=True):
    turns: Annotated[Count, "Turns timed in each conversation."] = 60
    rounds: Annotated[Count, "How many such conversations each contestant gets."] = 1
    warm_up: Annotated[int, "Untimed turns first, in another conversation."] = 20

    def usual(self) -> Sequence[Contestant]:
        return [BOTHARNESS, FLOOR, LANGGRAPH]


async def measure(plan: Plan, folder: Path) -> Result:
    result = Result.timed_in(folder, plan)
    async with open_stages(plan.contestants, disks(folder), folder, plan.warm_up) as stages:
        wakes = await _time_wakes(stages, plan, result)

    def ratio(measure: str, of: tuple[str, str], to: tuple[str, str]) -> list[tuple[str, float]]:
        return [(measure, wakes[of] / wakes[to])] if of in wakes and to in wakes else []

    ours, peer = BOTHARNESS.name, LANGGRAPH.name
    for found in ratio(f"Wake with a {SLOW} / on a quick disk", (ours, SLOW), (ours, QUICK.name)):
        result.target(*found, "at most", 1.3)
    for disk, lead in {SLOW: 7, QUICK.name: 3}.items():
        for found in ratio(f"{peer}'s wake / ours, {disk}", (peer, disk), (ours, disk)):
            result.target(*found, "at least", lead)
    return result


async def _time_wakes(
    stages: Sequence[Stage], plan: Plan, result: Result
) -> dict[tuple[str, str], float]:
    """Each has one turn, then the next, so that the machine's drift hits all."""
    slowed = [stage for stage in stages if stage.venue.disk is not QUICK]
    seconds: dict[Stage, list[float]] = {stage: [] for stage in stages}
    flushes = dict.fromkeys(slowed, 0)
    for _ in range(plan.rounds):
        conversations = {stage: await stage.driver.new_conversation() for stage in stages}
        before = {stage: slowed_flushes(stage.venue.folder) for stage in slowed}
        for _ in range(plan.turns):
            for stage, conversation in conversations.items():
                seconds[stage].append(await stage.wake(conversation))
        for stage in slowed:
            flushes[stage] += slowed_flushes(stage.venue.folder) - before[stage]
    wakes = {}
    for stage in stages:
        name, disk = stage.venue.contestant.name, stage.venue.disk.name
        result.row(TABLE, f"Wake, {disk}")[name] = latency = Latency.of(seconds[stage])
        wakes[name, disk] = latency.p50_ms
    for stage, count in flushes.items():
        turns = len(seconds[stage])
        result.row(TABLE, "Flushes a turn")[stage.venue.contestant.name] = count / turns
    return wakes
