"""A typed function with a docstring is a tool. Its keyword-only parameters are the arguments.

There are two kinds. A plain function takes `(tx, call)` and runs in the transaction that logs its
result, so its effect happens exactly once. An async function takes `(call)` and may wait; it runs
as a job beside its siblings, and is never run again after a crash.

Either returns its result, bare or in one of the wrappers of `agent/call.py`. It raises a
`Refusal` to fail and change nothing, or returns one to fail and keep its writes.
"""

import inspect
from collections.abc import Awaitable, Callable, Collection, Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import msgspec

from actors.lenient import arguments
from actors.lenient.literals import Unreadable
from actors.lenient.reply import BROKEN, UNREADABLE
from actors.monitoring.records import ToolKind
from harness.access.records import Need
from harness.audiences.records import Access
from harness.errors import Refusal
from harness.ids import ChannelId
from harness.quoting import clip
from harness.sessions.events import Brings, Gives, ToolSpec
from harness.sessions.records import Session
from harness.signatures import Signature
from harness.store.transaction import Db, as_json

Destination = Callable[[Db, Session, str | None], ChannelId | None]
"""Given the `channel_id` argument if it is known yet, where `text` is certain to go."""

Gate = Callable[..., Need | None]
"""Given `(db, call, **arguments)`: why the call must be approved first, if it must."""

_SAY_NOTHING = [("maximum", 2**53), ("required", []), ("additionalProperties", False)]


class Password(NamedTuple):
    """An argument that must be in no log."""

    argument: str
    certain: bool = True  # If it only may be a password, the same words stay elsewhere.


