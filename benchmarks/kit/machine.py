"""The machine and the disk that the figures belong to."""

import os
import platform
import time
from contextlib import closing
from pathlib import Path

from msgspec import Struct

from benchmarks.kit.journal import Journal
from benchmarks.kit.latency import Latency

MEMORY_FILESYSTEMS = {"tmpfs", "ramfs"}
COMMITS = 200


class Machine(Struct, frozen=True):
    system: str
    processor: str
    cores: int | None
    python: str
    filesystem: str | None
    fsync: Latency
    load: float  # The average of the minute before: other work slows what is timed.


def describe_machine(folder: Path) -> Machine:
    """Describe this machine, and time fsynced SQLite commits in `folder`."""
    return Machine(
        system=f"{platform.system()} {platform.release()}",
        processor=_processor(),
        cores=os.cpu_count(),
        python=platform.python_version(),
        filesystem=filesystem_of(folder),
        fsync=_time_commits(folder),
        load=os.getloadavg()[0],
    )


def filesystem_of(folder: Path) -> str | None:
    """The type of the filesystem that holds `folder`. Only Linux tells."""
    mounts = (line.split() for line in _proc("mounts"))
    kinds = {Path(mount_point): kind for _, mount_point, kind, *_ in mounts}
    folder = folder.resolve()
    return next((kinds[path] for path in (folder, *folder.parents) if path in kinds), None)


def _processor() -> str:
    names = (line.partition(": ")[2] for line in _proc("cpuinfo") if line.startswith("model name"))
    return next(names, platform.machine())


def _proc(name: str) -> list[str]:
    return Path("/proc", name).read_text().splitlines() if platform.system() == "Linux" else []


def _time_commits(folder: Path) -> Latency:
    durations = []
    with closing(Journal(folder)) as journal:
        for _ in range(COMMITS):
            began = time.perf_counter()
            journal.append("A message of ordinary length.")
            durations.append(time.perf_counter() - began)
    return Latency.of(durations)
