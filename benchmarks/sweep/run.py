"""Playing the cases on one profile, and setting two profiles' figures side by side."""

import statistics
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from pathlib import Path

from msgspec import Struct

from benchmarks.kit.stage import uncollected
from benchmarks.large.profile import ProfilePlan
from benchmarks.large.traffic import Team
from benchmarks.sweep import script
from benchmarks.sweep.meter import Meter
from benchmarks.sweep.puppet import Puppet
from benchmarks.sweep.scene import Refused, Scene, open_scene
from benchmarks.sweep.script import Part
from harness.home import Home
from tests.kit.real_world import open_real_world

SMALL = ProfilePlan(Team(bots=5, groups=3), days=4, messages_a_day=300)

_ONCE = (Part.COMMANDS, Part.WHOLE)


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


class Sweep(Struct):
    costs: dict[Part, dict[str, Cost]] = {}
    failures: dict[str, str] = {}


async def sweep(home: Home, folder: Path, parts: Iterable[Part], repeats: int) -> Sweep:
    found = Sweep()
    async with (
        open_real_world(home.root, Puppet()) as world,
        open_scene(world, folder) as scene,
    ):
        for part in parts:
            probes = [True] if part in _ONCE else [True, False] * repeats
            await play(scene, part, probes, found)
    return found


async def play(scene: Scene, part: Part, probes: Iterable[bool], into: Sweep) -> None:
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
                    into.failures[case.label] = repr(error)
                    continue
            if case.timed:
                meters[case.label].append(meter)
    into.costs[part] = {label: Cost.of(each) for label, each in meters.items()}
