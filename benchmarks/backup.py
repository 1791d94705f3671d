"""A backup and a restore beside tar with the same compression. Needs tar and zstd."""

import itertools
import os
import random
import shutil
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path
from typing import Annotated

import trio
from msgspec import Meta, Struct, structs

from benchmarks.kit.options import Days, Options
from benchmarks.kit.result import Result
from benchmarks.large.profile import ProfilePlan, prepare
from gateway.client import connect
from harness.home import Home
from harness.ids import BotId
from harness.memory import creating, operations
from harness.portability.container.layout import LEVEL
from tests.kit.process import host_process

_ZSTD = f"--use-compress-program=zstd -{LEVEL} -T2"
_BACKUP = (sys.executable, "-m", "gateway", "backup")
_WRITE_EVERY_SECONDS = 0.02
# A child's peak memory starts at its parent's, so a small process stands between.
_PEAK_OF = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""

TABLE = "Until all is on disk"


class Plan(Options, frozen=True, kw_only=True):
    days: Days = ProfilePlan().days
    megabytes: Annotated[int, Meta(ge=0), "Of files beside the database."] = 1000
    profile: ProfilePlan = ProfilePlan()
    notes: int = 10_000  # In a Memory whose lock is asked for during an export.
    rounds: int = 3  # By turns. The median counts, since one can take twice as long as the next.


class Cost(Struct, frozen=True):
    seconds: float
    peak_mb: float


def cost_of(*command: str | Path) -> Cost:
    """Until all is on disk, which tar does not wait for by itself."""
    os.sync()
    start = time.perf_counter()
    peak = int(subprocess.check_output([sys.executable, "-S", "-c", _PEAK_OF, *command]))
    os.sync()
    unit = 1 if sys.platform == "darwin" else 1024
    return Cost(time.perf_counter() - start, peak * unit / 1e6)


def add_files(home: Home, megabytes: int) -> None:
    """Half do not compress, like pictures, and half do, like logs."""
    (folder := home.root / "output" / "benchmark").mkdir(parents=True)
    chance = random.Random(0)
    for number in range(megabytes):
        noise = chance.randbytes(1_000_000)
        (folder / str(number)).write_bytes(noise if number % 2 else noise[:500_000].hex().encode())


def add_memory(home: Home, notes: int) -> Path:
    creating.create(folder := home.memory(BotId("benchmark")), "", "Ada")
    for number in range(notes):
        (shelf := folder / str(number // 100)).mkdir(exist_ok=True)
        (shelf / f"{number}.md").write_text(f"Note {number}.")
    return folder


def time_lock(memory: Path) -> float:
    start = time.perf_counter()
    return operations.perform(memory, lambda _: time.perf_counter() - start)


async def time_writes(home: Home, file: Path, notes: int) -> tuple[list[float], list[float]]:
    times: list[float] = []
    waits: list[float] = []
    memory = add_memory(home, notes)
    os.sync()
    async with host_process(home.root), connect(home) as client, trio.open_nursery() as nursery:

        async def write() -> None:
            for number in itertools.count():
                start = time.perf_counter()
                await client.call("settings.set", dict, human_name=f"Human {number}")
                times.append(time.perf_counter() - start)
                await trio.sleep(_WRITE_EVERY_SECONDS)

        async def use_git() -> None:
            while True:
                waits.append(await trio.to_thread.run_sync(time_lock, memory))
                await trio.sleep(_WRITE_EVERY_SECONDS / 4)

        await client.call("settings.set", dict, human_name="Human")  # Waits out the start.
        nursery.start_soon(write)
        nursery.start_soon(use_git)
        await trio.run_process(
            [*_BACKUP, "export", file, "--replace", "--home", home.root], capture_stdout=True
        )
        nursery.cancel_scope.cancel()
    return times, waits


async def measure(plan: Plan, folder: Path) -> Result:
    home, file, new = Home(folder / "large"), folder / "file", folder / "new"
    prepare(profile := structs.replace(plan.profile, days=plan.days), plan.folder, home)
    result = Result.timed_in(folder, plan)
    add_files(home, plan.megabytes)
    samples: defaultdict[tuple[str, str], list[Cost]] = defaultdict(list)
    for name, pack, unpack in plan.rounds * (
        (
            "tar",
            ("tar", _ZSTD, "-cf", file, "-C", home.root, "."),
            ("tar", "--zstd", "-xf", file, "-C", new),
        ),
        (
            "backup",
            (*_BACKUP, "export", file, "--replace", "--home", home.root),
            (*_BACKUP, "import", file, "--home", new),
        ),
    ):
        new.mkdir()
        samples["Export", name].append(cost_of(*pack))
        samples["Import", name].append(cost_of(*unpack))
        file.unlink()
        shutil.rmtree(new)
    for (step, name), each in samples.items():
        cost = sorted(each, key=lambda cost: cost.seconds)[plan.rounds // 2]
        result.row(TABLE, step)[f"`{name}` (s)"] = cost.seconds
        if name == "backup":
            result.row(TABLE, step)["Its peak memory (MB)"] = cost.peak_mb
    writes, waits = await time_writes(home, file, plan.notes)
    longest = {
        f"A write to the running host, of {len(writes):,}": 1000 * max(writes),
        f"Git in a Memory of {plan.notes:,} files": 1000 * max(waits),
    }
    result.column("During an export", longest, "The longest wait (ms)")
    result.notes.append(
        f"The profile has {profile.messages:,} messages in "
        f"{home.database.stat().st_size / 1e6:,.0f} MB, and {plan.megabytes:,} MB of files."
    )
    return result
