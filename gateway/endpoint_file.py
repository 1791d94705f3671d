"""Writing `gateway.json`. Clients need it to reach a host whose disk is full, too."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from harness.files import NO_ROOM, write_private


@contextmanager
def published(path: Path, content: bytes) -> Iterator[None]:
    """The file is there during the block. Afterwards it is kept, blank, for the room it holds."""
    spare = path.with_name(f".{path.name}-spare")
    with ExitStack() as held:
        try:
            write_private(path, content)
            spare.unlink(missing_ok=True)
        except OSError as error:
            if error.errno not in NO_ROOM:
                raise
            _write_without_room(path, spare, content, held)
        try:
            yield
        finally:
            with suppress(OSError):
                path.replace(spare)
                _overwrite(spare, b"")
            path.unlink(missing_ok=True)


def _write_without_room(path: Path, spare: Path, content: bytes, held: ExitStack) -> None:
    with suppress(OSError):
        path.replace(spare)  # A killed host has left it.
    try:
        _overwrite(spare, content)
        spare.replace(path)
    except OSError:
        # There is no spare, or the file system copies on write. A short link takes no block.
        if sys.platform != "linux":
            raise
        in_memory = os.memfd_create(path.name)
        held.callback(os.close, in_memory)
        os.fchmod(in_memory, 0o600)
        os.write(in_memory, content)
        spare.unlink(missing_ok=True)
        path.unlink(missing_ok=True)
        path.symlink_to(f"/proc/{os.getpid()}/fd/{in_memory}")


def _overwrite(path: Path, content: bytes) -> None:
    """In the blocks that it has, with spaces over the rest."""
    with os.fdopen(os.open(path, os.O_WRONLY | os.O_NOFOLLOW), "wb") as file:
        file.write(content.ljust(os.fstat(file.fileno()).st_size))
