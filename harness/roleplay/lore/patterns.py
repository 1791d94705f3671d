"""Keys of the form `/pattern/flags`, which are written in JavaScript's dialect.

One pass translates a pattern for the `regex` package, which has lookarounds, backreferences and a
time limit, and finds its needles: texts of which one must occur wherever the pattern matches.
"""

import re
from functools import cached_property

import regex

MAX_LENGTH = 4000
_MAX_NESTING = 20
_MAX_SIZE = 10_000  # `regex` unrolls counted repeats as it compiles, where no time limit holds.
_NEEDLE = 32

_KEY = re.compile(r"/((?:\\.|[^\\/])+)/([gimsuy]*)", re.DOTALL)
_REPEAT = re.compile(r"(?:[*+?]|\{(\d{1,9})(?:,\d{0,9})?\})\??")
_OPENING = re.compile(r"\?(?:[:=!]|<[=!]|<(\w+)>)")
_REFERENCE = re.compile(r"([1-9]\d?)|k<(\w+)>")
_CODE = re.compile(
    r"u(d[89ab][\da-f]{2})\\u(d[c-f][\da-f]{2})|u([\da-f]{4})|x([\da-f]{2})", re.I | re.A
)
_UNICODE = re.compile(r"u\{([\da-fA-F]{1,6})\}|[pP]\{[\w=]+\}")
_CONTROL = re.compile(r"c([A-Za-z])")
_IN_LINE = r"[^\n\r\u2028\u2029]"
_SETS = {
    "d": "[0-9]",
    "D": "[^0-9]",
    "w": "[0-9A-Za-z_]",
    "W": "[^0-9A-Za-z_]",
    "s": r"\s",
    "S": r"\S",
}
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "v": "\v", "f": "\f", "0": "\0"}

_Needles = frozenset[str]  # Empty if nothing is certain to occur.
_NONE: _Needles = frozenset()


class Pattern:
    def __init__(self, source: str, needles: _Needles) -> None:
        self._source = source
        self.needles = frozenset(needle[:_NEEDLE].casefold() for needle in needles)
        self.timeouts = 0

    @cached_property
    def compiled(self) -> "regex.Pattern[str] | None":
        try:
            return regex.compile(self._source, regex.VERSION1, cache_pattern=False)
        except regex.error:
            return None


def is_delimited(key: str) -> bool:
    return key.startswith("/") and _KEY.fullmatch(key) is not None


def parse(key: str) -> Pattern | None:
    """None for a plain key, which is also what an invalid or oversized pattern counts as."""
    if len(key) > MAX_LENGTH or not (parts := _KEY.fullmatch(key)):
        return None
    body, flags = parts.groups()
    reader = _Reader(body, flags)
    try:
        source, needles = reader.alternatives(0)
    except (ValueError, IndexError):
        return None
    start = r"\A" * ("y" in flags)
    return Pattern(f"(?{'i' * ('i' in flags)}-f){start}(?:{source})", needles)


def escape(text: str) -> str:
    return re.sub(r"[\\^$.*+?()[\]{}|/-]", r"\\\g<0>", text)


