"""`python -m benchmarks.backup`"""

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

import msgspec
import rich
import trio
import typer
from msgspec import Struct
from rich.table import Table
from typer import Option

from benchmarks.kit.options import DEFAULT_FOLDER, Folder, JsonFile, scratch_in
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
_NOTES = 10_000
_ROUNDS = 3  # By turns. The median counts, since one run can take twice as long as the next.
# A child's peak memory starts at its parent's, so a small process stands between.
_PEAK_OF = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


class Cost(Struct, frozen=True):
    seconds: float
    peak_mb: float


class Results(Struct, frozen=True):
    messages: int
    database_mb: float
    files_mb: int
    costs: dict[str, Cost]
    writes: int  # Acknowledged while a second export ran beside the host,
    longest_write_ms: float  # and the longest that one of them took.
    longest_git_wait_ms: float  # For the lock of a Memory of `_NOTES` files.


def measure(*command: str | Path) -> Cost:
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


def add_memory(home: Home) -> Path:
    creating.create(folder := home.memory(BotId("benchmark")), "", "Ada")
    for number in range(_NOTES):
        (shelf := folder / str(number // 100)).mkdir(exist_ok=True)
        (shelf / f"{number}.md").write_text(f"Note {number}.")
    return folder


def time_lock(memory: Path) -> float:
    start = time.perf_counter()
    return operations.perform(memory, lambda _: time.perf_counter() - start)


async def time_writes(home: Home, file: Path) -> tuple[list[float], list[float]]:
    times: list[float] = []
    waits: list[float] = []
    memory = add_memory(home)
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


def run(plan: ProfilePlan, megabytes: int, cache: Path, scratch: Path) -> Results:
    home, file, new = Home(scratch / "large"), scratch / "file", scratch / "new"
    prepare(plan, cache, home)
    add_files(home, megabytes)
    samples: defaultdict[str, list[Cost]] = defaultdict(list)
    for name, pack, unpack in _ROUNDS * (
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
        samples[f"{name} export"].append(measure(*pack))
        samples[f"{name} import"].append(measure(*unpack))
        file.unlink()
        shutil.rmtree(new)
    costs = {
        step: sorted(each, key=lambda cost: cost.seconds)[_ROUNDS // 2]
        for step, each in samples.items()
    }
    times, waits = trio.run(time_writes, home, file)
    size = home.database.stat().st_size / 1e6
    return Results(
        plan.messages, size, megabytes, costs, len(times), max(times) * 1000, max(waits) * 1000
    )


def as_table(results: Results) -> Table:
    table = Table(
        "",
        "Seconds",
        "tar's",
        "Ratio",
        "Peak MB",
        title=f"{results.messages:,} messages ({results.database_mb:,.0f} MB) and "
        f"{results.files_mb:,} MB of files",
        caption=f"Longest of {results.writes:,} writes during an export: "
        f"{results.longest_write_ms:.0f} ms. Longest wait of Git in a Memory of {_NOTES:,} files: "
        f"{results.longest_git_wait_ms:.0f} ms",
    )
    for step in ("export", "import"):
        ours, tar = results.costs[f"backup {step}"], results.costs[f"tar {step}"]
        figures = (ours.seconds, tar.seconds, ours.seconds / tar.seconds, ours.peak_mb)
        table.add_row(step, *(f"{figure:.1f}" for figure in figures))
    return table


@app.command()
def main(
    days: Annotated[int, Option(min=2, help="Days of traffic.")] = ProfilePlan().days,
    megabytes: Annotated[int, Option(min=0, help="Of files.")] = 1000,
    folder: Folder = DEFAULT_FOLDER,
    json: JsonFile = None,
) -> None:
    """Time a backup and a restore beside tar with the same compression. Needs tar and zstd."""
    with scratch_in(folder) as scratch:
        results = run(ProfilePlan(days=days), megabytes, folder, scratch)
    rich.print(as_table(results))
    if json:
        json.write_bytes(msgspec.json.encode(results))


if __name__ == "__main__":
    app(prog_name="python -m benchmarks.backup")
