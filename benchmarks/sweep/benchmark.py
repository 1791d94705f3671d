"""Every RPC method, model tool and command, on a small profile and on the large one."""

import statistics
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

from msgspec import Struct

from benchmarks.kit.options import Count, Days, Options, scratch_in
from benchmarks.kit.result import Result
from benchmarks.kit.stage import uncollected
from benchmarks.large.profile import SMALL, ProfilePlan, prepare
from benchmarks.sweep import script
from benchmarks.sweep.meter import Meter
from benchmarks.sweep.puppet import Puppet
from benchmarks.sweep.scene import Refused, Scene, open_scene
from benchmarks.sweep.script import Part
from harness.home import Home
from tests.kit import waiting
from tests.kit.real_world import open_real_world

_ONCE = (Part.COMMANDS, Part.WHOLE)


class Plan(Options, frozen=True, kw_only=True):
    only: Annotated[tuple[Part, ...], f"One of {', '.join(Part)}. Repeatable."] = ()
    days: Days = ProfilePlan().days
    repeats: Annotated[Count, "How often a method or tool is timed."] = 3
    rows: Annotated[Count, "How many cases each table shows."] = 15


class Cost(Struct, frozen=True):
    """The CPU figures come from rounds with no other client, whose calls would be in them."""

    ms: float  # These three are medians.
    cpu_ms: float | None  # The host's, on all of its threads,
    loop_ms: float | None  # and on the event loop's alone.
    stall_ms: float  # The least of the rounds' longest, since noise only adds to it.
    answer_bytes: int

    @classmethod
    def of(cls, meters: Sequence[Meter]) -> "Cost":
        alone = [each for each in meters if each.stall_seconds is None]
        stalls = [each.stall_seconds for each in meters if each.stall_seconds is not None]
        return cls(
            1000 * statistics.median(each.seconds for each in alone or meters),
            1000 * statistics.median(each.cpu_seconds for each in alone) if alone else None,
            1000 * statistics.median(each.loop_seconds for each in alone) if alone else None,
            1000 * min(stalls, default=0),
            meters[-1].answer_bytes,
        )


Costs = dict[tuple[Part, str], Cost]


async def measure(plan: Plan, folder: Path) -> Result:
    waiting.PATIENCE_SECONDS = 1800  # For a backup.
    result = Result.timed_in(folder, plan)
    small = await _sweep(SMALL, plan, folder, result)
    large = await _sweep(ProfilePlan(days=plan.days), plan, folder, result)
    tabulate(small, large, plan.rows, result)
    return result


def tabulate(small: Costs, large: Costs, rows: int, result: Result) -> None:
    """The worst come first: those to which the large profile adds the most time."""
    cases = sorted(small.keys() & large.keys(), key=lambda case: small[case].ms - large[case].ms)
    tables = {f"The most slowed: {part}": [c for c in cases if c[0] is part] for part in Part}
    tables["The longest stalls"] = sorted(cases, key=lambda case: -large[case].stall_ms)
    for title, worst in tables.items():
        for case in worst[:rows]:
            cost = large[case]
            cells = {
                "Small (ms)": small[case].ms,
                "Large (ms)": cost.ms,
                "Stall (ms)": cost.stall_ms,
                "Answer (KB)": cost.answer_bytes / 1000,
                "CPU (ms)": cost.cpu_ms,
                "Loop (ms)": cost.loop_ms,
            }
            result.row(title, f"`{case[1]}`").update(
                {name: cell for name, cell in cells.items() if cell is not None}
            )


async def _sweep(profile: ProfilePlan, plan: Plan, folder: Path, result: Result) -> Costs:
    costs: Costs = {}
    with scratch_in(folder) as scratch:
        prepare(profile, plan.folder, home := Home(scratch / "profile"))
        async with (
            open_real_world(home.root, Puppet()) as world,
            open_scene(world, scratch / "files") as scene,
        ):
            for part in plan.only or Part:
                probes = [True] if part in _ONCE else [True, False] * plan.repeats
                costs |= await _play(scene, part, probes, result)
    return costs


async def _play(scene: Scene, part: Part, probes: Iterable[bool], result: Result) -> Costs:
    """One round for each of `probes`, which says whether another client is calling meanwhile."""
    meters, cases = defaultdict(list), script.cases(part)
    for probed in probes:
        await scene.begin_round()
        for case in cases:
            meter = Meter(scene.world.endpoint.pid)
            async with meter.probing(scene.world) if probed and case.timed else nullcontext():
                try:
                    with uncollected():
                        await scene.play(case, meter)
                except (Refused, KeyError) as error:
                    result.failures.append(f"{case.label}: {error!r}")
                    continue
            if case.timed:
                meters[case.label].append(meter)
    return {(part, label): Cost.of(each) for label, each in meters.items()}
