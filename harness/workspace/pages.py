"""Text cut to what one result has room for."""

from msgspec import Struct

from harness.quoting import quoted

_FRAME_BYTES = 400  # For the other fields of a result.


class TextPosition(Struct, frozen=True, omit_defaults=True):
    line: int  # From 1.
    column: int = 0  # In bytes, from 0. Only a line longer than a page needs it.


class Page(Struct, omit_defaults=True):
    text: str
    next: TextPosition | None = None
    file_bytes: int | None = None
    note: str | None = None


class ByteBudget:
    """Counts what is added to a result, as it will be quoted."""

    def __init__(self, room: int) -> None:
        self._left = room - _FRAME_BYTES

    @property
    def spent(self) -> bool:
        return self._left < 0

    def take(self, value: object) -> bool:
        """Once this has said no, it always will."""
        self._left -= len(quoted(value).encode()) + 1
        return not self.spent


def cut(ahead: bytes, start: TextPosition, room: int, lines: int | None = None) -> Page:
    """The page at `start`. `ahead` is what follows there: all of it, or at least `room` bytes."""
    raw = ahead[:room]
    if lines is not None and len(parts := raw.split(b"\n", lines)) > lines:
        raw = raw[: len(raw) - len(parts[-1])]
    while not ByteBudget(room).take(text := raw.decode(errors="replace")):
        raw = _shorter(raw, min(len(raw) * 15 // 16, room - _FRAME_BYTES))
    page = Page(text if start != TextPosition(1) else text.removeprefix("\ufeff"))
    if text.encode() != raw:
        page.note = "\ufffd stands for bytes that are not UTF-8."
    if len(raw) < len(ahead):
        whole = raw.count(b"\n")
        page.next = TextPosition(start.line + whole, 0 if whole else start.column + len(raw))
    return page


def _shorter(raw: bytes, limit: int) -> bytes:
    """Ends with a line if it can, and else with a character."""
    if end := raw.rfind(b"\n", 0, limit) + 1:
        return raw[:end]
    starts = (at for at in range(limit, limit - 4, -1) if raw[at] & 0xC0 != 0x80)
    return raw[: next(starts, limit)]
