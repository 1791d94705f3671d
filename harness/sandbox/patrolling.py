"""The patrol's process: it disarms a repository as soon as a running command has armed it.

It is a process of its own so that it waits for no worker, and so that a build's thousands of events
never reach the host. Each message is a pickle after its length in 8 bytes:

| The host sends | The patrol sends |
|---|---|
| First, the arguments of `WatchedFolders` | |
| `(command, watch)`, before it starts | `(command, False)`, once all its folders are watched |
| `(command, pid)`, once it has started | |
| | `(command, paths)`, whenever it has set some aside |
| `(command, None)`, when it has ended | `(command, was_killed)`, and then no more of it |
"""

import os
import pickle
import select
import sys
import time
from contextlib import closing, suppress
from math import inf
from pathlib import Path
from typing import Any, NoReturn

from harness.sandbox.disarm import can_change_unseen, disarm
from harness.sandbox.noticing import WatchedFolders
from harness.sandbox.pausing import Pauses
from harness.sandbox.records import GitFilesBefore

_FROM_HOST = 0
_REREAD_SECONDS = 0.25
_REST_FOR_EACH_SECOND_OF_READING = 10


def main() -> None:
    """Until the host hangs up. It fails if the system will watch no more folders."""
    with suppress(EOFError), closing(WatchedFolders(*_hear())) as folders:
        _serve(folders)


def _serve(folders: WatchedFolders) -> NoReturn:
    patrol, pauses, events = _Patrol(folders), Pauses(), folders.fileno()
    while True:
        seconds = None if patrol.reread_at == inf else max(0, patrol.reread_at - time.monotonic())
        ready, _, _ = select.select([_FROM_HOST, events], [], [], seconds)
        pauses.set_to_work()
        match _hear() if _FROM_HOST in ready else None:
            case (command, int(pid)):
                pauses.add(command, pid)
            case (command, GitFilesBefore() as watch):
                patrol.begin(command, watch)
                _tell(command, False)
            case (command, None):
                patrol.end(command)
                _tell(command, pauses.remove(command))
        patrol.catch_up()
        # Quick rounds prove nothing: one that finds its folder moved again is over at once.
        if not select.select([events], [], [], 0)[0]:
            pauses.caught_up()


class _Patrol:
    def __init__(self, folders: WatchedFolders) -> None:
        self.reread_at = inf  # When to read every repository, even with no event.
        self._folders = folders
        self._commands: dict[int, GitFilesBefore] = {}
        self._names: set[str] = set()  # On the ways to their loose hooks and config.

    def catch_up(self) -> None:
        if self._folders.catch_up(self._names):
            ways = self._folders.ways() if self._commands else set()
            self._disarm(ways, self._folders.take_touched())
            self.reread_at = min(self.reread_at, time.monotonic() + _REREAD_SECONDS)
        if time.monotonic() >= self.reread_at:
            self._reread()

    def begin(self, command: int, watch: GitFilesBefore) -> None:
        self.catch_up()
        self._folders.add_roots()
        self._commands[command] = watch
        self._note_names()
        self.reread_at = 0

    def end(self, command: int) -> None:
        self.reread_at = 0  # Its last change is not to wait for a worker.
        self.catch_up()
        del self._commands[command]
        self._note_names()

    def _reread(self) -> None:
        began, self.reread_at = time.process_time(), inf
        ways = self._folders.ways() if self._commands else set()
        self._disarm(ways, None)
        if any(can_change_unseen(watch, ways) for watch in self._commands.values()):
            rest = (time.process_time() - began) * _REST_FOR_EACH_SECOND_OF_READING
            self.reread_at = time.monotonic() + max(_REREAD_SECONDS, rest)

    def _note_names(self) -> None:
        loose = (path for each in self._commands.values() for path in each.loose)
        self._names = {name.lower() for path in loose for name in Path(path).parts}

    def _disarm(self, ways: set[str], touched: set[str] | None) -> None:
        # The newest is the likeliest to be at work.
        for command, watch in reversed(self._commands.items()):
            if disabled := disarm(watch, ways, touched):
                _tell(command, disabled)


def _hear() -> Any:
    return pickle.loads(_read(int.from_bytes(_read(8))))


def _read(length: int) -> bytes:
    """With no buffer, in which `select` would not see a message."""
    received = b""
    while len(received) < length:
        if not (chunk := os.read(_FROM_HOST, length - len(received))):
            raise EOFError
        received += chunk
    return received


def _tell(command: int, news: list[str] | bool) -> None:
    pickled = pickle.dumps((command, news))
    sys.stdout.buffer.write(len(pickled).to_bytes(8) + pickled)
    sys.stdout.buffer.flush()
