"""A whole run: every contestant through the scenarios, with only one at work at a time."""

from collections.abc import Sequence
from contextlib import AsyncExitStack
from pathlib import Path

from msgspec import Struct

from benchmarks.contestants.botharness import BOTHARNESS
from benchmarks.groups.attention import AttentionPlan, measure_attention
from benchmarks.groups.fan_out import FanOut, FanOutPlan, measure_fan_out
from benchmarks.growth import Growth, GrowthPlan, measure_growth
from benchmarks.kit.contestant import Contestant
from benchmarks.kit.machine import Machine, describe_machine
from benchmarks.kit.stage import open_stage
from benchmarks.scenarios.harvest import Harvest, HarvestPlan, measure_harvest
from benchmarks.scenarios.wake import Wake, WakePlan, measure_wake
from harness.attention.records import Mode
from harness.usage.records import Spending


class GroupsPlan(Struct, frozen=True):
    attention: AttentionPlan = AttentionPlan()
    fan_out: FanOutPlan = FanOutPlan()


class Plan(Struct, frozen=True):
    warm_up: int = 20
    wake: WakePlan = WakePlan()
    harvest: HarvestPlan = HarvestPlan()
    growth: GrowthPlan = GrowthPlan()
    groups: GroupsPlan | None = GroupsPlan()


class Score(Struct, frozen=True):
    wake: Wake
    harvest: Harvest
    growth: Growth | None


class Groups(Struct, frozen=True):
    """Only BotHarness has groups."""

    attention: dict[Mode, Spending]
    fan_out: FanOut


class Results(Struct, frozen=True):
    plan: Plan
    machine: Machine
    isolated: bool
    scores: dict[str, Score]
    groups: Groups | None = None


async def run(
    contestants: Sequence[Contestant], plan: Plan, folder: Path, *, isolated: bool
) -> Results:
    """Time the contestants, keeping their files in the empty `folder`."""
    machine = describe_machine(folder)
    async with AsyncExitStack() as running:
        stages = {}
        for contestant in contestants:
            stage = await running.enter_async_context(
                open_stage(contestant, folder / contestant.name)
            )
            await stage.conversation_after(plan.warm_up)
            stages[contestant.name] = stage
        wakes = await measure_wake(list(stages.values()), plan.wake)
        scores = {
            name: Score(
                wakes[stage],
                await measure_harvest(stage, plan.harvest),
                await measure_growth(stage, plan.growth) if name == BOTHARNESS.name else None,
            )
            for name, stage in stages.items()
        }
    groups = None
    if plan.groups and BOTHARNESS in contestants:
        groups = Groups(
            await measure_attention(folder / "attention", plan.groups.attention),
            await measure_fan_out(folder / "fan-out", plan.groups.fan_out),
        )
    return Results(plan, machine, isolated, scores, groups)
