"""Relative paths that a model meant for a granted folder.

An Orchestrator's paths start in its Memory, but people name their files without a folder, and
models pass that on.
"""

import os
import shlex

from harness.access.records import Reach, RootKind
from harness.workspace import bounds

_MOST_WORDS = 50


def in_a_grant(reach: Reach, path: str) -> str | None:
    """The whole path, if `path` names nothing in the Session's folder and one granted thing."""
    if not path or path.startswith(("/", "~")) or _exists(reach, f"{reach.folder}/{path}"):
        return None
    granted = (root.path for root in reach.roots if root.kind is RootKind.GRANT)
    candidates = (os.path.normpath(f"{folder}/{path}") for folder in granted)
    found = {each for each in candidates if _exists(reach, each)}
    return found.pop() if len(found) == 1 else None


def among_words(reach: Reach, command: str) -> str | None:
    """`in_a_grant` for the first word of a command that has one."""
    try:
        words = shlex.split(command[:4096])
    except ValueError:
        return None
    return next(filter(None, (in_a_grant(reach, word) for word in words[:_MOST_WORDS])), None)


def _exists(reach: Reach, path: str) -> bool:
    """Says nothing about what is out of reach."""
    try:
        return os.path.lexists(path) and bounds.root_of(reach, os.path.realpath(path)) is not None
    except ValueError:
        return False
