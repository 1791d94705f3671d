"""Turns a typed function into the validation and schema of an RPC method or a model tool."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, get_type_hints

import msgspec

# A whole number that SQLite can hold.
Natural = Annotated[int, msgspec.Meta(ge=0, le=2**53)]


def about(description: str) -> msgspec.Meta:
    """Describes a parameter, inside `Annotated`."""
    return msgspec.Meta(description=description)


@dataclass(frozen=True)
class FieldsOf:
    """Inside the `Annotated` of `**kwargs`: each field of `record` is an optional parameter."""

    record: type[msgspec.Struct]


class Signature:
    """A function's keyword-only parameters are what its caller may send."""

    def __init__(self, function: Callable[..., object]) -> None:
        hints = get_type_hints(function, include_extras=True)
        fields = [
            (name, hints[name], msgspec.NODEFAULT if p.default is p.empty else p.default)
            for name, p in inspect.signature(function).parameters.items()
            if p.kind is p.KEYWORD_ONLY
        ]
        for hint in hints.values():
            for marker in getattr(hint, "__metadata__", ()):
                if isinstance(marker, FieldsOf):
                    shared = msgspec.structs.fields(marker.record)
                    fields += [(each.name, each.type | None, None) for each in shared]
        self.description = inspect.getdoc(function) or ""
        self.result: Any = hints["return"]
        self.parameters = msgspec.defstruct(
            function.__name__, fields, kw_only=True, forbid_unknown_fields=True
        )
