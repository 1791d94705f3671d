"""Stops the commands of a patrol while it is behind, so that none can outrun it.

A timer's signal does it, whatever the patrol is in the middle of. So what it has to catch up on is
never more than the commands did in a few of these intervals.
"""

import os
import signal
from collections import Counter
from contextlib import suppress

from harness.sandbox import process_tree

_BEHIND_AFTER_SECONDS = 0.005
_LOOK_AGAIN_SECONDS = 0.02
_MOST_ATTEMPTS = 12
_STOP, _KILL = (1 << (number - 1) for number in (signal.SIGSTOP, signal.SIGKILL))


class Pause:
    """Of all below one program. That itself runs on, so that it can still be terminated."""

    def __init__(self, program: int) -> None:
        self.was_killed = False  # For running on, as a timer that sends SIGCONT would make it.
        self._program = program
        self._signalled: Counter[int] = Counter()
        self._attempts = 0

    def enforce(self) -> None:
        while not self.was_killed:
            counts = [self._stop(pid) for pid in process_tree.below(self._program)]
            # One with threads can take a second signal while its first thread is still stopping.
            self._attempts += any(count not in (0, 2) for count in counts)
            if self._attempts > _MOST_ATTEMPTS:
                self.was_killed = True
                _send(self._program, signal.SIGKILL)
            if 1 not in counts:  # Or a new one may have forked meanwhile.
                return

    def lift(self) -> None:
        """Children go first: the system hangs up on a stopped job whose parent exits."""
        for pid in reversed(self._signalled):
            _send(pid, signal.SIGCONT)
        self._signalled.clear()
        self._attempts = 0

    def _stop(self, pid: int) -> int:
        """How often it has had to be signalled, or 0 if there is no need now."""
        if not process_tree.can_run(pid, unless_pending=_STOP | _KILL):
            return 0
        self._signalled[pid] += 1
        _send(pid, signal.SIGSTOP)
        return self._signalled[pid]


class Pauses:
    """For the main thread of a process that has no other use for SIGALRM."""

    def __init__(self) -> None:
        self._by_command: dict[int, Pause] = {}
        self._is_working = False
        signal.signal(signal.SIGALRM, self._enforce)

    def add(self, command: int, program: int) -> None:
        self._by_command[command] = Pause(program)

    def remove(self, command: int) -> bool:
        """Once its processes are dead. Returns whether it was killed for running on."""
        pause = self._by_command.pop(command, None)
        return pause is not None and pause.was_killed

    def set_to_work(self) -> None:
        """Unless `caught_up` follows soon, all are stopped until it does."""
        if not self._is_working:
            self._is_working = True
            signal.setitimer(signal.ITIMER_REAL, _BEHIND_AFTER_SECONDS)

    def caught_up(self) -> None:
        self._is_working = False
        signal.setitimer(signal.ITIMER_REAL, 0)
        for each in self._by_command.values():
            each.lift()

    def _enforce(self, *_: object) -> None:
        if self._is_working:
            for each in self._by_command.values():
                each.enforce()
            signal.setitimer(signal.ITIMER_REAL, _LOOK_AGAIN_SECONDS)


def _send(pid: int, number: int) -> None:
    with suppress(OSError):
        os.kill(pid, number)
