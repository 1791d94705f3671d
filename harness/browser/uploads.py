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


def require_few(named: Sequence[str]) -> None:
    require(0 < len(named) <= MAX_FILES, f"Name 1 to {MAX_FILES} files.")


def not_granted(path: str) -> Refusal:
    why = f"{clip(path, 200)} is not in a granted folder, so it cannot be uploaded."
    return Refusal("out-of-reach", why)


def place_of_copy(folder: Path, index: int, name: str) -> Path:
    """Each has a folder of its own, so that it keeps its name."""
    (own := folder / str(index)).mkdir()
    return own / paths.printable(name)


def stage(reach: Reach, named: Sequence[str], folder: Path) -> list[Path]:
    copies, room = [], MAX_BYTES
    for index, path in enumerate(named):
        with paths.locate(reach, path) as place:
            if place.root.kind is not RootKind.GRANT:
                raise not_granted(path)
            disk.require_room(folder, min(place.status().st_size, room))
            copy = place_of_copy(folder, index, place.name)
            with os.fdopen(place.open_file(), "rb") as source, copy.open("wb") as sink:
                while chunk := source.read(2**20):
                    if (room := room - len(chunk)) < 0:
                        sink.truncate(0)
                        raise Refusal("too-large", f"An upload can have {MAX_BYTES:,} bytes.")
                    sink.write(chunk)
        copies.append(copy)
    return copies
