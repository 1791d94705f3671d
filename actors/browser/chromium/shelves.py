"""Folders of files that pass through the browser. Nothing says when one is done with."""

import shutil
import tempfile
from pathlib import Path

KEPT_BYTES = 1_000_000_000


def make_room(shelf: Path) -> Path:
    """A new folder on the shelf, from which the oldest go if it is full. It blocks."""
    shelf.mkdir(parents=True, exist_ok=True)
    size = 0
    for folder in sorted(shelf.iterdir(), key=lambda each: -each.stat().st_mtime_ns):
        size += sum(each.stat().st_size for each in folder.rglob("*") if each.is_file())
        if size > KEPT_BYTES:
            shutil.rmtree(folder)
    return Path(tempfile.mkdtemp(prefix="", dir=shelf))
