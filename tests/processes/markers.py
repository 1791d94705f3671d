"""Tells whether processes that a test started still live, in whatever PID namespace they are.

Each holds a lock on a file of the test's own, which the system releases when it dies.
"""

import fcntl
import shlex
import sys
from pathlib import Path

from tests.kit.world import eventually

_HOLD = """
import fcntl, os, signal, sys, time
signal.signal(signal.SIGTERM, signal.SIG_IGN)
if sys.argv[2] == "daemon":
    if os.fork(): os._exit(0)
    os.setsid()
    if os.fork(): os._exit(0)
file = open(sys.argv[1], "w")
fcntl.flock(file, fcntl.LOCK_EX)
time.sleep(100)
"""


class Marker:
    def __init__(self, path: Path):
        self.path = path

    def command(self, how="child"):
        return shlex.join([sys.executable, "-c", _HOLD, str(self.path), how])

    def tree(self):
        """A command that waits. Its marked process is as hard to find as the system allows."""
        return f"{self.command('daemon' if sys.platform == 'linux' else 'child')} & sleep 100"

    async def is_alive(self):
        if not self.path.exists():
            return False
        with self.path.open() as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return True
        return False

    async def lives(self):
        await eventually(self.is_alive, True)

    async def dies(self):
        await eventually(self.is_alive, False)


def hold_the_gil(path):
    """For a worker: marks it, and then never returns to the interpreter."""
    import re

    with Path(path).open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        re.match("(a+)+$", "a" * 100 + "b")
