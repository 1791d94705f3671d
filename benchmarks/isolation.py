"""A network namespace with only loopback, so that no contestant can call out."""

import os
import shutil
import subprocess
import sys

_LOOPBACK_ONLY = [
    *("unshare", "--map-root-user", "--net"),
    *("sh", "-c", 'ip link set lo up && exec "$@"', "sh"),
]
_INSIDE = "BOTHARNESS_BENCHMARK_ISOLATED"


def isolate() -> bool:
    """Restart this program inside the namespace if the system permits. Return whether it is in."""
    inside = _INSIDE in os.environ
    if not inside and _permitted():
        command = [*_LOOPBACK_ONLY, sys.executable, *sys.orig_argv[1:]]
        os.execvpe(command[0], command, {**os.environ, _INSIDE: "1"})
    return inside


def _permitted() -> bool:
    if not shutil.which("unshare"):
        return False
    return subprocess.run([*_LOOPBACK_ONLY, "true"], capture_output=True).returncode == 0
