"""Bubblewrap in the place of a container of the worker's image."""

import sys
from pathlib import Path

PYTHON = Path(sys.executable).parent.resolve() / Path(sys.executable).name
INSTALLATION = (Path(sys.prefix).resolve(), Path(sys.base_prefix), Path(__file__).parents[2])

_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc")


def enclosed(programs, volume, target, argv, *, network):
    """`programs` is the folder that holds the image's `botharness`."""
    shown = [*_SYSTEM, *INSTALLATION, programs]
    words = ["bwrap", "--unshare-user", "--unshare-pid", *["--unshare-net"] * (not network)]
    words += ["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"]
    for each in shown:
        words += ["--ro-bind-try", each, each]
    words += ["--bind", volume, target, "--remount-ro", "/", "--chdir", target, "--clearenv"]
    words += ["--setenv", "PATH", f"{programs}:/usr/bin:/bin", "--setenv", "HOME", target]
    return [*map(str, words), *argv]
