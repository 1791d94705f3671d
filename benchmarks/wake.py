"""From a message to an idle conversation until the model has the request, on both disks."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated

import trio

from benchmarks.contestants import Contest, judge_lead
from benchmarks.contestants.botharness import BOTHARNESS
from benchmarks.contestants.floor import FLOOR
from benchmarks.contestants.langgraph import LANGGRAPH
from benchmarks.kit.contestant import Contestant
from benchmarks.kit.disk import QUICK, SLOW, disks
from benchmarks.kit.latency import Latency
from benchmarks.kit.options import Count, WarmUp
from benchmarks.kit.result import Result
from benchmarks.kit.stage import IDLE_SECONDS, Stage, open_stages

TABLE = "Side by side"


class Plan(Contest, frozen=True, kw_only=True):
    turns: Annotated[Count, "Turns timed in each conversation."] = 60
    rounds: Annotated[Count, "How many such conversations each contestant gets."] = 1
    warm_up: WarmUp = 20

    def usual(self) -> Sequence[Contestant]:
        return [BOTHARNESS, FLOOR, LANGGRAPH]


async def measure(plan: Plan, folder: Path) -> Result:
    return await compare(plan.contestants, plan, folder)


async def compare(contestants: Sequence[Contestant], plan: Plan, folder: Path) -> Result:
    result = Result.timed_in(folder, plan)
    async with open_stages(contestants, disks(folder), folder, plan.warm_up) as stages:
        latencies, flushes = await _time(stages, plan)
    wakes: dict[str, dict[Contestant, float]] = {}
    for stage, latency in latencies.items():
        contestant, disk = stage.venue.contestant, stage.venue.disk.name
        result.row(TABLE, label(disk))[contestant.name] = latency
        wakes.setdefault(disk, {})[contestant] = latency.p50_ms
    turns = plan.warm_up + plan.rounds * plan.turns
    for stage in stages:
        venue, name = stage.venue, stage.venue.contestant.name
        calls, size = stage.model.calls / turns, len(venue.server.requests[0].raw)
        result.row(TABLE, "Model calls for a reply")[name] = calls
        result.row(TABLE, "First request (bytes)")[name] = size
        if venue.disk is not QUICK:
            result.row(TABLE, "Flushes for a reply")[name] = flushes[stage] / (turns - plan.warm_up)
        if venue.contestant is BOTHARNESS:
            result.target("Model calls for a reply", calls, "at most", 1)
            result.target("A new bot's first request (bytes)", size, "under", 6000)
    judge(wakes, result)
    return result


def label(disk: str) -> str:
    return f"Wake, {disk}, p50 / p99 (ms)"


def judge(wakes: Mapping[str, Mapping[Contestant, float]], result: Result) -> None:
    """`wakes` holds each contestant's median on each disk."""
    if BOTHARNESS not in wakes[QUICK.name]:
        return
    if SLOW in wakes:
        ratio = wakes[SLOW][BOTHARNESS] / wakes[QUICK.name][BOTHARNESS]
        result.target(f"Wake with a {SLOW} / on a quick disk", ratio, "at most", 1.3)
    for disk, lead in {SLOW: 7, QUICK.name: 3}.items():
        judge_lead(result, f"Wake, {disk}", wakes.get(disk, {}), lead)


async def _time(stages: Sequence[Stage], plan: Plan) -> tuple[dict[Stage, Latency], Counter[Stage]]:
    """Each has one turn, then the next, so that the machine's drift hits all."""
    seconds: dict[Stage, list[float]] = {stage: [] for stage in stages}
    flushes = Counter[Stage]()
    for _ in range(plan.rounds):
        conversations = {stage: await stage.driver.new_conversation() for stage in stages}
        flushes.subtract(await _flushes(stages))
        for _ in range(plan.turns):
            for stage, conversation in conversations.items():
                seconds[stage].append(await stage.wake(conversation))
        flushes.update(await _flushes(stages))
    return {stage: Latency.of(each) for stage, each in seconds.items()}, flushes


async def _flushes(stages: Sequence[Stage]) -> dict[Stage, int]:
    await trio.sleep(IDLE_SECONDS)  # Some flush after they have answered.
    return {stage: stage.venue.disk.delayed(stage.venue.folder) for stage in stages}
