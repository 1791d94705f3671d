"""Folders of files that pass through the browser. Nothing says when one is done with."""

import tempfile
from pathlib import Path

from harness.files import remove_tree, walk

KEPT_BYTES = 1_000_000_000


def make_room(cache: Path) -> Path:
    """A new folder in the cache, from which the oldest go if it is full. It blocks."""
    cache.mkdir(parents=True, exist_ok=True)
    size = 0
    for folder in sorted(cache.iterdir(), key=lambda each: -each.stat().st_mtime_ns):
        size += sum(each.status.st_size for each in walk(folder) if each.is_file)
        if size > KEPT_BYTES:
            remove_tree(folder)
    return Path(tempfile.mkdtemp(prefix="", dir=cache))


def discard(file: Path) -> None:
    file.unlink(missing_ok=True)
