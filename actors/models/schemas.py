"""A tool's JSON Schema, in a form that every server takes."""

from functools import lru_cache

import msgspec
from msgspec import Raw

_DATA = {"const", "default", "enum", "example", "examples"}  # These hold values, not schemas.
_BY_NAME = {
    "properties", "patternProperties", "$defs", "definitions",
    "dependencies", "dependentRequired", "dependentSchemas",
}  # fmt: skip


@lru_cache(maxsize=1024)
def portable(schema: str) -> Raw:
    """Without the keyword `pattern`. A schema that has none stays byte for byte.

    Each server knows its own dialect of regular expressions, and refuses the whole request over
    one that it cannot compile. The tool still checks its arguments.
    """
    if '"pattern"' not in schema:
        return Raw(schema)
    given = msgspec.json.decode(schema)
    kept = _without_patterns(given)
    return Raw(schema if kept == given else msgspec.json.encode(kept))


def _without_patterns(schema: object) -> object:
    if isinstance(schema, list):
        return [_without_patterns(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    kept: dict[str, object] = {}
    for keyword, value in schema.items():
        if keyword in _BY_NAME and isinstance(value, dict):
            kept[keyword] = {name: _without_patterns(each) for name, each in value.items()}
        elif keyword != "pattern":
            kept[keyword] = value if keyword in _DATA else _without_patterns(value)
    return kept
