"""Reads the top-level strings of a JSON object while it is still being written."""

import json
import re
from typing import NamedTuple

_STRUCTURE = re.compile(r'["{}\[\],:]')
# The longest start of a string's body that stops at no half of an escape or of a surrogate pair.
_WHOLE = re.compile(
    r"""(?: [^"\\]++
          | \\u[dD][89abAB][0-9a-fA-F]{2} \\u[dD][c-fC-F][0-9a-fA-F]{2}
          | \\u(?![dD][89a-fA-F])[0-9a-fA-F]{4}
          | \\["\\/bfnrt] )*+""",
    re.VERBOSE,
)
_LONGEST_ESCAPE = len(r"\ud83d\ude00")


def _unescaped(body: str) -> str:
    text: str = json.loads(f'"{body}"', strict=False) if "\\" in body else body
    return text


class Piece(NamedTuple):
    key: str
    text: str
    last: bool


class StringFields:
    """Linear in the input, however it is split. At a broken escape it falls silent for good."""

    def __init__(self) -> None:
        self._unread = ""
        self._depth = 0
        self._in_string = False
        self._in_value = False
        self._key = ""
        self._broken = False

    def feed(self, fragment: str) -> list[Piece]:
        pieces: list[Piece] = []
        text, position = self._unread + fragment, 0
        while not self._broken:
            if not self._in_string:
                if not (found := _STRUCTURE.search(text, position)):
                    position = len(text)
                    break
                self._structure(found.group())
                position = found.end()
                continue
            whole = _WHOLE.match(text, position)
            assert whole is not None
            position = whole.end()
            closed = text.startswith('"', position)
            self._string(_unescaped(whole.group()), closed, pieces)
            if not closed:
                self._broken = len(text) - position >= _LONGEST_ESCAPE
                break
            self._in_string = False
            position += 1
        self._unread = "" if self._broken else text[position:]
        return pieces

    def _structure(self, character: str) -> None:
        if character == '"':
            self._in_string = True
        elif character in "{[":
            self._depth += 1
        elif character in "}]":
            self._depth -= 1
        elif self._depth == 1:
            self._in_value = character == ":"
            if character == ",":
                self._key = ""

    def _string(self, text: str, closed: bool, pieces: list[Piece]) -> None:
        if self._depth != 1:
            return
        if not self._in_value:
            self._key += text
        elif text or closed:
            pieces.append(Piece(self._key, text, closed))
