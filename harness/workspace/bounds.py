"""What a Reach allows, judged on paths that hold no symbolic link. Nothing here touches a disk."""

import unicodedata
from collections.abc import Set

from harness.access.records import Reach, Root, RootKind
from harness.errors import Refusal
from harness.quoting import clip

_EVERYWHERE = Root("/", RootKind.GRANT, writable=True)
# It shows the Host's own environment and memory as regular files.
_PROCESSES = "/proc"


def holds(folder: str, path: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def closed(reach: Reach) -> tuple[str, ...]:
    """The folders that no root above them opens."""
    return reach.profile, _PROCESSES


def root_of(reach: Reach, real: str) -> Root | None:
    """The root that decides about a path, if it is within reach."""
    roots = (*reach.roots, _EVERYWHERE) if reach.full_access else reach.roots
    holding = (root for root in roots if holds(root.path, real))
    root = max(holding, key=lambda root: len(root.path), default=None)
    if root and any(holds(root.path, each) and holds(each, real) for each in closed(reach)):
        return None
    return root


def is_git(name: str) -> bool:
    """Whether any file system takes this name for `.git`."""
    visible = "".join(each for each in name if unicodedata.category(each) != "Cf")
    return visible.casefold().partition(":")[0].rstrip(". ") in (".git", "git~1")


def is_laid_out_as_repository(names: Set[str]) -> bool:
    """Whether Git takes a folder that holds these names, in lower case, for a repository."""
    return "head" in names and ("commondir" in names or {"objects", "refs"} <= names)


def out_of_reach(reach: Reach, path: str) -> Refusal:
    return Refusal("out-of-reach", f"{clip(path, 200)} is out of your reach. {_summary(reach)}")


def read_only(reach: Reach, path: str) -> Refusal:
    return Refusal("read-only", f"You may not change {clip(path, 200)}. {_summary(reach)}")


def git_protected(path: str) -> Refusal:
    return Refusal(
        "read-only", f"{clip(path, 200)} would be part of Git's own files, which no tool changes."
    )


def git_trusted(path: str) -> Refusal:
    return Refusal(
        "read-only",
        f"Git uses {clip(path, 200)} as a hook or as config. Only a command with unsandboxed "
        "access can change it.",
    )


def _summary(reach: Reach) -> str:
    if reach.full_access:
        return "You may use any folder but /proc and the Host's own."
    roots = [root for root in reach.roots if root.kind not in (RootKind.OUTPUT, RootKind.SKILLS)]
    writable = ", ".join(root.path for root in roots if root.writable)
    readable = ", ".join(root.path for root in roots if not root.writable)
    return f"You may read and write in {writable}" + (
        f", and read in {readable}." if readable else "."
    )
