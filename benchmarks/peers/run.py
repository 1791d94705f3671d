"""The contestants take turns, round after round, and only the one being timed is running."""

import os
import shutil
import statistics
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import trio
from msgspec import Struct

from benchmarks.kit.contestant import Contestant
from benchmarks.kit.latency import Latency
from benchmarks.kit.machine import Machine, describe_machine
from benchmarks.kit.stage import Turn, Venue, open_venue
from benchmarks.peers.crash import CrashPlan, Delivered, measure_crash
from benchmarks.peers.crowd import CrowdPlan, time_crowds
from benchmarks.peers.launch import time_launches
from benchmarks.scenarios.harvest import Burst, Harvest, HarvestPlan, time_bursts
from benchmarks.scenarios.wake import Wake


class Plan(Struct, frozen=True):
    """All but `rounds` is for one contestant in one round."""

    rounds: int = 3
    warm_up: int = 50
    turns: int = 150
    launches: int = 2
    crowd: CrowdPlan = CrowdPlan()
    harvest: HarvestPlan = HarvestPlan(bursts=40, seconds=4)
    crash: CrashPlan = CrashPlan()


SHORT = Plan(1, 5, 20, 1, CrowdPlan(wakes=2), HarvestPlan(bursts=2))


class Score(Struct, frozen=True):
    packages: tuple[str, ...]  # Empty for those that are not peers.
    wake: Wake
    harvest: Harvest
    crowd: Latency
    launch: Latency
    one_conversation_mib: float
    after_use_mib: float
    crashes: list[Delivered]


class Results(Struct, frozen=True):
    plan: Plan
    machine: Machine
    isolated: bool
    scores: dict[str, Score]


@dataclass
class _Entry:
    """One contestant, and its samples from all rounds so far."""

    contestant: Contestant
    turns: list[Turn] = field(default_factory=list)
    calls: int = 0
    bursts: list[Burst] = field(default_factory=list)
    crowds: list[float] = field(default_factory=list)
    launches: list[float] = field(default_factory=list)
    one_conversation: list[float] = field(default_factory=list)
    after_use: list[float] = field(default_factory=list)
    crashes: list[Delivered] = field(default_factory=list)

    async def launch(self, venue: Venue, plan: Plan) -> None:
        self.launches += await time_launches(venue, plan.launches)

    async def work(self, venue: Venue, plan: Plan) -> None:
        async with venue.launch() as stage:
            await stage.conversation_after(plan.warm_up)
            self.one_conversation.append(stage.resident_mib())
            conversation, calls_before = await stage.driver.new_conversation(), stage.model.calls
            self.turns += [await stage.turn(conversation) for _ in range(plan.turns)]
            self.calls += stage.model.calls - calls_before
            self.crowds += await time_crowds(stage, plan.crowd)
            self.bursts += await time_bursts(stage, plan.harvest)
            self.after_use.append(stage.resident_mib())

    async def crash(self, venue: Venue, plan: Plan) -> None:
        self.crashes.append(await measure_crash(venue, plan.crash))

    def score(self) -> Score:
        environment = self.contestant.environment
        return Score(
            environment.requirements if environment else (),
            Wake.of(self.turns, self.calls),
            Harvest.of(self.bursts),
            Latency.of(self.crowds),
            Latency.of(self.launches),
            statistics.median(self.one_conversation),
            statistics.median(self.after_use),
            self.crashes,
        )


async def run(
    contestants: Sequence[Contestant],
    plan: Plan,
    folder: Path,
    *,
    isolated: bool,
    announce: Callable[[str], object],
) -> Results:
    """Time the contestants, keeping their files in the empty `folder`."""
    machine = describe_machine(folder)
    entries = [_Entry(contestant) for contestant in contestants]
    home = folder / "home"
    for number in range(plan.rounds):
        for step in (_Entry.work, _Entry.launch, _Entry.crash):
            for entry in _rotated(entries, number):
                announce(f"Round {number + 1}: {step.__name__}, {entry.contestant.name}")
                async with open_venue(entry.contestant, home) as venue:
                    await step(entry, venue, plan)
                await trio.to_thread.run_sync(_clear, home)
    scores = {entry.contestant.name: entry.score() for entry in entries}
    return Results(plan, machine, isolated, scores)


def _rotated(entries: Sequence[_Entry], by: int) -> Iterator[_Entry]:
    return (entries[(place + by) % len(entries)] for place in range(len(entries)))


def _clear(folder: Path) -> None:
    """What one contestant left unwritten would slow the fsyncs of the next."""
    shutil.rmtree(folder)
    os.sync()
