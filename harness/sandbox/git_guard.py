"""Before a command: all that Git outside would read as hooks or config, to be made read-only.

A repository is read-only whole. Were `.git` writable but for `hooks` and `config`, a command could
add a `commondir` that leads to others, a rebase that runs `exec`, or an index entry that makes
`git status` enter a repository of its own making.
"""

import os
from pathlib import Path

from harness.access.records import Reach
from harness.sandbox import survey
from harness.sandbox.places import is_writable
from harness.sandbox.records import GitFilesBefore, Identity, Mount, Show
from harness.workspace.git_trust import first_line, repository_at, trusted

OWNER_FILE = "botharness-owner"


def guard(reach: Reach, owner: str | None, home: Path) -> tuple[list[Mount], GitFilesBefore]:
    mounts: list[Mount] = []
    known: set[Identity] = set()
    entrances = {above / ".git" for root in reach.roots for above in Path(root.path).parents}

    def is_own(repository: Path) -> bool:
        return first_line(repository / OWNER_FILE) == owner

    def is_open(path: str, listing: survey.FolderScan) -> bool:
        return not listing.is_locked and (not listing.is_repository or is_own(Path(path)))

    for path, listing in survey.walk(reach, is_open):
        if not is_open(path, listing):
            mounts.append(Mount(Show.READ, path))
            known.add(listing.identity)
            entrances.add(Path(path))
            continue
        mounts += [Mount(Show.BLANK, each) for each in listing.sockets]
        pointers = map(Path, listing.pointers)
        entrances.update(each for each in pointers if not is_own(repository_at(each)))
    entrances = set(filter(os.path.lexists, entrances))
    loose: dict[str, str | None] = {}
    for obeyed in set(trusted(entrances, home)):
        real, exists = os.path.realpath(obeyed), os.path.exists(obeyed)  # noqa: PTH110
        if exists and is_writable(reach, real):
            mounts.append(Mount(Show.READ, real))
        if not exists or real != str(obeyed):
            loose[str(obeyed)] = real if exists else None
    return mounts, GitFilesBefore(
        reach, owner, frozenset(known), frozenset(map(str, entrances)), loose
    )
