from msgspec import Struct

from harness.errors import Refusal
from harness.ids import FileId

MAX_BYTES = 2**30
CHUNK_BYTES = 2**20  # How much of a file is in memory at a time.
MAX_FILES = 10  # In one message, or one request to an Assignment.
MAX_KEY_CHARACTERS = 200
TOOLSET = "attachments"

# An attachment has one of these types only if its bytes say so. No browser runs any of them.
PICTURES = frozenset({"image/png", "image/jpeg", "image/gif", "image/webp"})
OPAQUE = "application/octet-stream"


class Attachment(Struct, frozen=True):
    file_id: FileId
    name: str  # A label, never a path.
    mime: str
    size: int


def require_size(size: int) -> None:
    if size > MAX_BYTES:
        raise Refusal(
            "too-large",
            f"A file may have at most {MAX_BYTES:,} bytes. Compress it or split it.",
            limit=MAX_BYTES,
        )


def require_count(count: int) -> None:
    if count > MAX_FILES:
        raise Refusal("too-large", f"Attach at most {MAX_FILES} files at a time.", limit=MAX_FILES)
