"""A network namespace with only loopback, so that no contestant can call out."""

import os
import shutil
import subprocess
import sys
from functools import cache

import psutil

_LOOPBACK_ONLY = [
    "unshare", "--map-root-user", "--net",
    "sh", "-c", 'ip link set lo up && exec "$@"', "sh",
]  # fmt: skip
_INSIDE = "BOTHARNESS_BENCHMARK_ISOLATED"
NO_NAMESPACE = (
    "Peers call out by default, so they run only in a network namespace with only loopback. "
    "That needs Linux, `unshare`, `ip`, and leave to make user namespaces."
)


def isolate() -> None:
    """Restart this program inside the namespace, if it is outside and the system permits."""
    if _INSIDE not in os.environ and can_isolate():
        command, env = isolated_command()
        os.execvpe(command[0], command, env)


def isolated_command() -> tuple[list[str], dict[str, str]]:
    """The command that runs this program inside the namespace, and its environment."""
    return [*_LOOPBACK_ONLY, sys.executable, *sys.orig_argv[1:]], {**os.environ, _INSIDE: "1"}


def is_isolated() -> bool:
    up = [name for name, interface in psutil.net_if_stats().items() if interface.isup]
    return _INSIDE in os.environ and up == ["lo"]


@cache
def can_isolate() -> bool:
    if is_isolated():
        return True
    if not shutil.which("unshare"):
        return False
    return subprocess.run([*_LOOPBACK_ONLY, "true"], capture_output=True).returncode == 0
