"""Reading a page of a file, or of a folder's listing."""

import io
import os
import stat
from enum import Enum, auto
from itertools import takewhile
from typing import BinaryIO

from msgspec import Struct

from harness import decoding
from harness.access.records import Reach
from harness.decoding import SNIFF_BYTES, UTF_8
from harness.errors import Refusal
from harness.workspace import documents, images, pages
from harness.workspace.pages import ByteBudget, Page, TextPosition
from harness.workspace.paths import OpenPath, locate, printable

MAX_DECODED_BYTES = 50_000_000

_BLOCK_BYTES = 1 << 17
_LIGHT_BYTES = 1 << 20
_LIGHT_ENTRIES = 1000


class Heavy(Exception):
    """This would hold the GIL for too long. Nothing was changed: do it again in a worker."""


class Effort(Enum):
    """Most reads and edits are too small to be worth a process. Each finds out for itself."""

    LIGHT = auto()  # On a thread of the host.
    FULL = auto()

    def allow(self, amount: int, light: int) -> None:
        if self is Effort.LIGHT and amount > light:
            raise Heavy

    def require_full(self) -> None:
        if self is Effort.LIGHT:
            raise Heavy


class Listing(Struct, omit_defaults=True):
    entries: list[str]  # A folder ends with `/`, a link with `@`.
    next: TextPosition | None = None
    total: int | None = None


class Picture(Struct):
    """The file is for `images.load_file`."""


class Document(Struct):
    """The file is for `read_document`."""


def read(
    effort: Effort, reach: Reach, path: str, start: TextPosition, lines: int | None, room: int
) -> Page | Listing | Picture | Document:
    with locate(reach, path) as place:
        if stat.S_ISDIR(place.status().st_mode):
            return _list(effort, place, start.line, lines, room)
        with os.fdopen(place.open_file(), "rb", buffering=0) as file:
            if images.is_image(file.fileno()):
                return Picture()
            if documents.may_be_one(os.pread(file.fileno(), documents.SIGNATURE_BYTES, 0)):
                return Document()
            size = os.fstat(file.fileno()).st_size
            page = _as_utf8(effort, file, size, start, lines, room)
            if page is None:
                effort.require_full()
                page = _decoded(file, size, start, lines, room)
    page.file_bytes = size if page.next else None
    return page


def read_document(
    reach: Reach, path: str, start: TextPosition, lines: int | None, room: int, sees: bool
) -> documents.Excerpt:
    """For a worker."""
    with locate(reach, path) as place, os.fdopen(place.open_file(), "rb") as file:
        documents.require_small(size := os.fstat(file.fileno()).st_size)
        content = file.read(size)
    return documents.read(content, start, lines, room, sees)


def page_of_text(text: str, start: TextPosition, room: int) -> Page:
    return _page_of(io.BytesIO(text.encode()), start, None, room)


def binary(size: int) -> Refusal:
    return Refusal("binary-file", f"The file ({size:,} bytes) is binary, and not text.")


def _as_utf8(
    effort: Effort, file: BinaryIO, size: int, start: TextPosition, lines: int | None, room: int
) -> Page | None:
    """Reads little more than the page. None if the file turns out to be something else."""
    if not decoding.is_plain(file.read(SNIFF_BYTES), whole=size <= SNIFF_BYTES):
        return None
    file.seek(offset := _offset_of(effort, file, start.line))
    # A column counts bytes of UTF-8, so it is an offset only if the line is that up to there.
    effort.allow(start.column, _LIGHT_BYTES)
    if start.column > MAX_DECODED_BYTES:
        file.seek(start.column, os.SEEK_CUR)
        return pages.cut(file.read(room), start, room, lines)
    content = file.read(start.column + room)
    if not decoding.is_plain(content, whole=offset + len(content) >= size):
        return None
    return pages.cut(content[start.column :], start, room, lines)


def _decoded(file: BinaryIO, size: int, start: TextPosition, lines: int | None, room: int) -> Page:
    file.seek(0)
    content = file.read(MAX_DECODED_BYTES)
    if (encoding := decoding.encoding_of(content, whole=len(content) >= size)) is None:
        raise binary(size)
    if encoding != UTF_8:
        if size > MAX_DECODED_BYTES:
            raise Refusal(
                "too-large",
                f"The file is in {encoding}, and has over {MAX_DECODED_BYTES:,} bytes. Convert it "
                "to UTF-8 with a program.",
            )
        file = io.BytesIO(content.decode(encoding, "replace").encode())
    page = _page_of(file, start, lines, room)
    if encoding != UTF_8:
        page.note = f"The file is not UTF-8, and was read as {encoding}."
    return page


def _page_of(utf8: BinaryIO, start: TextPosition, lines: int | None, room: int) -> Page:
    utf8.seek(_offset_of(Effort.FULL, utf8, start.line) + start.column)
    return pages.cut(utf8.read(room), start, room, lines)


def _offset_of(effort: Effort, file: BinaryIO, line: int) -> int:
    offset, to_pass, unfinished = file.seek(0), line - 1, False
    while to_pass:
        effort.allow(offset, _LIGHT_BYTES)
        if not (block := file.read(_BLOCK_BYTES)):
            total = line - 1 - to_pass + unfinished
            raise Refusal("invalid-arguments", f"The file has only {total:,} lines.")
        offset, unfinished = offset + len(block), not block.endswith(b"\n")
        if (found := block.count(b"\n")) >= to_pass:
            return offset - len(block.split(b"\n", to_pass)[-1])
        to_pass -= found
    return 0


def _list(effort: Effort, place: OpenPath, first: int, most: int | None, room: int) -> Listing:
    folder, names = place.open_folder(), list[str]()
    try:
        with os.scandir(folder) as entries:
            for entry in entries:
                effort.allow(len(names), _LIGHT_ENTRIES)
                mark = "@" if entry.is_symlink() else "/" if entry.is_dir() else ""
                names.append(printable(entry.name) + mark)
    finally:
        os.close(folder)
    shown = list(takewhile(ByteBudget(room).take, sorted(names)[first - 1 :][:most]))
    if first + len(shown) > len(names):
        return Listing(shown)
    return Listing(shown, TextPosition(first + len(shown)), len(names))
