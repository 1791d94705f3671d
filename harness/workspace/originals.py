"""What a Session does with a stored file. Whether it may is decided before."""

import os
from collections.abc import Callable

from harness import disk
from harness.access.records import Reach, Root, RootKind
from harness.attachments import content
from harness.attachments.records import CHUNK_BYTES, Attachment
from harness.errors import Refusal
from harness.home import Home
from harness.workspace import paths


def reach_of(home: Home, attachment: Attachment) -> Reach:
    """A Reach of that file alone, with which it is read like any other. Its path is its id."""
    only = Root(str(content.require_stored(home, attachment)), RootKind.OUTPUT, writable=False)
    return Reach(str(home.attachments), (only,), str(home.real_root))


def copy(
    home: Home, attachment: Attachment, reach: Reach, path: str, check_cancelled: Callable[[], None]
) -> str:
    with content.require_stored(home, attachment).open("rb") as original:

        def read() -> bytes:
            check_cancelled()
            return original.read(CHUNK_BYTES)

        return create(reach, path, attachment.size, read)


def create(reach: Reach, path: str, size: int, read: Callable[[], bytes]) -> str:
    """Make a file of `size` bytes, and return its whole path. A failure leaves no part of it."""
    with paths.locate(reach, path, writing=True, create=True) as place:
        try:
            descriptor = place.open_file(os.O_WRONLY | os.O_CREAT | os.O_EXCL)
        except FileExistsError:
            raise Refusal("file-exists", "That path is taken. Choose another.") from None
        try:
            with os.fdopen(descriptor, "wb") as file:
                disk.require_room(reach.profile, size, at=descriptor)
                while file.tell() < size:
                    if not file.write(read()):
                        raise Refusal("file-error", "The attachment is shorter than it should be.")
                file.flush()
                os.fsync(descriptor)
        except BaseException:
            os.unlink(place.name, dir_fd=place.folder)
            raise
        paths.sync(place.folder)
        return paths.printable(place.path)
