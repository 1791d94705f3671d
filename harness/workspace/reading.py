"""Reading a page of a file, or of a folder's listing."""

import os
import stat
from enum import Enum, auto
from itertools import takewhile

from msgspec import Struct

from harness.access.records import Reach
from harness.errors import Refusal
from harness.workspace import images, pages
from harness.workspace.pages import ByteBudget, Page, TextPosition
from harness.workspace.paths import OpenPath, locate, printable

SNIFF_BYTES = 8000  # As far as Git looks.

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


class Listing(Struct, omit_defaults=True):
    entries: list[str]  # A folder ends with `/`, a link with `@`.
    next: TextPosition | None = None
    total: int | None = None


class Picture(Struct):
    """The file is for `images.load_file`."""


def read(
    effort: Effort, reach: Reach, path: str, start: TextPosition, lines: int | None, room: int
) -> Page | Listing | Picture:
    with locate(reach, path) as place:
        if stat.S_ISDIR(place.status().st_mode):
            return _list(effort, place, start.line, lines, room)
        descriptor = place.open_file()
        try:
            if images.is_image(descriptor):
                return Picture()
            size = os.fstat(descriptor).st_size
            require_text(os.pread(descriptor, SNIFF_BYTES, 0), size)
            offset = _offset_of(effort, descriptor, start.line) + start.column
            ahead = os.pread(descriptor, room, offset)
        finally:
            os.close(descriptor)
    page = pages.cut(ahead, start, room, lines)
    page.file_bytes = size if page.next else None
    return page


def is_binary(content: bytes) -> bool:
    return content.find(0, 0, SNIFF_BYTES) >= 0


def require_text(content: bytes, size: int) -> None:
    if is_binary(content):
        raise Refusal(
            "binary-file",
            f"The file ({size:,} bytes) is binary, or text in UTF-16. Only UTF-8 text can be read "
            "or edited; convert it with a program first.",
        )


def _offset_of(effort: Effort, descriptor: int, line: int) -> int:
    offset, to_pass, unfinished = 0, line - 1, False
    while to_pass:
        effort.allow(offset, _LIGHT_BYTES)
        if not (block := os.pread(descriptor, _BLOCK_BYTES, offset)):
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
