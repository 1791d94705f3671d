"""A whole run on the large profile."""

from pathlib import Path

from msgspec import Struct

from benchmarks.contestants.botharness import BOTHARNESS, HostDriver
from benchmarks.kit.latency import Latency
from benchmarks.kit.machine import Machine, describe_machine
from benchmarks.kit.stage import open_stage
from benchmarks.large.disturbances import DisturbancePlan, Disturbed, measure_disturbances
from benchmarks.large.profile import ProfilePlan
from benchmarks.large.reads import Timed, measure_reads
from benchmarks.large.traffic import LURKERS
from harness.home import Home


class Plan(Struct, frozen=True):
    profile: ProfilePlan = ProfilePlan()
    repeats: int = 15
    warm_up: int = 20
    turns: int = 300
    disturbances: DisturbancePlan = DisturbancePlan()


class Wakes(Struct, frozen=True):
    empty: Latency  # A new bot on an empty profile,
    large: Latency  # a new bot on the large one,
    backlog: Latency  # and a lurker there, woken in its DM.


class Results(Struct, frozen=True):
    plan: Plan
    machine: Machine
    isolated: bool
    database_bytes: int
    wakes: Wakes
    disturbed: Disturbed
    reads: list[Timed]


async def run(plan: Plan, home: Home, folder: Path, *, isolated: bool) -> Results:
    """`home` holds the prepared profile. All other files go in `folder`."""
    machine, size = describe_machine(folder), home.database.stat().st_size
    async with (
        open_stage(BOTHARNESS, folder / "empty") as empty,
        open_stage(BOTHARNESS, home.root) as large,
    ):
        assert isinstance(large.driver, HostDriver)
        for stage in (empty, large):
            await stage.conversation_after(plan.warm_up)
        _, lurker = LURKERS
        conversations = [
            (empty, await empty.driver.new_conversation()),
            (large, await large.driver.new_conversation()),
            (large, await large.driver.conversation_with(lurker)),
        ]
        # By turns, so that the machine's drift hits all three.
        rounds = [
            [(await stage.turn(each)).wake_seconds for stage, each in conversations]
            for _ in range(plan.turns)
        ]
        disturbed = await measure_disturbances(large, folder, plan.disturbances)
        reads = await measure_reads(large.driver.client, plan.profile, plan.repeats)
    wakes = Wakes(*map(Latency.of, zip(*rounds, strict=True)))
    return Results(plan, machine, isolated, size, wakes, disturbed, reads)
