"""A purge is planned on a snapshot, and carried out in small steps. Each can be repeated."""

import pickle
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TypeVar

from harness.files import remove_tree, sync_folder
from harness.ids import SessionId
from harness.store.transaction import Tx

T = TypeVar("T")

Command = Callable[[Tx], object]
Chore = Callable[[], object]  # It changes one file or folder.

_COMMANDS_AT_ONCE = 200


class Step(NamedTuple):
    """Pickled, so that the host's event loop never has to unpack all of a large plan at once."""

    is_chores: bool  # Else commands, of a few milliseconds each.
    pickled: bytes

    def commands(self) -> list[Command]:
        commands: list[Command] = pickle.loads(self.pickled)
        return commands


class Saved(NamedTuple):
    """What a worker has found out so far, for its next call. The host never looks into it."""

    pickled: bytes


class PurgePlan(NamedTuple):
    """One round of a purge."""

    steps: Sequence[Step] = ()
    sessions: Collection[SessionId] = ()  # They stand still from before its snapshot to the end.
    before: Saved | None = None  # To plan again,
    after: Saved | None = None  # and to look for more once the steps are done.
    copies: Sequence[str] = ()  # These two are for the ledger.
    published: Sequence[tuple[str, float]] = ()
    unlisted: Sequence[Path] = ()  # Files of a Workspace that were written after the report,
    unreached: Sequence[Path] = ()  # and those in which what a turn wrote cannot be undone.

    @property
    def is_last(self) -> bool:
        """Whatever reads or copies the text leaves a row, so only a command can lead to more."""
        return all(step.is_chores for step in self.steps)


def commands(every: Iterable[Command]) -> list[Step]:
    return [Step(False, pickle.dumps(some)) for some in batches(every, _COMMANDS_AT_ONCE)]


def chores(every: Iterable[tuple[Path, Chore]]) -> list[Step]:
    found = list(every)
    return [Step(True, pickle.dumps(found))] if found else []


def removals(paths: Iterable[Path]) -> list[tuple[Path, Chore]]:
    return [(path, partial(_remove, path)) for path in paths]


def do_chores(step: Step) -> list[str]:
    """Returns what could not be changed. That must not keep the host from serving."""
    left = []
    for path, chore in pickle.loads(step.pickled):
        try:
            chore()
        except OSError as error:
            left.append(f"{path}: {error.strerror}")
    return left


def batches(every: Iterable[T], size: int) -> Iterator[Sequence[T]]:
    remaining = iter(every)
    while some := list(islice(remaining, size)):
        yield some


def _remove(path: Path) -> None:
    if path.is_symlink() or path.exists():
        remove_tree(path)
        sync_folder(path.parent)
