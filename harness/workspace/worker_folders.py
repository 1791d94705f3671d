"""What a worker keeps on its Machine: under its root, one folder for each Assignment.

That folder is a small profile, whose `work` and `output` are within the Assignment's reach.
"""

import fcntl
import os
from contextlib import suppress
from pathlib import Path

from harness.access.records import Reach, Root, RootKind
from harness.errors import Refusal
from harness.files import remove_tree, write_private
from harness.home import Home
from harness.quoting import clip

_OWNER, _SETTLED, _HOME = "owner", "settled", "home"


def lock(folder: Path) -> int | None:
    """A descriptor that keeps other workers out until it is closed. None if another has it."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        return None
    return descriptor


def prepare(home: Home, owner: str, path: str | None) -> tuple[Reach, bool]:
    """Also returns whether it is new. What an unfinished clone left in a new one is removed."""
    folder = home.real_root
    write_private(folder / _OWNER, owner.encode())
    if is_new := not (folder / _SETTLED).exists():
        remove_tree(folder / "work")
    remove_tree(home.git_copies)
    for name in ("work", "output", _HOME):
        (folder / name).mkdir(exist_ok=True)
    own = Root(str(folder / "work"), RootKind.SCRATCH, writable=True)
    if path:
        own = Root(_granted(path, folder.parent), RootKind.GRANT, writable=True)
    output = Root(str(folder / "output"), RootKind.OUTPUT, writable=False)
    return Reach(own.path, (output, own), str(folder)), is_new and not path


def home_of_commands(home: Home) -> Path:
    """Where they have no RAM disk for one."""
    return home.real_root / _HOME


def settle(home: Home) -> None:
    write_private(home.real_root / _SETTLED, b"")


def of_owner(root: Path, owner: str) -> list[str]:
    found = []
    for marker in root.glob(f"*/{_OWNER}"):
        with suppress(OSError):
            if marker.read_bytes() == owner.encode():
                found.append(marker.parent.name)
    return found


def remove(folder: Path) -> None:
    """Unless a worker has it. Its owner's mark goes last, so that a next try still finds it."""
    if (held := lock(folder)) is not None:
        try:
            for each in sorted(folder.iterdir(), key=lambda each: each.name == _OWNER):
                remove_tree(each)
            folder.rmdir()
        finally:
            os.close(held)


def _granted(path: str, root: Path) -> str:
    if not (real := Path(os.path.realpath(path))).is_dir():
        raise Refusal("not-found", f"The Machine has no folder {clip(path, 200)!r}.")
    if real.is_relative_to(root) or root.is_relative_to(real) or real.is_relative_to("/proc"):
        raise Refusal(
            "forbidden",
            f"{clip(path, 200)} would show the files of other work, as in {root}. Grant a "
            "narrower folder, or give the worker another root.",
        )
    return str(real)
