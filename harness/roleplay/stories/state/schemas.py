"""The part of JSON Schema that state may use. It has no references and no patterns, so checking
a value takes time in step with its size."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from harness.roleplay.stories.state.faults import StateFault
from harness.roleplay.stories.state.records import MAX_DEPTH, MAX_VALUE_BYTES

_Type = Literal["object", "array", "string", "number", "integer", "boolean", "null"]
_Count = Annotated[int, Meta(ge=0)]


class _Schema(Struct, forbid_unknown_fields=True, rename="camel"):
    type: _Type | Annotated[list[_Type], Meta(min_length=1, max_length=7)] = "object"
    title: str = ""
    description: str = ""
    enum: Annotated[list[Any], Meta(max_length=200)] = []
    const: Any = None
    properties: "dict[str, _Schema]" = {}
    required: Annotated[list[str], Meta(max_length=200)] = []
    additional_properties: "bool | _Schema" = True
    items: "bool | _Schema" = True
    min_items: _Count = 0
    max_items: _Count = 0
    minimum: float = 0
    maximum: float = 0
    min_length: _Count = 0
    max_length: _Count = 0


def of_schema(schema: dict[str, Any], field: str) -> Iterator[StateFault]:
    if is_deeper(schema, 2 * MAX_DEPTH + 2):
        yield StateFault(field, "It is nested too deeply.")
        return
    try:
        msgspec.convert(schema, _Schema)
    except msgspec.ValidationError as error:
        yield StateFault(field, f"{error}.")


def of_value(value: Any, schema: dict[str, Any], field: str) -> Iterator[StateFault]:
    if is_deeper(value, MAX_DEPTH):
        yield StateFault(field, f"The value is nested more than {MAX_DEPTH} deep.")
    elif len(msgspec.json.encode(value)) > MAX_VALUE_BYTES:
        yield StateFault(field, f"The value takes more than {MAX_VALUE_BYTES:,} bytes.")
    elif schema:
        from jsonschema import Draft202012Validator  # Slow to import.

        for error in Draft202012Validator(schema).iter_errors(value):
            where = "".join(f"/{part}" for part in error.absolute_path) or "the root"
            yield StateFault(field, f"At {where}, the schema is broken: {error.message[-160:]}.")


def is_deeper(value: Any, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    children = value.values() if isinstance(value, dict) else value
    return levels == 0 or any(is_deeper(child, levels - 1) for child in children)