class _Reader:
    """Raises `ValueError` or `IndexError` where JavaScript would refuse the pattern."""

    def __init__(self, text: str, flags: str) -> None:
        self._text, self._flags = text, flags
        self._at = self._size = self._groups = 0
        self._names: dict[str, int] = {}

    def alternatives(self, nesting: int) -> tuple[str, _Needles]:
        branches = [self._sequence(nesting)]
        while self._skip("|"):
            branches.append(self._sequence(nesting))
        if nesting > _MAX_NESTING or self._skip(")") != (nesting > 0):
            raise ValueError
        sources, needles = zip(*branches, strict=True)
        return "|".join(sources), _NONE.union(*needles) if all(needles) else _NONE

    def _sequence(self, nesting: int) -> tuple[str, _Needles]:
        source, run, certain = "", "", [_NONE]
        while self._at < len(self._text) and self._text[self._at] not in "|)":
            before = self._size
            atom, character, needles = self._atom(nesting)
            repeat = self._take(_REPEAT)
            least = int(repeat[1] or repeat[0][0] == "+") if repeat else 1
            self._size = before + (self._size - before + 1) * (least + bool(repeat))
            if self._size > _MAX_SIZE:
                raise ValueError
            source += f"(?:{atom}){repeat[0]}" if repeat else atom
            if least:
                run += character
                certain.append(needles)
            if run and (repeat or not character):
                certain.append(frozenset([run]))
                run = ""
        certain.append(frozenset([run] if run else []))
        return source, max(certain, key=lambda needles: min(map(len, needles), default=0))

    def _atom(self, nesting: int) -> tuple[str, str, _Needles]:
        """Its translation, the character if it is just one, and its needles."""
        if self._take(_REPEAT):
            raise ValueError
        if self._skip("("):
            return self._group(nesting + 1)
        if special := self._special():
            return special, "", _NONE
        source, character = self._member()
        return source, character, _NONE

    def _group(self, nesting: int) -> tuple[str, str, _Needles]:
        if nesting > _MAX_NESTING:
            raise ValueError
        opening = self._take(_OPENING)
        kind = opening[0] if opening and not opening[1] else ""
        self._groups += not kind
        if opening and opening[1]:
            self._names[opening[1]] = self._groups
        source, needles = self.alternatives(nesting)
        return f"({kind}{source})", "", _NONE if "!" in kind else needles

    def _special(self) -> str | None:
        lines = "m" in self._flags
        if self._skip("."):
            return "(?s:.)" if "s" in self._flags else _IN_LINE
        if self._skip("^"):
            return f"(?<!{_IN_LINE})" if lines else r"\A"
        if self._skip("$"):
            return f"(?!{_IN_LINE})" if lines else r"\Z"
        if self._skip("["):
            return self._class()
        for boundary in (r"\b", r"\B"):
            if self._skip(boundary):
                return f"(?a:{boundary})"
        if self._text[self._at] == "\\" and (named := _REFERENCE.match(self._text, self._at + 1)):
            self._at = named.end()
            number = int(named[1] or self._names.get(named[2], 0))
            if self._groups < number < 8 and "(" not in self._text[self._at :]:
                return rf"\x0{number}"  # With no such group, it is a character's code.
            # A group that took no part matches the empty text.
            return rf"(?({number})\g<{number}>)" if 0 < number <= self._groups else "(?:)"
        return None

    def _class(self) -> str:
        negated, members = self._skip("^"), ""
        while not self._skip("]"):
            source, low = self._member()
            if low and not self._text.startswith("-]", self._at) and self._skip("-"):
                last, high = self._member()
                if high and high < low:
                    raise ValueError
                source += f"-{last}" if high else rf"\-{last}"
            members += source
        if not members:
            return "(?s:.)" if negated else "(?!)"
        return f"[{'^' * negated}{members}]"

    def _member(self) -> tuple[str, str]:
        """What may also stand in a class: its translation, and the character if it is one."""
        escaped = self._skip("\\")
        character = self._text[self._at]
        if escaped and "u" in self._flags and (found := self._take(_UNICODE)):
            if not found[1]:
                return f"\\{found[0]}", ""
            character = chr(int(found[1], 16))
        elif escaped and character in "ux" and (found := self._take(_CODE)):
            units = "".join(unit.zfill(4) for unit in found.groups() if unit)
            character = bytes.fromhex(units).decode("utf-16-be", "replace")
        elif escaped and (found := self._take(_CONTROL)):
            character = chr(ord(found[1]) % 32)
        else:
            self._at += 1
            if escaped and character in _SETS:
                return _SETS[character], ""
            if escaped:
                character = "\b" if character == "b" else _ESCAPES.get(character, character)
        if "\ud800" <= character <= "\udfff":
            character = "\ufffd"
        return character if character.isalnum() else f"\\U{ord(character):08x}", character

    def _skip(self, text: str) -> bool:
        if found := self._text.startswith(text, self._at):
            self._at += len(text)
        return found

    def _take(self, form: re.Pattern[str]) -> re.Match[str] | None:
        if found := form.match(self._text, self._at):
            self._at = found.end()
        return found
