"""A typed function with a docstring is an RPC method. Its keyword-only parameters are the params.

Its one positional parameter says how it runs:

- `tx: Tx` makes a *command*. It commits at once, and the connection goes on to its next request
  while the answer waits for the disk. It may be run twice, so it acts only through `tx`.
- `db: Db` makes a *query*. It runs on a read-only connection.
- `peer: Peer` on an async function makes a *procedure*. It ends before the client's later requests
  begin, unless it is marked `background`: always, or when the param that this names is true.
"""

import inspect
import re
from collections.abc import Callable
from enum import Enum, auto
from functools import cached_property
from typing import Annotated, Any, TypeVar

import msgspec

from gateway.protocol import MAX_NAMED
from gateway.rpc import unknown_fields
from harness.errors import Refusal
from harness.quoting import clip
from harness.signatures import Signature, about
from harness.store.transaction import Tx

F = TypeVar("F", bound=Callable[..., Any])

BotRef = Annotated[str, about("A bot's id or name.")]
ChannelRef = Annotated[str, about("A Channel's id or name, or a bot's id or name for its DM.")]
Limit = Annotated[int, msgspec.Meta(ge=1, le=200)]
Cursor = Annotated[str | None, about("From the previous page of the same query.")]
OnlyIds = Annotated[
    Annotated[tuple[str, ...], msgspec.Meta(max_length=MAX_NAMED)] | None,
    about("Only those with these ids, such as `views.changed` gave."),
]


class Kind(Enum):
    COMMAND = auto()
    QUERY = auto()
    PROCEDURE = auto()


class Method:
    """What follows from the function is worked out on first use, so a launch waits for none."""

    def __init__(self, name: str, function: Callable[..., Any], *, background: bool | str) -> None:
        self.name = name
        self.function = function
        self._background = background

    @cached_property
    def signature(self) -> Signature:
        return Signature(self.function)

    @cached_property
    def kind(self) -> Kind:
        if inspect.iscoroutinefunction(self.function):
            return Kind.PROCEDURE
        first = next(iter(inspect.signature(self.function).parameters.values()))
        return Kind.COMMAND if first.annotation is Tx else Kind.QUERY

    def is_slow(self, params: dict[str, Any]) -> bool:
        return bool(
            params[self._background] if isinstance(self._background, str) else self._background
        )

    def parse(self, params: msgspec.Raw) -> dict[str, Any]:
        try:
            given = b"{}" if params == _NULL else params
            parsed = msgspec.structs.asdict(self._decode(given))
            unknown = unknown_fields.first(given, self._shape) if self._shape else None
        except (msgspec.DecodeError, RecursionError) as error:
            raise Refusal("invalid-params", self._explain(str(error))) from None
        if unknown:
            raise Refusal("invalid-params", unknown)
        return parsed

    @cached_property
    def _decode(self) -> Callable[[bytes | msgspec.Raw], Any]:
        return msgspec.json.Decoder(self.signature.parameters).decode

    @cached_property
    def _shape(self) -> msgspec.inspect.Type | None:
        return unknown_fields.shape_if_nested(self.signature.parameters)

    def _explain(self, complaint: str) -> str:
        """People meet bad values too, through any client. Only programs get the shape wrong."""
        if found := _OUT_OF_RANGE.fullmatch(complaint):
            bound = f"{_COMPARISONS[found['sign']]} {_number(found['bound'])}"
            if found["length"]:
                return f"The length of `{found['param']}` must be {bound}."
            return f"`{found['param']}` must be {bound}."
        if found := _WRONG_TYPE.fullmatch(complaint):
            return f"`{found['param']}` must be {_TYPES[found['type']]}."
        return f"{clip(complaint, 200)}. `rpc.discover` lists the params of {self.name}."


def _number(written: str) -> str:
    return f"{float(written):,}".removesuffix(".0")


_NULL = msgspec.Raw(b"null")
_COMPARISONS = {"<=": "at most", ">=": "at least", "<": "less than", ">": "more than"}
_TYPES = {
    "int": "a whole number",
    "float": "a number",
    "bool": "true or false",
    "str": "text",
    "array": "a list",
}
_AT = r" - at `\$\.(?P<param>[\w.\[\]]+)`"
_OUT_OF_RANGE = re.compile(
    rf"Expected `\w+` (?P<length>of length )?(?P<sign>[<>]=?) (?P<bound>[\d.e+-]+){_AT}"
)
_WRONG_TYPE = re.compile(rf"Expected `(?P<type>{'|'.join(_TYPES)})(?: \| null)?`, got `\w+`{_AT}")


class Methods(dict[str, Method]):
    def add(self, name: str, *, background: bool | str = False) -> Callable[[F], F]:
        def register(function: F) -> F:
            self[name] = Method(name, function, background=background)
            return function

        return register
