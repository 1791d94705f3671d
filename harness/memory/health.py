"""Whether Memories can be read. For a worker process only."""

from collections.abc import Mapping
from pathlib import Path


def faults(folders: Mapping[str, Path]) -> dict[str, str]:
    """What is wrong, under the same keys. A Memory that was never used has no fault."""
    from pygit2 import GitError

    from harness.memory.creating import is_created
    from harness.memory.repository import Repository

    found = {}
    for name, folder in folders.items():
        try:
            if is_created(folder):
                memory = Repository(folder)
                memory.git.index.read()
                if memory.head:
                    memory.tree(memory.tree_of(memory.head))
        except (GitError, OSError, KeyError, ValueError) as error:
            found[name] = f"Git cannot read it: {error}"
    return found
