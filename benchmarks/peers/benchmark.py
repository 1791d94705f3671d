"""BotHarness beside the floor stub, LangGraph, DeepSeek Harness and nanobot, with the chart."""

import os
import shutil
import statistics
import sys
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import msgspec
import trio

from benchmarks import harvest, wake
from benchmarks.contestants import Contest, judge_lead
from benchmarks.contestants.botharness import BOTHARNESS
from benchmarks.kit.contestant import Contestant
from benchmarks.kit.disk import QUICK, SLOW
from benchmarks.kit.options import DEFAULT_FOLDER, Count
from benchmarks.kit.result import Result, as_json
from benchmarks.kit.stage import Venue, open_venue
from benchmarks.peers.chart import Panel, as_svg
from benchmarks.peers.crash import WAITING, measure_crash
from benchmarks.peers.crowd import CONVERSATIONS, time_crowds
from benchmarks.peers.launch import time_launches

CROWD, LAUNCH = f"{CONVERSATIONS} conversations at once", "Launch to first request"
AT_FIRST, AFTER_USE = "Memory with one conversation", "Memory after use"
CALLS = f"Model calls for {harvest.WAITING} that waited"
UNPROMPTED = f"Of {WAITING} waiting at `kill -9`, delivered unprompted"
PROMPTED = "The same, after one more message"
UNITS = {CROWD: "ms", LAUNCH: "ms", AT_FIRST: "MiB", AFTER_USE: "MiB"}
LEADS = {CROWD: 5, LAUNCH: 2}

Samples = defaultdict[str, list[float]]


class Plan(Contest, frozen=True, kw_only=True):
    rounds: Annotated[Count, "How often each takes its turn at all but the wakes."] = 3
    short: Annotated[bool, "Take only a few samples of each."] = False
    out: Annotated[Path, "Where peers.json and peers.svg go."] = DEFAULT_FOLDER
    redraw: Annotated[bool, "Time nothing: use the peers.json that is there."] = False
    warm_up: int = 50
    turns: int = 60
    crowds: int = 10
    launches: int = 2
    quiet_seconds: float = 2  # After a crash: with no request for this long, no more are expected.

    def prepare(self) -> bool:
        return not self.redraw and super().prepare()


async def measure(plan: Plan, folder: Path) -> Result:
    if plan.short:
        plan = msgspec.structs.replace(plan, rounds=1, warm_up=2, turns=3, crowds=1, launches=1)
    figures = plan.out / "peers.json"
    if not plan.redraw:
        plan.out.mkdir(parents=True, exist_ok=True)
        figures.write_bytes(as_json(await _compare(plan, folder)))
    elif not figures.exists():
        raise SystemExit(f"There is no {figures} to redraw.")
    result = msgspec.json.decode(figures.read_bytes(), type=Result)
    if wake.TABLE not in result.tables:
        raise SystemExit(f"{figures} has no table to draw. Run this again without --redraw.")
    panels = [
        *(Panel(wake.label(disk), f"Wake from idle, {disk}", "ms") for disk in (QUICK.name, SLOW)),
        *(Panel(_label(each), each, UNITS[each]) for each in (CROWD, LAUNCH, AT_FIRST, AFTER_USE)),
    ]
    (plan.out / "peers.svg").write_text(as_svg(result.tables[wake.TABLE], panels))
    return result


async def _compare(plan: Plan, folder: Path) -> Result:
    print("Wakes, of all by turns", file=sys.stderr)
    wakes = wake.Plan(turns=plan.turns, warm_up=plan.warm_up)
    contestants = plan.contestants
    result = await wake.compare(contestants, wakes, folder)
    samples: dict[Contestant, Samples] = {each: defaultdict(list) for each in contestants}
    for number in range(plan.rounds):
        first = number % len(contestants)
        for step in (_work, _launch, _crash):
            for contestant in contestants[first:] + contestants[:first]:
                print(
                    f"Round {number + 1}: {step.__name__[1:]}, {contestant.name}", file=sys.stderr
                )
                async with open_venue(contestant, folder / "home") as venue:
                    await step(venue, plan, samples[contestant])
                await trio.to_thread.run_sync(_clear, venue.folder)
    result.options = plan
    tabulate(samples, result)
    return result


async def _work(venue: Venue, plan: Plan, samples: Samples) -> None:
    async with venue.launch() as stage:
        await stage.conversation_after(plan.warm_up)
        samples[AT_FIRST].append(stage.resident_mib())
        samples[CROWD] += [1000 * seconds for seconds in await time_crowds(stage, plan.crowds)]
        samples[CALLS].append((await harvest.burst(stage)).calls)
        samples[AFTER_USE].append(stage.resident_mib())


async def _launch(venue: Venue, plan: Plan, samples: Samples) -> None:
    samples[LAUNCH] += [1000 * seconds for seconds in await time_launches(venue, plan.launches)]


async def _crash(venue: Venue, plan: Plan, samples: Samples) -> None:
    unprompted, prompted = await measure_crash(venue, plan.quiet_seconds)
    samples[UNPROMPTED].append(unprompted)
    samples[PROMPTED].append(prompted)


def _clear(folder: Path) -> None:
    """What one contestant left unwritten would slow the fsyncs of the next."""
    shutil.rmtree(folder)
    os.sync()


def tabulate(samples: dict[Contestant, Samples], result: Result) -> None:
    for title in UNITS:
        medians = {each: statistics.median(samples[each][title]) for each in samples}
        result.row(wake.TABLE, _label(title)).update({c.name: m for c, m in medians.items()})
        if title in LEADS:
            judge_lead(result, title, medians, LEADS[title])
    for title in (CALLS, UNPROMPTED, PROMPTED):
        result.row(wake.TABLE, title).update({c.name: _range(samples[c][title]) for c in samples})
    if ours := samples.get(BOTHARNESS):
        result.target(CALLS, max(ours[CALLS]), "at most", 1)
        result.target(UNPROMPTED, min(ours[UNPROMPTED]), "at least", WAITING)
    result.notes += [
        f"{each.name}: {', '.join(each.environment.requirements)}."
        for each in samples
        if each.environment
    ]


def _label(title: str) -> str:
    return f"{title} ({UNITS[title]})"


def _range(counts: Sequence[float]) -> str:
    return " to ".join(map(str, sorted({min(counts), max(counts)})))
