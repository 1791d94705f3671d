"""The host's child processes. None outlives the block that started it, or the host.

`reaper.py` and `worker.py` are programs: they are run by their paths, and the host imports neither.
"""

from actors.processes.children import open_child
from actors.processes.environment import clean_environment

__all__ = ["clean_environment", "open_child"]
