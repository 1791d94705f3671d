"""A model writes the commands that contestants run, so each sees only a scratch home of its own.

That home has the same path in every job, which keeps the start of each prompt the same too.
"""

import sys
from collections.abc import Iterable, Sequence
from contextlib import AbstractAsyncContextManager
from pathlib import Path

from benchmarks import CHECKOUT
from benchmarks.contestants.peer import Peer, peer_process

HOME = Path("/home/user")
FOLDER = HOME / "files"  # The person's files.

_SYSTEM = [
    "/usr", "/bin", "/sbin", "/lib", "/lib64",
    "/etc/alternatives", "/etc/ld.so.cache", "/etc/hosts", "/etc/ssl/certs",
]  # fmt: skip


def confined_process(
    command: Sequence[str | Path],
    home: Path,
    *,
    reads: Iterable[Path],
    piped: bool = False,
    has_sandbox: bool = False,
    **env: str,
) -> AbstractAsyncContextManager[Peer]:
    """Start a program that sees `home` as HOME, and can read the system, Python and `reads`.

    One that `has_sandbox` shares our /proc: under a partly covered one it could not make its own.
    """
    libraries = [path for path in sys.path if Path(path).name == "site-packages"]
    readable = [*_SYSTEM, sys.base_prefix, sys.prefix, *libraries, *map(str, reads)]
    processes = (
        ["--bind", "/proc", "/proc"] if has_sandbox else ["--unshare-pid", "--proc", "/proc"]
    )
    bubblewrap: list[str | Path] = [
        # Bubblewrap dies with the thread that started it, and Trio's threads are short-lived.
        "sh", "-c", '"$@"; exit', "sh",
        "bwrap", "--unshare-user", "--uid", "1000", "--gid", "1000", "--cap-drop", "ALL",
        "--unshare-ipc", "--die-with-parent", "--new-session", *processes,
        "--dev", "/dev", "--tmpfs", "/tmp", "--bind", home, HOME,
        *(word for path in readable for word in ("--ro-bind-try", path, path)),
        "--chdir", HOME, "--setenv", "HOME", HOME, "--unsetenv", "TMPDIR",
    ]  # fmt: skip
    shared = {"TZ": "UTC", "LANG": "C.UTF-8", "PYTHONPATH": str(CHECKOUT)}
    return peer_process([*bubblewrap, *command], home, piped=piped, **shared, **env)
