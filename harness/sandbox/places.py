"""Paths that mean what they say, although a command may be swapping links in meanwhile."""

import errno
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from harness.access.records import Reach
from harness.workspace import bounds


def open_exact(path: str) -> int:
    """A handle on what is at `path`. Raises `OSError` if any link led there."""
    descriptor = os.open(path, getattr(os, "O_PATH", os.O_RDONLY))
    if os.readlink(_through(descriptor)) != path:  # noqa: PTH115 - For each mount.
        os.close(descriptor)
        raise OSError(errno.ELOOP, "It has moved, or become a symbolic link", path)
    return descriptor


@contextmanager
def held(path: str) -> Iterator[Path]:
    """Another name for `path`, which leads to the same file whatever is renamed in the block."""
    descriptor = open_exact(path)
    try:
        yield Path(_through(descriptor))
    finally:
        os.close(descriptor)


def is_writable(reach: Reach, real: str) -> bool:
    root = bounds.root_of(reach, real)
    return root is not None and root.writable


def inside(folders: Iterable[str], path: str) -> bool:
    return any(bounds.holds(folder, path) for folder in folders)


def above(path: str) -> Iterator[str]:
    """The folders that hold a normal path, deepest first. It is far quicker than `Path.parents`."""
    while (end := path.rfind("/")) != -1 and path != "/":
        yield (path := path[:end] or "/")


def _through(descriptor: int) -> str:
    return f"/proc/self/fd/{descriptor}"
