"""Finding a field that no record declares, at any depth of a method's params.

The records themselves must ignore unknown fields, since a client decodes a newer host's results
with them. So the params are walked beside their types.
"""

from collections.abc import Iterator

import msgspec
from msgspec import inspect

from harness.quoting import clip


def shape_if_nested(parameters: type[msgspec.Struct]) -> inspect.Type | None:
    """None if no param can hold a record, so that most methods pay nothing."""
    shape = inspect.type_info(parameters)
    assert isinstance(shape, inspect.StructType)
    return shape if any(_holds_record(field.type) for field in shape.fields) else None


def first(params: bytes | msgspec.Raw, shape: inspect.Type) -> str | None:
    """A sentence about it. The params must be valid otherwise."""
    return next(_complaints(msgspec.json.decode(params), shape, ""), None)


def _holds_record(kind: inspect.Type) -> bool:
    return isinstance(kind, inspect.StructType) or any(map(_holds_record, _members(kind)))


def _members(kind: inspect.Type) -> tuple[inspect.Type, ...]:
    match kind:
        case inspect.Metadata():
            return (kind.type,)
        case inspect.UnionType():
            return kind.types
        case inspect.CollectionType():
            return (kind.item_type,)
        case inspect.TupleType():
            return kind.item_types
        case inspect.DictType():
            return (kind.value_type,)
    return ()


def _complaints(value: object, kind: inspect.Type, path: str) -> Iterator[str]:
    match kind, value:
        case inspect.Metadata() | inspect.UnionType(), dict() | list():
            for member in _members(kind):
                yield from _complaints(value, member, path)
        case inspect.CollectionType(item_type=item_type), list(items):
            for index, item in enumerate(items):
                yield from _complaints(item, item_type, f"{path}[{index}]")
        case inspect.TupleType(item_types=item_types), list(items):
            for index, (item, item_type) in enumerate(zip(items, item_types, strict=True)):
                yield from _complaints(item, item_type, f"{path}[{index}]")
        case inspect.DictType(value_type=value_type), dict(given):
            for key, item in given.items():
                yield from _complaints(item, value_type, f"{path}.{clip(key, 80)}")
        case inspect.StructType() as record, dict(given):
            yield from _record_complaints(given, record, path)


def _record_complaints(
    given: dict[str, object], record: inspect.StructType, path: str
) -> Iterator[str]:
    if record.tag_field and given.get(record.tag_field, record.tag) != record.tag:
        return  # It is another member of a union.
    types = {field.encode_name: field.type for field in record.fields}
    for key, item in given.items():
        if key in types:
            yield from _complaints(item, types[key], f"{path}.{key}".lstrip("."))
        elif key != record.tag_field:
            yield f"`{path}` has no field `{clip(key, 80)}`. Its fields are: {', '.join(types)}."
