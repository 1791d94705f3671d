"""Splits the body of a response into events, whatever its content type claims. No I/O."""

import codecs
import re
from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from actors.models.reply import MAX_CHARACTERS, too_large

DONE = "[DONE]"

_MAX_EVENT_BYTES = 4 * MAX_CHARACTERS
_BEGUN_DOCUMENT = re.compile(rb'\[?\s*\{\s*("|$)')
_JSON = msgspec.json.Decoder(msgspec.Raw)
_LIST = msgspec.json.Decoder(list[msgspec.Raw])


class Event(NamedTuple):
    data: str
    name: str = ""


class Body:
    """Reads server-sent events, one JSON document, or one document a line.

    An event needs no blank line after it if its data is whole.
    """

    def __init__(self) -> None:
        self.rest = ""  # After `end`: text that is no event, such as a page or a plain sentence.
        self.is_stream = False  # Whether it holds server-sent events.
        self.is_cut = False  # After `end`: whether it ended inside an event or a document.
        self._line = bytearray()
        self._after_return = False
        self._name = ""
        self._data: list[bytes] = []
        self._other: list[bytes] = []
        self._size = 0

    def feed(self, chunk: bytes) -> Iterator[Event]:
        if not chunk:
            return
        if self._after_return:
            chunk = chunk.removeprefix(b"\n")
        self._after_return = chunk.endswith(b"\r")
        for piece in chunk.splitlines(keepends=True):  # Bytes split only at CR and LF.
            self._line += piece
            if self._size + len(self._line) > _MAX_EVENT_BYTES:
                raise too_large()
            if piece.endswith((b"\r", b"\n")):
                yield from self._take_line()

    def end(self) -> Iterator[Event]:
        if b"data:".startswith(self._line) or b"event:".startswith(self._line):
            self._line.clear()
        else:
            yield from self._take_line()
        if self._name == "error" or _is_whole(b"\n".join(self._data)):
            yield from self._dispatch()
        other = b"\n".join(self._other).strip()
        if other.startswith((b"{", b"[")) and _is_whole(other):
            yield from _documents(other)
        elif self._data or _BEGUN_DOCUMENT.match(other):
            self.is_cut = True
        else:
            self.rest = other.decode(errors="replace")

    def _take_line(self) -> Iterator[Event]:
        line = bytes(self._line).rstrip(b"\r\n").removeprefix(codecs.BOM_UTF8)
        self._line.clear()
        name, colon, value = line.partition(b":")
        if not line:
            yield from self._dispatch()
        elif colon and name in (b"data", b"event", b"error"):
            self.is_stream = True
            if len(self._data) == 1 and _is_whole(self._data[0]):
                yield from self._dispatch()
            if name != b"data":  # Older builds of llama.cpp send an error in a field of its own.
                self._name = (value if name == b"event" else name).strip().decode(errors="replace")
            if name != b"event":
                self._data.append(value)
                self._size += len(line)
        elif colon and name in (b"", b"id", b"retry"):
            pass
        elif not self._other and line.startswith(b"{") and _is_whole(line):
            yield from self._dispatch()
            yield from _documents(line)
        elif self._other or line.strip():
            self._other.append(line)
            self._size += len(line)

    def _dispatch(self) -> Iterator[Event]:
        data, name = b"\n".join(self._data).strip(), self._name
        self._data, self._name = [], ""
        if not self._other:
            self._size = 0
        if data:
            yield Event(data.decode(errors="replace"), name)


def _is_whole(data: bytes) -> bool:
    try:
        _JSON.decode(data)
    except (ValueError, RecursionError):
        return data.strip() == DONE.encode()
    return True


def _documents(data: bytes) -> Iterator[Event]:
    """Google wraps even a single document in a list."""
    is_list = data.startswith(b"[") and data != DONE.encode()
    for document in _LIST.decode(data) if is_list else [data]:
        yield Event(bytes(document).decode(errors="replace"))
