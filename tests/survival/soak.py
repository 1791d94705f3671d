"""Keep a real host under paced traffic, and see whether what it holds levels off."""

import argparse
import json
import signal
import statistics
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import psutil
import trio

from harness.home import Home
from tests.kit.process import host_process
from tests.kit.rpc import open_rpc
from tests.kit.waiting import PATIENCE_SECONDS, patiently
from tests.survival.audit import Verdict, audit
from tests.survival.host import program
from tests.survival.traffic import open_traffic

# By how much the median of the last third of a run may lie above that of the middle third.
ALLOWANCES = {
    "memory, MiB": 3,
    "Python objects": 15_000,
    "Trio tasks": 20,
    "threads": 4,
    "open files": 10,
}
# The log's file is as large as the longest burst has made it, so it is held to a ceiling instead.
CEILINGS = {"WAL, MiB": 32}

_PAUSE_SECONDS = 1
_VISIT_SECONDS = 10  # Clients then hang up, and come back.


class Course(NamedTuple):
    name: str
    thirds: list[float]  # The median of each.
    peak: float

    @property
    def levels_off(self):
        if self.name in CEILINGS:
            return self.peak <= CEILINGS[self.name]
        return self.thirds[2] - self.thirds[1] <= ALLOWANCES[self.name]

    @property
    def keeps_growing(self):
        """For a short run, where a module's first use can fall in any third."""
        earlier = self._replace(thirds=[0, *self.thirds[:2]])
        return not (self.levels_off or earlier.levels_off)

    def __str__(self):
        figures = "".join(f"{each:>12,.1f}" for each in (*self.thirds, self.peak))
        return f"{self.name:<16}{figures}  {'levels off' if self.levels_off else 'GROWS'}"


async def soak(folder, verdict, *, minutes=None, assignments=None, samples=120, patches=()):
    """Mixed traffic for `minutes`, or short Assignments as fast as they go. Returns the courses."""
    taken = []
    async with (
        open_traffic(seed=0) as traffic,
        host_process(folder, program=program("probed", *patches)) as host,
    ):
        async with open_rpc(host.url, host.token) as rpc:
            await traffic.set_up(rpc)
        began = trio.current_time()

        def progress():
            if assignments:
                return len(traffic.answers) / assignments
            return (trio.current_time() - began) / (60 * minutes)

        async with trio.open_nursery() as nursery:
            pace = {"only": "job"} if assignments else {"pause": _PAUSE_SECONDS}
            nursery.start_soon(_visit, traffic, host, pace)
            while len(taken) < samples:
                with trio.fail_after(3 * PATIENCE_SECONDS + 60 * (minutes or 0)):
                    await traffic.heard.until(lambda: progress() * samples >= len(taken) + 1)
                taken.append(await _sample(host))
            nursery.cancel_scope.cancel()
        async with open_rpc(host.url, host.token) as rpc:
            await audit(traffic, rpc, host, verdict, 3 * PATIENCE_SECONDS)
    return [_course(name, [each[name] for each in taken]) for name in ALLOWANCES | CEILINGS]


async def _visit(traffic, host, pace):
    while True:
        async with open_rpc(host.url, host.token) as rpc:
            with trio.move_on_after(_VISIT_SECONDS):
                await traffic.flow(rpc, host, **pace)


async def _sample(host):
    def probes():
        return [line for line in host.output().splitlines() if line.startswith("probe ")]

    process, before = psutil.Process(host.pid), len(probes())
    process.send_signal(signal.SIGUSR1)
    with patiently():
        while len(probes()) == before:  # noqa: ASYNC110
            await trio.sleep(0.01)
    return json.loads(probes()[-1].removeprefix("probe ")) | {
        "memory, MiB": process.memory_info().rss / 2**20,
        "threads": process.num_threads(),
        "open files": process.num_fds(),
        "WAL, MiB": (await trio.Path(f"{Home(host.home).database}-wal").stat()).st_size / 2**20,
    }


def _course(name, values):
    third = len(values) // 3
    medians = [statistics.median(values[n * third : (n + 1) * third]) for n in range(3)]
    return Course(name, medians, max(values))


async def _main(minutes, assignments):
    verdict = Verdict()
    with tempfile.TemporaryDirectory(prefix="botharness-soak-") as folder:
        courses = await soak(Path(folder), verdict, minutes=minutes, assignments=assignments)
    heading = "".join(f"{each:>12}" for each in ("first third", "middle", "last third", "peak"))
    print(verdict, "", " " * 16 + heading, *courses, sep="\n")
    return bool(verdict.faults) or not all(course.levels_off for course in courses)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--assignments", type=int, help="run so many, in place of mixed traffic")
    options = parser.parse_args()
    sys.exit(trio.run(_main, options.minutes, options.assignments))
