"""Reads JSON, and what models write in its place: Python's and JavaScript's literals, and Gemma's.

Nothing is guessed about a value that stops before its end. A fraction is read as a Decimal, which
keeps the digits of a `1.10` that turns out to be meant as text.
"""

import re
from decimal import Decimal, InvalidOperation
from typing import Any

import msgspec

MAX_DEPTH = 64

_DECODER = msgspec.json.Decoder(float_hook=Decimal)
_ENCODER = msgspec.json.Encoder(decimal_format="number")
_SPACE = re.compile(r"\s*+")
_WORD = re.compile(r"[\w$.+-]++")
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,99})(\.[0-9]{1,99})?([eE][+-]?[0-9]{1,2})?")
_CONSTANTS = {"true": True, "false": False, "null": None, "none": None}
_QUOTE = re.compile(r"""<\|"\|>|<escape>|\"\"\"|'''|"|'""")
_BODIES = {
    quote: re.compile(rf"(?:[^\\{quote[0]}]++|\\.|(?!{quote}){quote[0]})*+(?={quote})", re.DOTALL)
    for quote in ('"""', "'''", '"', "'")
}
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|U000[0-9a-f]{5}|U0010[0-9a-f]{4}|.)", re.DOTALL)
_ESCAPED = dict(zip("\"'\\/bfnrt", "\"'\\/\b\f\n\r\t", strict=True))
# With an escape that JSON lacks. Without one it may as well be text, such as `Q:\nWhy?`.
_WINDOWS_PATH = re.compile(
    r"""[A-Za-z]:(?=\\[^\\])(?:[^\\]|\\[bfnrt])*+\\(?!u[0-9a-fA-F]{4})[^"'\\/]"""
)
_FENCED = re.compile(r"\s*+```\w*+(.*)```\s*+", re.DOTALL)


class Unreadable(ValueError):
    """Its text says what was expected."""


def encode(value: object) -> str:
    return _ENCODER.encode(value).decode()


def decode(text: str) -> Any:
    """The one value that all of `text` is. Raises Unreadable."""
    try:
        return _DECODER.decode(text)
    except (msgspec.DecodeError, RecursionError, InvalidOperation):
        fenced = _FENCED.fullmatch(text)
        reader = LiteralParser(fenced[1] if fenced else text)
    value = reader.value()
    if reader.skip_space() < len(reader.text):
        raise Unreadable("nothing after the value")
    return value


class LiteralParser:
    """A position in a text. Each method skips white space first, and may raise Unreadable."""

    def __init__(self, text: str, position: int = 0) -> None:
        self.text = text
        self.position = position

    def skip_space(self) -> int:
        space = _SPACE.match(self.text, self.position)
        assert space is not None
        self.position = space.end()
        return self.position

    def sees(self, *starts: str) -> bool:
        return self.text.startswith(starts, self.skip_space())

    def accept(self, expected: str) -> bool:
        if found := self.sees(expected):
            self.position += len(expected)
        return found

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self.text, self.skip_space()):
            self.position = found.end()
        return found

    def until(self, end: str) -> str:
        """The text up to `end`, white space included. `end` is passed over."""
        start, stop = self.position, self.text.find(end, self.position)
        if stop < 0:
            raise Unreadable("the end of a value")
        self.position = stop + len(end)
        return self.text[start:stop]

    def has_item(self, closer: str, *, first: bool) -> bool:
        """Passes over the comma before the next item, or else over `closer`."""
        separated = first or self.accept(",")
        if self.accept(closer):
            return False
        if not separated:
            raise Unreadable(f"a comma or {closer}")
        return True

    def value(self, depth: int = 0) -> Any:
        if depth > MAX_DEPTH:
            raise Unreadable("less nesting")
        if self.accept("{"):
            fields: dict[str, Any] = {}
            while self.has_item("}", first=not fields):
                key = self._key()
                fields[key] = self.value(depth + 1)
            return fields
        if self.accept("["):
            items: list[Any] = []
            while self.has_item("]", first=not items):
                items.append(self.value(depth + 1))
            return items
        if quote := self.take(_QUOTE):
            return self._string(quote[0])
        word = found[0] if (found := self.take(_WORD)) else ""
        if number := _NUMBER.fullmatch(word):
            return Decimal(word) if number.lastindex else int(word)
        if word.lower() not in _CONSTANTS:
            raise Unreadable("a value")
        return _CONSTANTS[word.lower()]

    def _key(self) -> str:
        if quote := self.take(_QUOTE):
            key = self._string(quote[0])
        elif word := self.take(_WORD):
            key = word[0]
        else:
            raise Unreadable("a key")
        if not self.accept(":"):
            raise Unreadable("a colon")
        return key

    def _string(self, quote: str) -> str:
        if quote not in _BODIES:
            return self.until(quote)
        if not (body := _BODIES[quote].match(self.text, self.position)):
            raise Unreadable("the end of a string")
        self.position = body.end() + len(quote)
        if _WINDOWS_PATH.match(body[0]):
            return body[0]
        try:
            return (
                _ESCAPE.sub(_unescaped, body[0]).encode("utf-16", "surrogatepass").decode("utf-16")
            )
        except UnicodeError:
            raise Unreadable("both halves of a surrogate pair") from None


def _unescaped(escape: re.Match[str]) -> str:
    """An escape that JSON lacks, such as the `\\d` of a pattern, stays as it is."""
    if len(escape[1]) > 1:
        return chr(int(escape[1][1:], 16))
    return _ESCAPED.get(escape[1], escape[0])
