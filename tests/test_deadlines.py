import subprocess
import sys

import pytest

_KINDS_THAT_LAUNCH_MISSES = """
import importlib, pkgutil
import actors.host.root, harness
from harness.deadlines.timetable import KINDS

known = set(KINDS)
for module in pkgutil.walk_packages(harness.__path__, "harness."):
    importlib.import_module(module.name)
print(len(known), *KINDS.keys() - known)
"""


@pytest.mark.slow
def test_a_host_knows_every_kind_of_deadline_from_its_launch():
    """One of a kind that it had yet to import would stop the Clock when it came due."""
    output = subprocess.check_output([sys.executable, "-c", _KINDS_THAT_LAUNCH_MISSES], text=True)
    known, *missed = output.split()
    assert int(known) and not missed
