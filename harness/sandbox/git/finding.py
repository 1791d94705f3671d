"""Which repositories a command may change, and through which of their working trees."""

import os
import re
from collections.abc import Iterator, Set
from pathlib import Path

from harness.access.records import Reach, RootKind
from harness.sandbox.git import files
from harness.sandbox.places import inside, is_writable
from harness.sandbox.records import WorkTree
from harness.workspace import bounds
from harness.workspace.git_trust import named_in, repository_at

_WORKTREE = re.compile(rb"^\s*worktree = (.+)$", re.MULTILINE)


def repositories(reach: Reach, entrances: Set[Path], home: Path) -> dict[Path, list[WorkTree]]:
    """Those that the `entrances` lead to, outermost first. A bare one has no working tree."""
    found: dict[Path, dict[str, WorkTree]] = {}
    for entrance in sorted(entrances, key=lambda each: (not each.is_dir(), each)):
        own = repository_at(entrance)
        common = named_in(own, "commondir") or own
        parts = tuple(_granted_parts(reach, entrance, home))
        if parts and _may_open(reach, entrance, own, common):
            prefix = "" if own == common else f"worktrees/{own.name}/"
            trees = found.setdefault(common, {})
            if entrance.name == ".git":
                trees.setdefault(prefix, WorkTree(prefix, str(entrance.parent), parts))
    ordered = sorted(found, key=lambda each: (len(each.parts), each))
    return {each: list(found[each].values()) for each in ordered}


def _granted_parts(reach: Reach, entrance: Path, home: Path) -> Iterator[str]:
    tree = entrance.parent
    if is_writable(reach, str(tree if entrance.name == ".git" else entrance)):
        yield ""
    elif not bounds.holds(str(tree), os.path.realpath(home)):  # Dotfiles often hold secrets.
        for root in reach.roots:
            above = (Path(root.path), *Path(root.path).parents)
            nearest = next((each for each in above if os.path.lexists(each / ".git")), None)
            if nearest == tree and root.writable and root.kind is RootKind.GRANT:
                yield f"{Path(root.path).relative_to(tree)}/"


def _may_open(reach: Reach, entrance: Path, own: Path, common: Path) -> bool:
    """A command can write a `.git` file, so one counts only if its repository names it too."""
    if own != common and (own.parent != common / "worktrees" or not _names(own, entrance)):
        return False
    if root := bounds.root_of(reach, str(common)):
        memory = root.kind is RootKind.MEMORY and bounds.holds(f"{root.path}/.git", str(common))
        return root.writable and not memory
    if inside(bounds.closed(reach), str(common)):
        return False
    return own != common or own == entrance or _is_submodule_at(own, entrance.parent)


def _names(own: Path, entrance: Path) -> bool:
    return named_in(own, "gitdir") == entrance


def _is_submodule_at(repository: Path, tree: Path) -> bool:
    try:
        named = _WORKTREE.search(files.read(repository / "config") or b"")
    except (OSError, files.UnfitError):
        return False
    return named is not None and os.path.realpath(repository / os.fsdecode(named[1])) == str(tree)
