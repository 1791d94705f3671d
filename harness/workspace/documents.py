"""PDF, Word, Excel and PowerPoint files as text. This is for a worker, whose caller sets a time.

The libraries are native code that a file can make allocate without end, so they run under a limit.
"""

import re
import resource
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from msgspec import Struct

from harness.errors import Refusal
from harness.sessions.events import Image
from harness.workspace import pages, pdf
from harness.workspace.pages import Page, TextPosition

MAX_BYTES = 100_000_000
MAX_TEXT_BYTES = 50_000_000
MAX_MEMORY_BYTES = 2**30
MAX_SCANS = 4  # In one result.
SIGNATURE_BYTES = 16
SUFFIXES = (".pdf", ".docx", ".xlsx", ".xls", ".pptx", ".ppt", ".odt", ".ods", ".odp")

_PDF = re.compile(rb"(?:\xef\xbb\xbf)?\s*%PDF-")
_ZIP = b"PK\3\4"
_OLE = bytes.fromhex("d0cf11e0a1b11ae1")  # Office before 2007, and any with a password.
_ENCRYPTED_PACKAGE = "EncryptedPackage".encode("utf-16-le")
_OFFICE_PART = re.compile(rb"\[Content_Types\]\.xml|word/document|xl/work|ppt/(?:slide|presen)")
_CODE_OR_ESCAPE = re.compile(r"(```.*?```|`[^`\n]+`)|\\([\\`*_\[\]<>#~$&!.+()-])", re.DOTALL)


class Extract(Struct):
    text: str
    scans: dict[int, int]  # The number of each scanned page, by the line that stands for it.


class Excerpt(Struct):
    page: Page
    images: list[Image]


def may_be_one(start: bytes) -> bool:
    """By its first bytes. Cheap enough for any thread."""
    return start.startswith((_ZIP, _OLE)) or bool(_PDF.match(start))


def require_small(size: int) -> None:
    if size > MAX_BYTES:
        raise Refusal("too-large", f"Only documents of up to {MAX_BYTES:,} bytes can be read.")


def extract(content: bytes, until: TextPosition | None = None, room: int = 0) -> Extract:
    """All of the text, or at least `room` bytes past `until`."""
    with _limited_memory():
        sections = pdf.sections(content) if _PDF.match(content) else [(_office(content), None)]
        return _joined(sections, until, room)


def read(content: bytes, start: TextPosition, lines: int | None, room: int, sees: bool) -> Excerpt:
    """One page of the text. If the model `sees`, the scans on it come as pictures."""
    return excerpt(content, extract(content, start, room), start, lines, room, sees)


def excerpt(
    content: bytes, found: Extract, start: TextPosition, lines: int | None, room: int, sees: bool
) -> Excerpt:
    """As `read`, with the text at hand."""
    *passed, ahead = found.text.encode().split(b"\n", start.line - 1)
    if len(passed) < start.line - 1:
        total = len(passed) + bool(ahead)
        raise Refusal("invalid-arguments", f"The document has only {total:,} lines.")
    later = [line for line in found.scans if line >= start.line]
    if sees and len(later) > MAX_SCANS:
        lines = min(lines or room, later[MAX_SCANS] - start.line)
    page = pages.cut(ahead[start.column :], start, room, lines)
    shown = [found.scans[line] for line in later if not page.next or line < page.next.line]
    if shown and not sees:
        page.note = "Scanned pages hold no text, and your model does not take images."
    elif shown:
        page.note = f"The pictures show, in order, page {', '.join(map(str, shown))}."
        with _limited_memory():
            return Excerpt(page, pdf.pictures(content, shown))
    return Excerpt(page, [])


def _joined(
    sections: Iterable[tuple[str, int | None]], until: TextPosition | None, room: int
) -> Extract:
    texts, scans, line, size, past = list[str](), dict[int, int](), 1, 0, 0
    for text, scanned in sections:
        texts.append(text)
        if scanned:
            scans[line] = scanned
        if (size := size + len(text.encode())) > MAX_TEXT_BYTES:
            raise _too_much()
        if until and line >= until.line and (past := past + len(text)) > until.column + room:
            break
        line += text.count("\n")
    return Extract("".join(texts), scans)


def _office(content: bytes) -> str:
    import anydoc

    is_locked = content.startswith(_OLE) and _ENCRYPTED_PACKAGE in content
    kind = anydoc.format_from_bytes(content)
    if kind is None and not (is_locked or _OFFICE_PART.search(content)):
        raise Refusal(
            "binary-file",
            f"The file ({len(content):,} bytes) is an archive, a damaged document or another "
            "binary file, and not text.",
        )
    try:
        markdown = anydoc.to_markdown_bytes(content, kind or "docx", ocr="reject")
    except anydoc.EncryptedError:
        raise Refusal(
            "encrypted", "The document is encrypted. Ask for a copy without a password."
        ) from None
    except anydoc.ResourceLimitError:
        raise _too_much() from None
    except anydoc.ConvertError:
        raise Refusal(
            "damaged-file", "The document is damaged or incomplete. Ask for another copy."
        ) from None
    if kind in ("xlsx", "ods"):  # A filter hides rows too, and a sum of the rest would mislead.
        markdown = f"(Any hidden sheets, rows and columns are left out.)\n\n{markdown}"
    # Nobody renders this, and with backslashes in it, a secret would not be recognised.
    return _CODE_OR_ESCAPE.sub(lambda found: found[1] or found[2], markdown) or "(No text.)"


def _too_much() -> Refusal:
    return Refusal("too-large", "The document unpacks to more than can be read. Ask for a part.")


@contextmanager
def _limited_memory() -> Iterator[None]:
    """Native code that meets the limit ends the worker. macOS does not enforce it."""
    soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
    if soft == resource.RLIM_INFINITY or soft > MAX_MEMORY_BYTES:
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY_BYTES, hard))
    try:
        yield
    except MemoryError:
        raise _too_much() from None
    finally:
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_DATA, (soft, hard))
