"""Running out of disk, before and during the work."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness.errors import Refusal

_SPARE_BYTES = 16 * 1024 * 1024  # So that a running host can still commit.


def require_room(folder: Path, needed: int) -> None:
    free = shutil.disk_usage(folder).free
    if free < needed + _SPARE_BYTES:
        raise Refusal(
            "disk-full",
            f"This needs {(needed + _SPARE_BYTES) / 1e6:,.0f} MB in {folder}, which has "
            f"{free / 1e6:,.0f} MB free. Make room, or choose another disk.",
        )


@contextmanager
def refusing_file_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        where = f" ({error.filename})" if error.filename else ""
        raise Refusal(
            "file-error", f"{error.strerror or error}{where}. Fix that and try again."
        ) from error
