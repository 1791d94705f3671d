"""The patrol's process: it disarms a repository as soon as a running command has armed it.

It is a process of its own so that it waits for no worker, and so that a build's thousands of events
never reach the host. Each message is a pickle after its length in 8 bytes:

| The host sends | The patrol sends |
|---|---|
| First, the arguments of `WatchedFolders` | |
| `(command, watch)`, before it starts | `(command, None)`, once all its folders are watched |
| | `(command, paths)`, whenever it has set some aside |
| `(command, None)`, when it has ended | `(command, None)`, after which it leaves those alone |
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
from harness.sandbox.records import GitFilesBefore

_FROM_HOST = 0
_REREAD_SECONDS = 0.25
_PAUSE_FOR_EACH_SECOND_OF_READING = 10


def main() -> None:
    """Until the host hangs up. It fails if the system will watch no more folders."""
    with suppress(EOFError), closing(WatchedFolders(*_hear())) as folders:
        _serve(folders)


def _serve(folders: WatchedFolders) -> NoReturn:
    commands: dict[int, GitFilesBefore] = {}
    names: set[str] = set()
    reread_at = inf
    while True:
        pause = None if reread_at == inf else max(0, reread_at - time.monotonic())
        ready, _, _ = select.select([_FROM_HOST, folders.fileno()], [], [], pause)
        is_due = folders.catch_up(names) or time.monotonic() >= reread_at
        if _FROM_HOST in ready:
            command, watch = _hear()
            if watch:
                folders.add_roots()
                commands[command] = watch
            else:
                _check(folders, commands)  # Its last change is not to wait for a worker.
                del commands[command]
            loose = (path for each in commands.values() for path in each.loose)
            names = {name.lower() for path in loose for name in Path(path).parts}
            _tell(command, None)
            is_due = True
        if is_due:
            reread_at = _check(folders, commands) if commands else inf


def _check(folders: WatchedFolders, commands: dict[int, GitFilesBefore]) -> float:
    """Returns when to do so again, even with no event."""
    began, ways = time.process_time(), folders.ways()
    for command, watch in reversed(commands.items()):  # The newest is the likeliest to be at work.
        if disabled := disarm(watch, ways):
            _tell(command, disabled)
    if not any(can_change_unseen(watch, ways) for watch in commands.values()):
        return inf
    spent = time.process_time() - began
    return time.monotonic() + max(_REREAD_SECONDS, spent * _PAUSE_FOR_EACH_SECOND_OF_READING)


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


def _tell(command: int, disabled: list[str] | None) -> None:
    pickled = pickle.dumps((command, disabled))
    sys.stdout.buffer.write(len(pickled).to_bytes(8) + pickled)
    sys.stdout.buffer.flush()
