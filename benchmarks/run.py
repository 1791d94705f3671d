"""A whole run: each contestant in turn, alone on the machine, through the scenarios."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from benchmarks.contestant import Contestant
from benchmarks.contestants.botharness import BOTHARNESS
from benchmarks.machine import Machine, describe_machine
from benchmarks.scenarios.growth import Growth, GrowthPlan, measure_growth
from benchmarks.scenarios.harvest import Harvest, HarvestPlan, measure_harvest
from benchmarks.scenarios.wake import Wake, measure_wake
from benchmarks.stage import open_stage


class Plan(Struct, frozen=True):
    warm_up: int = 20
    turns: int = 150
    harvest: HarvestPlan = HarvestPlan()
    growth: GrowthPlan = GrowthPlan()


class Score(Struct, frozen=True):
    wake: Wake
    harvest: Harvest
    growth: Growth | None


class Results(Struct, frozen=True):
    plan: Plan
    machine: Machine
    isolated: bool
    scores: dict[str, Score]


async def run(
    contestants: Sequence[Contestant], plan: Plan, folder: Path, *, isolated: bool
) -> Results:
    """Time the contestants, keeping their files in the empty `folder`."""
    machine = describe_machine(folder)
    scores = {each.name: await _score(each, plan, folder / each.name) for each in contestants}
    return Results(plan, machine, isolated, scores)


async def _score(contestant: Contestant, plan: Plan, folder: Path) -> Score:
    async with open_stage(contestant, folder) as stage:
        await stage.conversation_after(plan.warm_up)
        return Score(
            wake=await measure_wake(stage, plan.turns),
            harvest=await measure_harvest(stage, plan.harvest),
            growth=await measure_growth(stage, plan.growth) if contestant is BOTHARNESS else None,
        )
