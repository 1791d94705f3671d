"""JSON as other programs write it: what can be understood is, and the rest earns a warning."""

import json
import math
import re
from collections import Counter
from typing import Any, TypeVar

import msgspec

from harness.errors import Refusal
from harness.roleplay.library.assets import MAX_NAME

T = TypeVar("T")
Object = dict[str, Any]

MAX_BYTES = 64 * 2**20
MAX_NESTING = 100
_MAX_VALUES = 5_000_000
_MAX_WARNINGS = 50
_CONTROLS = re.compile(r"\x1b\[[\d;]*m|[\0-\x1f\x7f-\x9f]")
_INDEX = re.compile(r"\[[^]]*\]")


def parse(data: bytes, what: str) -> Any:
    if not data.strip():
        raise malformed(f"{what} is empty.")
    if len(data) > MAX_BYTES or sum(map(data.count, (b",", b"[", b"{"))) > _MAX_VALUES:
        limits = f"{MAX_BYTES // 2**20} MiB or {_MAX_VALUES:,} values"
        raise Refusal("too-large", f"{what} has more than {limits} of JSON.")
    too_deep = Refusal("too-large", f"{what} is nested more than {MAX_NESTING} levels deep.")
    try:
        document = json.loads(data, strict=False, parse_constant=_finite, parse_float=_finite)
    except RecursionError:
        raise too_deep from None
    except UnicodeDecodeError:
        raise malformed(f"{what} is not a PNG, a CHARX or JSON in UTF-8 or UTF-16.") from None
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise malformed(f"{what} is not valid JSON: {error.msg} ({place}).") from None
    except ValueError:
        raise malformed(f"{what} holds a number with too many digits.") from None
    level = [document]
    for _ in range(MAX_NESTING):
        inner = (each.values() if isinstance(each, dict) else each for each in _nests(level))
        level = [value for values in inner for value in values]
    if _nests(level):
        raise too_deep
    return document


def written(document: object, indent: int | None = None) -> str:
    """Half of a surrogate pair, which JavaScript lets through, stays an escape."""
    text = json.dumps(document, ensure_ascii=False, indent=indent)
    return text.encode(errors="backslashreplace").decode()


def one_line(name: str) -> str:
    return " ".join(_CONTROLS.sub(" ", name).split())[:MAX_NAME].strip()


def malformed(message: str) -> Refusal:
    return Refusal("invalid-file", message)


class Warnings:
    """The same fault in many entries is told once."""

    def __init__(self) -> None:
        self._first: dict[str, str] = {}
        self._counts: Counter[str] = Counter()

    def add(self, field: str, fault: str) -> None:
        kind = f"{_INDEX.sub('', field)} {fault}"
        self._first.setdefault(kind, _whole(f"`{field[:200]}` {fault}"))
        self._counts[kind] += 1

    def sentences(self) -> list[str]:
        more = {kind: f" ({n - 1:,} more like it)" for kind, n in self._counts.items() if n > 1}
        return [f"{text}{more.get(kind, '')}." for kind, text in self._first.items()][
            :_MAX_WARNINGS
        ]

    def read(self, value: Any, kind: Any, default: T, field: str) -> T | Any:
        """`value` as a `kind`. Null stands for the default."""
        if value is None:
            return default
        if kind is str:
            return self.text(value, field)
        if kind == tuple[str, ...]:
            return self.texts(value, field, commas=True)
        try:
            return msgspec.convert(value, kind)
        except ValueError:
            pass
        try:
            understood = msgspec.convert(value, kind, strict=False)
        except ValueError:
            self.add(field, "has a value that it cannot take, so the default is used")
            return default
        if not isinstance(value, int | float):
            self.add(field, "has the wrong type, and was converted")
        return understood

    def text(self, value: Any, field: str) -> str:
        if isinstance(value, str) or value is None:
            return _whole(value or "")
        self.add(field, "is not text, and was converted")
        if isinstance(value, list) and all(isinstance(line, str) for line in value):
            return _whole("\n".join(value))
        return written(value) if value or value == 0 else ""

    def texts(self, value: Any, field: str, *, commas: bool) -> tuple[str, ...]:
        if value is None or value == "":
            return ()
        if isinstance(value, dict):
            self.add(field, "is not a list, and was converted")
            value = list(value.values())
        elif not isinstance(value, list):
            self.add(field, "is not a list, and was converted")
            listing = commas and isinstance(value, str) and not value.startswith("/")
            value = [part.strip() for part in value.split(",")] if listing else [value]
        return tuple(self.text(each, f"{field}[]") for each in value if each is not None)

    def name(self, text: str, instead: str, field: str) -> str:
        """One line that is neither empty nor too long."""
        name = one_line(text)
        if not name:
            self.add(field, "is empty, so the file's name is used")
        elif name != text.strip():
            self.add(field, f"was cut to one line of at most {MAX_NAME} characters")
        return name or instead

    def object(self, value: Any, field: str) -> Object:
        if value and not isinstance(value, dict):
            self.add(field, "is not an object, and was left out")
        return value if isinstance(value, dict) else {}


def _nests(values: list[Any]) -> list[Any]:
    return [value for value in values if isinstance(value, dict | list)]


def _finite(number: str) -> float | None:
    return value if math.isfinite(value := float(number)) else None


def _whole(text: str) -> str:
    if text.isascii():
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
