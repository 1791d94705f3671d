"""Before a command: all that Git outside would read as hooks or config, to be made read-only.

A repository's own folder is never writable: a command gets a copy, or reads it. Were `.git`
writable but for `hooks` and `config`, a command could add a `commondir` that leads to others, a
rebase that runs `exec`, or an index entry that makes `git status` enter a repository of its making.
"""

import os
from pathlib import Path

from harness.access.records import Reach
from harness.errors import Refusal
from harness.sandbox import survey
from harness.sandbox.git import copying, finding
from harness.sandbox.places import is_writable
from harness.sandbox.records import OWNER_FILE, GitCopy, GitFilesBefore, Identity, Mount, Show
from harness.workspace.git_trust import first_line, named_in, repository_at, trusted

MAX_GUARDED = 400


def guard(
    reach: Reach, owner: str | None, home: Path, store: Path | None
) -> tuple[list[Mount], GitFilesBefore]:
    """The copies are made in `store`. Without one, every repository is read-only."""
    own_worktrees: set[Path] = set()  # Of others' repositories. They can be moved and removed.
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
        for pointer in map(Path, listing.pointers):
            if not is_own(repository := repository_at(pointer)):
                entrances.add(pointer)
            elif (common := named_in(repository, "commondir")) and not is_own(common):
                own_worktrees.add(pointer)
    entrances = set(filter(os.path.lexists, entrances))
    loose: dict[str, str | None] = {}
    names: set[str] = set()
    for obeyed in set(trusted(entrances | own_worktrees, home)) - own_worktrees:
        real, exists = os.path.realpath(obeyed), os.path.exists(obeyed)  # noqa: PTH110
        names |= {real, os.path.normpath(obeyed)}
        if exists and is_writable(reach, real):
            mounts.append(Mount(Show.READ, real))
        if not exists or real != str(obeyed):
            loose[str(obeyed)] = real if exists else None
    if len(mounts := list(set(mounts))) > MAX_GUARDED:
        raise Refusal(
            "too-large",
            f"Your folders hold more than {MAX_GUARDED} Git repositories, which is more than the "
            "sandbox can protect. Ask for the folder of one project.",
        )
    copies: list[GitCopy] = []
    fixed = {Path(each.path) for each in mounts}
    if store:
        # Not one that is itself among the hooks of another.
        usable = {each for each in entrances | own_worktrees if fixed.isdisjoint(each.parents)}
        found = finding.repositories(reach, usable, home)
        copies, shown = copying.make(reach, found, store)
        copied = {each.repository for each in copies}
        copied |= {f"{c.repository}/{tree.prefix}".rstrip("/") for c in copies for tree in c.trees}
        mounts = [*(each for each in mounts if each.path not in copied), *shown]
    return mounts, GitFilesBefore(
        reach,
        owner,
        frozenset(known),
        frozenset(map(str, entrances)),
        loose,
        frozenset(names),
        frozenset(names.intersection(map(str, fixed))),
        str(home),
        tuple(copies),
    )
