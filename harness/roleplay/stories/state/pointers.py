"""JSON Pointers (RFC 6901), and changes that leave the value they are given as it was."""

import math
import re
from typing import Any

from harness.roleplay.stories.state.faults import Invalid
from harness.roleplay.stories.state.records import MAX_DEPTH, StateChange

MISSING: Any = object()

_INDEX = re.compile(r"0|[1-9][0-9]{0,8}")
_BAD_ESCAPE = re.compile(r"~(?![01])")
_LARGEST = 2**53

Path = tuple[str, ...]


def parse(pointer: str) -> Path:
    first, *parts = pointer.split("/")
    if first or _BAD_ESCAPE.search(pointer) or len(parts) > MAX_DEPTH:
        raise Invalid(f"Write a JSON Pointer of at most {MAX_DEPTH} parts, such as /party/0/hp.")
    return tuple(part.replace("~1", "/").replace("~0", "~") for part in parts)


def covers(outer: Path, inner: Path) -> bool:
    return inner[: len(outer)] == outer


def find(value: Any, path: Path) -> Any:
    for part in path:
        if isinstance(value, dict):
            value = value.get(part, MISSING)
        elif isinstance(value, list) and _INDEX.fullmatch(part) and int(part) < len(value):
            value = value[int(part)]
        else:
            return MISSING
    return value


def is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def changed(value: Any, change: StateChange) -> Any:
    path = parse(change.path)
    if change.op == "remove" and not path:
        raise Invalid("The root cannot be removed.")
    return _changed(value, path, change)


def _changed(value: Any, path: Path, change: StateChange) -> Any:
    if not path:
        return _result(value, change)
    child = find(value, path[:1])
    may_add = isinstance(value, dict) and len(path) == 1 and change.op == "set"
    if child is MISSING and not may_add:
        raise Invalid("Nothing is at this path.")
    copy, key = value.copy(), path[0] if isinstance(value, dict) else int(path[0])
    if change.op == "remove" and len(path) == 1:
        del copy[key]
    else:
        copy[key] = _changed(child, path[1:], change)
    return copy


def _result(value: Any, change: StateChange) -> Any:
    if change.op == "set":
        return change.value
    if change.op == "append":
        if not isinstance(value, list):
            raise Invalid("Only an array can be appended to.")
        return [*value, change.value]
    if not is_number(value):
        raise Invalid("Only a number can be incremented.")
    assert change.by is not None
    if not (abs(value) <= _LARGEST >= abs(change.by) and math.fabs(value + change.by) <= _LARGEST):
        raise Invalid("Numbers must be finite, and within 2^53 of zero.")
    return value + change.by
