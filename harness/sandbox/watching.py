"""Holds one command to its limits, from inside its reaper.

Without root there is no cgroup, and the system's limits on address space break the JVM, Node.js and
sanitizers, which reserve far more than they use. So the reaper measures what is really used, more
often the nearer a limit is. The system's own limits are only a backstop for what is too fast.

The reaper of each command imports this, so it imports next to nothing itself.
"""

import os
import resource
import sys
import time

from harness.disk import Space
from harness.sandbox.process_tree import ProcessTree, threads_on_machine

THREADS_FOR_EACH_PROCESS = 4

# About the fastest that a command can take these.
_BYTES_A_SECOND = 8 * 2**30
_PROCESSES_A_SECOND = 10_000
_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.005, 0.25
_PAUSE_FOR_EACH_SECOND_OF_LOOKING = 5
_NEAR_THE_RESERVE_BYTES = 512 * 2**20
_UNNOTICED_BYTES = 2**20  # A command that has written less is not what fills the disk.


class Watch:
    def __init__(self, profile: str, words: list[str]) -> None:
        """`words` are those of `Limits.words`."""
        given: dict[str, list[str]] = {}
        for name, _, value in (word.partition("=") for word in words):
            given.setdefault(name, []).append(value)
        self._memory, self._processes, self._disk, self._given = (
            int(given[name][0]) for name in ("memory", "processes", "disk", "given")
        )
        self._profile = profile
        self._space = Space(profile)
        self._free_at_first = _free_by_disk([profile, *given.get("folder", ())])
        self._tree = ProcessTree(given.get("ram", []))
        self._ticks = 0
        # Seconds until the next look. Only Linux tells what a tree of processes uses.
        self.pause = self._pause(0, 0, 0) if sys.platform == "linux" else None

    def restrict(self) -> None:
        """In the command's first process, before it runs."""
        if self._space.spare < _NEAR_THE_RESERVE_BYTES:
            # Or each new command would take a little more of the reserve before it is noticed.
            _lower(resource.RLIMIT_FSIZE, max(self._space.spare, self._given))
        _lower(resource.RLIMIT_CORE, 0)
        if sys.platform == "linux":
            # This counts all of the user's threads, and does not bind root.
            most = (THREADS_FOR_EACH_PROCESS + 1) * self._processes
            _lower(resource.RLIMIT_NPROC, threads_on_machine() + most)
            try:
                with open("/proc/self/oom_score_adj", "wb", buffering=0) as score:
                    score.write(b"1000")  # When the machine runs out, it goes before the host.
            except OSError:
                pass

    def look(self) -> str | None:
        """The value of the `Limit` that the command has passed, if any."""
        began, tree = time.process_time(), self._tree
        tree.refresh()
        processes = max(tree.processes, tree.threads // THREADS_FOR_EACH_PROCESS)
        if processes > self._processes:
            return "processes"
        memory = tree.memory_at_most()
        if memory > self._memory and (memory := tree.memory()) > self._memory:
            return "memory"
        # Others write to the same disks, and a command also writes to pipes. Neither counts alone.
        if (grown := self._fallen()) > self._disk and (grown := min(grown, tree.written())) > (
            self._disk
        ):
            return "disk"
        if self._eats_the_reserve():
            return "reserve"
        spent = time.process_time() - began
        self.pause = max(
            self._pause(memory, processes, grown), spent * _PAUSE_FOR_EACH_SECOND_OF_LOOKING
        )
        return None

    def _fallen(self) -> int:
        now = _free_by_disk(list(self._free_at_first))
        return max((self._free_at_first[path] - free for path, free in now.items()), default=0)

    def _eats_the_reserve(self) -> bool:
        before = self._space
        try:
            self._space = Space(self._profile)
        except OSError:
            return False
        if self._space.spare:
            return False
        ticks, self._ticks = self._ticks, self._tree.ticks()
        fallen = self._free_at_first.get(self._profile, 0) - self._space.free
        if self._space.free < before.free and min(fallen, self._tree.written()) > _UNNOTICED_BYTES:
            return True
        # Empty files and folders count as no writing, so at last any command at work is ended.
        return self._space.is_draining(before) and 0 < ticks < self._ticks

    def _pause(self, memory: int, processes: int, grown: int) -> float:
        room = min(self._memory - memory, self._disk - grown, self._space.spare)
        soonest = min(room / _BYTES_A_SECOND, (self._processes - processes) / _PROCESSES_A_SECOND)
        return max(_SHORTEST_PAUSE, min(soonest, _LONGEST_PAUSE))


def _free_by_disk(folders: list[str]) -> dict[str, int]:
    """By the first of the folders on each."""
    found: dict[int, tuple[str, int]] = {}
    for folder in folders:
        try:
            found.setdefault(os.stat(folder).st_dev, (folder, Space(folder).free))
        except OSError:
            continue
    return dict(found.values())


def _lower(limit: int, most: int) -> None:
    soft, hard = (
        most if each == resource.RLIM_INFINITY else min(each, most)
        for each in resource.getrlimit(limit)
    )
    resource.setrlimit(limit, (soft, hard))
