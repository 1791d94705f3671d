"""Copying what a bot uploads out of its granted folders."""

import os
from collections.abc import Sequence
from pathlib import Path

from harness import disk
from harness.access.records import Reach, RootKind
from harness.errors import Refusal, require
from harness.quoting import clip
from harness.workspace import paths

MAX_FILES = 20
MAX_BYTES = 200_000_000


def stage(reach: Reach, named: Sequence[str], folder: Path) -> list[Path]:
    """Each copy has a folder of its own, so that it keeps its name."""
    require(0 < len(named) <= MAX_FILES, f"Name 1 to {MAX_FILES} files.")
    copies, room = [], MAX_BYTES
    for index, path in enumerate(named):
        with paths.locate(reach, path) as place:
            if place.root.kind is not RootKind.GRANT:
                raise Refusal(
                    "out-of-reach",
                    f"{clip(path, 200)} is not in a granted folder, so it cannot be uploaded.",
                )
            disk.require_room(folder, min(place.status().st_size, room))
            copy = folder / str(index) / paths.printable(place.name)
            copy.parent.mkdir()
            with os.fdopen(place.open_file(), "rb") as source, copy.open("wb") as sink:
                while chunk := source.read(2**20):
                    if (room := room - len(chunk)) < 0:
                        sink.truncate(0)
                        raise Refusal("too-large", f"An upload can have {MAX_BYTES:,} bytes.")
                    sink.write(chunk)
        copies.append(copy)
    return copies
