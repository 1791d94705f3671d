"""A benchmark's settings are a struct. A field annotated with a sentence is an option."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct

from benchmarks import CHECKOUT
from benchmarks.kit.machine import MEMORY_FILESYSTEMS, filesystem_of

DEFAULT_FOLDER = CHECKOUT / ".benchmark_cache"

Count = Annotated[int, Meta(ge=1)]
WarmUp = Annotated[int, Meta(ge=0), "Untimed turns first, in another conversation."]
Days = Annotated[int, Meta(ge=2), "Days of traffic in the large profile."]


class Options(Struct, frozen=True, kw_only=True):
    folder: Annotated[Path, "Where files are kept, on a disk."] = DEFAULT_FOLDER

    def prepare(self) -> bool:
        """Check and install, before any benchmark runs. Return whether to leave the network."""
        if filesystem_of(self.folder) in MEMORY_FILESYSTEMS:
            raise SystemExit(
                f"{self.folder} is in memory, where an fsync is free. Choose a folder on a disk."
            )
        return False


@contextmanager
def scratch_in(folder: Path) -> Iterator[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.absolute()) as scratch:
        yield Path(scratch)