@dataclass(frozen=True, eq=False)
class Tool:
    function: Callable[..., Any]
    _: KW_ONLY
    kind: ToolKind = ToolKind.OTHER
    toolset: str | None = None  # Declared only once that is loaded, but callable by name all along.
    # Arguments that are declared only once a toolset is loaded. Small models fill in all they see.
    rare: Mapping[str, str] = field(default_factory=dict)
    speaks: bool = False
    gives: Gives = Gives.NEWS
    brings: Brings = Brings.NOTHING  # If it succeeds. Where that varies, it sets `call.brings`.
    # The least access that has it. Open one only if all that it touches goes by `call.audience`.
    open_to: Access = Access.HOME
    shown_to: Mapping[str, Access] = field(default_factory=dict)  # Arguments that take more.
    gate: Gate | None = None
    destination: Destination | None = None  # With this, its `text` streams to clients as a draft.
    # The rest are for async tools.
    outside: bool = False  # Its effect lies beyond the database, so a crash leaves a doubt.
    # A gate cannot wait. Given `(runtime, session, **arguments)`, this returns its `call.learnt`.
    before_gate: Callable[..., Awaitable[object]] | None = None
    password: Callable[..., Password | None] | None = None  # Given the same.
    slow: bool = False  # It moves to the background rather than hold up its Session.
    ordered: bool = False  # Later calls of the same response wait for it.
    foreign: ToolSpec | None = None  # Declared by someone else: it gets one dict, `arguments`.
    forwards: bool = False  # It never runs: a call is one of the foreign tool `name`.
    _shown: tuple[str, dict[str, Any]] | None = None  # A description and a schema for one Session.
    _choices: str = ""

    def __post_init__(self) -> None:
        assert self.waits or not self.outside, "a transaction cannot wait"

    def in_toolset(self, toolset: str | None) -> Self:
        return replace(self, toolset=toolset)

    def declared_with(self, loaded: Collection[str], access: Access) -> Self:
        """As a Session with these toolsets and this access is told of it."""
        hidden = {key for key, toolset in self.rare.items() if toolset not in loaded}
        hidden |= {key for key, least in self.shown_to.items() if not access.covers(least)}
        if not hidden:
            return self
        description, schema = self._declaration
        shown = {key: each for key, each in schema["properties"].items() if key not in hidden}
        return replace(self, _shown=(description, schema | {"properties": shown}))

    def offering(self, argument: str, choices: str) -> Self:
        """With an argument's values named in the description, and not again in the schema."""
        description, schema = self._declaration
        properties = schema["properties"] | {argument: {"type": "string"}}
        shown = (f"{description} {choices}", schema | {"properties": properties})
        return replace(self, _shown=shown, _choices=choices)

    @cached_property
    def name(self) -> str:
        return self.foreign.name if self.foreign else self.function.__name__

    @cached_property
    def waits(self) -> bool:
        return inspect.iscoroutinefunction(self.function)

    @cached_property
    def spec(self) -> ToolSpec:
        if self.foreign:
            return self.foreign
        description, schema = self._declaration
        return ToolSpec(self.name, description, as_json(schema))

    @cached_property
    def shape(self) -> object:
        """What a model has to know to call it. Only a change of this is worth a new epoch."""
        if self.foreign:
            return self.foreign
        properties = self._declaration[1]["properties"]
        return self.name, self._choices, {key: each.get("enum") for key, each in properties.items()}

    def parse(self, written: str) -> dict[str, Any]:
        """The function's keyword arguments, from whatever evidently stands for them."""
        if written.startswith(BROKEN):
            raise self._invalid(UNREADABLE)
        try:
            given = arguments.fitted(written, self._schema)
            if self.foreign:
                if missing := [key for key in self._schema.get("required", ()) if key not in given]:
                    raise self._invalid(f"Missing: {clip(', '.join(missing), 200)}.")
                return {"arguments": given}
            needed = self._schema.get("required", ())
            present = {k: value for k, value in given.items() if value is not None or k in needed}
            parameters = msgspec.convert(present, self._signature.parameters, strict=False)
        except Unreadable as error:
            raise self._invalid(f"The arguments are not a JSON object: expected {error}.") from None
        except msgspec.ValidationError as error:
            raise self._invalid(f"{clip(str(error), 200)}.") from None
        return msgspec.structs.asdict(parameters)

    def forwarded(self, written: str) -> tuple[str, dict[str, Any]]:
        """The name of the other tool, and the rest, which only its own schema can mend."""
        try:
            name, rest = arguments.without_tool_name(written)
        except Unreadable:
            raise self._invalid(UNREADABLE) from None
        if not name:
            raise self._invalid("Missing: name.")
        return name, rest

    def parse_forwarded(self, rest: dict[str, Any]) -> dict[str, Any]:
        return self.parse(arguments.gathered(rest, self._schema))

    def _invalid(self, why: str) -> Refusal:
        takes = clip(arguments.expected(self._schema), 260)
        return Refusal("invalid-arguments", f"{why} Nothing was done. Parameters: {takes}.")

    @cached_property
    def _declaration(self) -> tuple[str, dict[str, Any]]:
        if self._shown:
            return self._shown
        properties = {
            name: {
                key: value for key, value in each.items() if not _goes_without_saying(key, value)
            }
            for name, each in self._schema["properties"].items()
        }
        description = " ".join(self._signature.description.split())
        return description, self._schema | {"properties": properties}

    @cached_property
    def _signature(self) -> Signature:
        return Signature(self.function)

    @cached_property
    def _schema(self) -> dict[str, Any]:
        """A flat JSON Schema, without what would cost tokens in every request and tell nothing."""
        if self.foreign:
            return msgspec.json.decode(self.foreign.parameters, type=dict[str, Any])
        (root,), definitions = msgspec.json.schema_components(
            [self._signature.parameters], ref_template="{name}"
        )
        return _slim(root, definitions)


def _goes_without_saying(keyword: str, value: Any) -> bool:
    if keyword in ("minimum", "exclusiveMinimum"):
        return bool(value == 0)
    return keyword == "maximum" and value > 1_000_000


def _slim(node: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    node = dict(node)
    if "anyOf" in node:
        first, *others = (each for each in node.pop("anyOf") if each != {"type": "null"})
        node = {**({"anyOf": [first, *others]} if others else first), **node}
    if "$ref" in node:
        definition = definitions[node.pop("$ref")]
        node = {**{k: v for k, v in definition.items() if k != "description"}, **node}
    if "enum" in node:
        node["type"] = "string"
    if "items" in node:
        node["items"] = _slim(node["items"], definitions)
    if "properties" in node:
        node["properties"] = {k: _slim(v, definitions) for k, v in node["properties"].items()}
    if not node.get("default"):
        node.pop("default", None)
    return {k: v for k, v in node.items() if k != "title" and (k, v) not in _SAY_NOTHING}
