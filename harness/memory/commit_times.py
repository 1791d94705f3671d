"""When Memories were committed to. A look at a few files tells whether one has to be opened."""

import itertools
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from harness.ids import BotId


class Stamp(NamedTuple):
    """Changes whenever a branch moves."""

    moved_at: float
    files: tuple[tuple[int, int], ...]


def stamps(memories: Path, bot_ids: Iterable[BotId]) -> dict[BotId, Stamp]:
    """A Memory that has no branch is left out. Needs no Git, so any thread will do."""
    found = {}
    present = {each.name for each in memories.glob("*")}
    for bot_id in filter(present.__contains__, bot_ids):
        control, seen = memories / bot_id / ".git", []
        for path in (control / "packed-refs", *(control / "refs" / "heads").rglob("*")):
            with suppress(OSError):
                seen.append(path.lstat())
        if seen:
            files = tuple(sorted((each.st_ino, each.st_mtime_ns) for each in seen))
            found[bot_id] = Stamp(max(each.st_mtime for each in seen), files)
    return found


def commit_times(folder: Path, since: float) -> list[int] | None:
    """Of the commits on its branches, each once; None if it is broken. For a worker process."""
    from pygit2 import GitError
    from pygit2.enums import SortMode

    from harness.memory.repository import Repository

    try:
        memory = Repository(folder)
        # The only order in which libgit2 does not first read the whole history. It is newest first.
        walker = memory.git.walk(None, SortMode.NONE)
        for tip in memory.refs("refs/heads/").values():
            walker.push(tip)
        times = (commit.commit_time for commit in walker)
        return list(itertools.takewhile(lambda at: at >= since, times))
    except (GitError, OSError, KeyError, ValueError):
        return None
