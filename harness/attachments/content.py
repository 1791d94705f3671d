"""The bytes of attachments. Whatever writes or removes them is run on a thread."""

import hashlib
import mimetypes
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from harness import disk
from harness.attachments import names
from harness.attachments.records import OPAQUE, PICTURES, Attachment, require_size
from harness.errors import Refusal
from harness.files import NO_ROOM, sync_file, sync_folder
from harness.home import Home
from harness.ids import FileId

_SIGNATURE_BYTES = 64


def path_of(home: Home, file_id: FileId) -> Path:
    """`file_id` must come from the database or from `mint`, never straight from a client."""
    return home.attachments / file_id


def require_stored(home: Home, attachment: Attachment) -> Path:
    if not (path := path_of(home, attachment.file_id)).exists():
        raise Refusal(
            "file-missing",
            "That file was deleted from the profile's attachments folder. It must be sent again.",
        )
    return path


def read(home: Home, attachment: Attachment) -> bytes:
    return require_stored(home, attachment).read_bytes()


def remove(home: Home, file_id: FileId) -> None:
    path_of(home, file_id).unlink(missing_ok=True)


class IncomingFile:
    """A file on its way in. It is written in place: until a row names it, nobody reads it."""

    def __init__(self, home: Home, file_id: FileId) -> None:
        self._file_id = file_id
        self._path = path_of(home, file_id)
        self._digest = hashlib.sha256()
        self._size = 0

    @property
    def sha256(self) -> str:
        return self._digest.hexdigest()

    def begin(self, expected_size: int) -> None:
        with _explaining():
            self._path.parent.mkdir(mode=0o700, exist_ok=True)
            disk.require_room(self._path.parent, expected_size)
            self._path.touch(0o600, exist_ok=False)

    def append(self, chunk: bytes | bytearray) -> None:
        self._size += len(chunk)
        require_size(self._size)
        with _explaining(), self._path.open("r+b") as file:
            disk.require_room(file.fileno(), len(chunk))
            file.seek(0, os.SEEK_END)
            file.write(chunk)
        self._digest.update(chunk)

    def finish(self, given_name: str) -> Attachment:
        """Put the file and its name on disk."""
        with _explaining(), self._path.open("rb") as file:
            start = file.read(_SIGNATURE_BYTES)
            sync_file(file.fileno())
            sync_folder(self._path.parent)
            sync_folder(self._path.parent.parent)
        name = names.label(given_name)
        return Attachment(self._file_id, name, _mime(start, name), self._size)


def _mime(start: bytes, name: str) -> str:
    """Only its bytes make a file a picture. Any other type is the name's word, and only shown."""
    import puremagic

    with suppress(puremagic.PureError, ValueError):
        if (found := puremagic.from_string(start, mime=True)) in PICTURES:
            return found
    claimed, _ = mimetypes.guess_type(f"file{names.suffix(name)}")
    return claimed if claimed and claimed not in PICTURES else OPAQUE


@contextmanager
def _explaining() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in NO_ROOM:
            raise disk.full() from None
        raise Refusal(
            "home-unusable",
            f"The file could not be stored: {error.strerror}. Check the profile's folder.",
        ) from None
