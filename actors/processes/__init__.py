"""The host's child processes. None outlives the block that started it, or the host.

`reaper.py`, `forker.py`, `keeper.py` and `worker.py` are programs, which are run by their paths.
"""

from actors.processes.children import open_child
from actors.processes.environment import clean_environment

__all__ = ["clean_environment", "open_child"]
