"""Reads and wakes on a profile of a million messages."""

from pathlib import Path
from typing import Annotated

from msgspec import structs

from benchmarks.contestants.botharness import BOTHARNESS, HostDriver
from benchmarks.kit.latency import Latency
from benchmarks.kit.options import Count, Days, Options
from benchmarks.kit.result import Result
from benchmarks.kit.stage import open_stage
from benchmarks.large.disturbances import DisturbancePlan, measure_disturbances
from benchmarks.large.profile import ProfilePlan, prepare
from benchmarks.large.reads import measure_reads
from benchmarks.large.traffic import LURKERS
from harness.home import Home

TABLE = "Wake"


class Plan(Options, frozen=True, kw_only=True):
    days: Days = ProfilePlan().days
    repeats: Annotated[Count, "How often each read is timed."] = 15
    profile: ProfilePlan = ProfilePlan()
    warm_up: int = 20
    turns: int = 60
    disturbances: DisturbancePlan = DisturbancePlan()


async def measure(plan: Plan, folder: Path) -> Result:
    profile, home = structs.replace(plan.profile, days=plan.days), Home(folder / "large")
    prepare(profile, plan.folder, home)
    result = Result.timed_in(folder, plan)
    result.notes.append(
        f"The profile has {profile.messages:,} messages, {profile.team.bots:,} bots and "
        f"{profile.team.groups:,} groups, in {home.database.stat().st_size / 1e9:.2f} GB."
    )
    async with (
        open_stage(BOTHARNESS, folder / "empty") as empty,
        open_stage(BOTHARNESS, home.root) as large,
    ):
        assert isinstance(large.driver, HostDriver)
        for stage in (empty, large):
            await stage.conversation_after(plan.warm_up)
        _, lurker = LURKERS
        conversations = {
            "A new bot on an empty profile": (empty, await empty.driver.new_conversation()),
            "A new bot here": (large, await large.driver.new_conversation()),
            "A lurker here, in its DM": (large, await large.driver.conversation_with(lurker)),
        }
        # By turns, so that the machine's drift hits all three.
        rounds = [
            [await stage.wake(each) for stage, each in conversations.values()]
            for _ in range(plan.turns)
        ]
        on_empty, here, _ = wakes = [Latency.of(each) for each in zip(*rounds, strict=True)]
        result.column(TABLE, dict(zip(conversations, wakes, strict=True)))
        ratio = here.p50_ms / on_empty.p50_ms
        result.target("Wake on the large profile / on an empty one", ratio, "at most", 1.3)
        await measure_disturbances(large, folder, plan.disturbances, result)
        await measure_reads(large.driver.client, profile, plan.repeats, result)
    return result
