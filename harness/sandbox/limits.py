"""How much a command may use, and the words for one that took more. `watching` enforces it."""

import os

from msgspec import Struct

from harness.access.records import Reach
from harness.sandbox.records import Limit
from harness.sandbox.watching import THREADS_FOR_EACH_PROCESS
from harness.settings import values as settings
from harness.store.transaction import Db

_MB = 2**20


class Limits(Struct, frozen=True):
    memory_mb: int
    processes: int
    disk_mb: int
    folders: tuple[str, ...] = ()  # Those that it can write, whose disks are watched.

    def here(self, reach: Reach | None = None) -> "Limits":
        """Whatever the setting, a quarter of this machine's memory is left to everything else."""
        machine_mb = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // _MB
        folders = tuple(root.path for root in reach.roots if root.writable) if reach else ()
        memory_mb = min(self.memory_mb, machine_mb * 3 // 4)
        return Limits(memory_mb, self.processes, self.disk_mb, folders)

    @property
    def ram_disk_mb(self) -> int:
        """For each one. Together they also count as memory."""
        return self.memory_mb // 2

    @property
    def variables(self) -> dict[str, str]:
        """A JVM would let garbage fill a quarter of the machine. Its own `-Xmx` still holds."""
        return {"JAVA_TOOL_OPTIONS": f"-XX:ErgoHeapSizeLimit={self.memory_mb * 3 // 5}m"}

    def without_echo(self, output: str) -> str:
        """Each JVM announces those variables, which says nothing about the command."""
        for name, value in self.variables.items():
            output = output.replace(f"Picked up {name}: {value}\n", "")
        return output

    def words(self, ram_disks: list[str], given_bytes: int) -> list[str]:
        """For the reaper's command line."""
        return [
            f"memory={self.memory_mb * _MB}",
            f"processes={self.processes}",
            f"disk={self.disk_mb * _MB}",
            f"given={given_bytes}",
            *(f"folder={each}" for each in self.folders),
            *(f"ram={each}" for each in ram_disks),
        ]

    def explain(self, passed: Limit) -> str:
        """Ends a sentence that begins with the program."""
        threads = self.processes * THREADS_FOR_EACH_PROCESS
        return {
            Limit.MEMORY: f"passed the memory limit of {self.memory_mb:,} MB (the Human's setting "
            "command_memory_mb)",
            Limit.PROCESSES: f"passed the limit of {self.processes:,} processes or {threads:,} "
            "threads (the Human's setting command_processes)",
            Limit.DISK: f"passed the limit of {self.disk_mb:,} MB of new data on disk (the Human's "
            "setting command_disk_mb)",
            Limit.RESERVE: "was using up the last of the disk, which is the host's reserve",
        }[passed]


def chosen(db: Db) -> Limits:
    current = settings.current(db)
    return Limits(current.command_memory_mb, current.command_processes, current.command_disk_mb)
