"""A benchmark's options are the fields of a struct, from which its command line is made."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct
from typer import BadParameter, Option

from benchmarks import CHECKOUT
from benchmarks.kit.machine import MEMORY_FILESYSTEMS, filesystem_of

DEFAULT_FOLDER = CHECKOUT / ".benchmark_cache"

Count = Annotated[int, Meta(ge=1)]


class Options(Struct, frozen=True, kw_only=True):
    folder: Annotated[Path, "Where files are kept, on a disk."] = DEFAULT_FOLDER

    def prepare(self) -> bool:
        """Do what needs the network, before any benchmark runs. Return whether to leave it then."""
        return False


def _on_a_disk(folder: Path) -> Path:
    if filesystem_of(folder) in MEMORY_FILESYSTEMS:
        raise BadParameter(
            f"{folder} is in memory, where an fsync is free. Choose a folder on a disk."
        )
    return folder.absolute()


Folder = Annotated[
    Path,
    Option(
        file_okay=False,
        show_default=False,
        callback=_on_a_disk,
        help="A folder on a disk.",
    ),
]
JsonFile = Annotated[
    Path | None, Option(dir_okay=False, help="Also write the results to this file.")
]


@contextmanager
def scratch_in(folder: Path) -> Iterator[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        yield Path(scratch)
