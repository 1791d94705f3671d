"""A typed function with a docstring is a tool. Its keyword-only parameters are the arguments.

There are two kinds. A plain function takes `(tx, call)` and runs in the transaction that logs its
result, so its effect happens exactly once. An async function takes `(call)` and may wait; it runs
beside its siblings, and is never run again after a crash.

Either returns its result, or `EndTurn`. It raises a `Refusal` to fail and change nothing, or
returns one to fail and keep its writes. An async tool may also return `Finally`.
"""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar

import msgspec

from actors.database import Database
from actors.facts import Facts
from actors.kernel.pulse import Pulse
from harness.errors import Refusal
from harness.ids import ChannelId
from harness.quoting import clip
from harness.sessions.events import ToolSpec
from harness.sessions.records import Session
from harness.signatures import Signature, about
from harness.store.transaction import Db, Tx, as_json

T = TypeVar("T")

EndsTurn = Annotated[bool, about("True if you have nothing more to do now.")]


@dataclass(frozen=True, slots=True)
class Call:
    """Who is calling, as the Host knows it. No argument can change this."""

    session: Session
    turn: int
    database: Database
    facts: Facts
    now: Callable[[], float]
    steering: Pulse  # Fires when an input may want to join this turn.


@dataclass(frozen=True, slots=True)
class EndTurn:
    """A result after which the turn ends with no further model call."""

    result: object


@dataclass(frozen=True, slots=True)
class Finally:
    """The rest of an async tool, to run in the transaction that logs its result."""

    command: Callable[[Tx], object]


def ending_if(end_turn: bool, result: T) -> T | EndTurn:
    return EndTurn(result) if end_turn else result


Destination = Callable[[Db, Session, str | None], ChannelId | None]
"""Given the `channel_id` argument if it is known yet, where `text` is certain to go."""


class Tool:
    def __init__(
        self,
        function: Callable[..., Any],
        *,
        toolset: str | None = None,
        outside: bool = False,
        speaks: bool = False,
        destination: Destination | None = None,
    ) -> None:
        self.name = function.__name__
        self.toolset = toolset  # Declared only once that is loaded, but callable by name all along.
        self.function = function
        self.waits = inspect.iscoroutinefunction(function)
        self.outside = outside  # Its effect lies beyond the database, so a crash leaves a doubt.
        self.speaks = speaks
        self.destination = destination  # With this, its `text` streams to clients as a draft.
        assert self.waits or not outside, "an outside effect cannot be part of a transaction"
        signature = Signature(function)
        self._parameters = signature.parameters
        schema = _schema(self._parameters)
        # What a model has to know to call it. Only a change of this is worth a new epoch.
        self.shape = {name: each.get("enum") for name, each in schema["properties"].items()}
        self.spec = ToolSpec(self.name, " ".join(signature.description.split()), as_json(schema))

    def parse(self, arguments: str) -> dict[str, Any]:
        """Models write null for "leave it out" and quote numbers, so both are accepted."""
        try:
            given = msgspec.json.decode(arguments or "{}", type=dict[str, Any])
            present = {name: value for name, value in given.items() if value is not None}
            return msgspec.structs.asdict(msgspec.convert(present, self._parameters, strict=False))
        except (msgspec.DecodeError, RecursionError) as error:
            raise Refusal(
                "invalid-arguments", f"{clip(str(error), 200)}. Nothing was done; correct the call."
            ) from None


_SAY_NOTHING = [("maximum", 2**53), ("required", []), ("additionalProperties", False)]


def _schema(parameters: type[msgspec.Struct]) -> dict[str, Any]:
    """A flat JSON Schema, without what would cost tokens in every request and tell nothing."""
    (root,), definitions = msgspec.json.schema_components([parameters], ref_template="{name}")

    def slim(node: dict[str, Any]) -> dict[str, Any]:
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
            node["items"] = slim(node["items"])
        if "properties" in node:
            node["properties"] = {name: slim(p) for name, p in node["properties"].items()}
        if not node.get("default"):
            node.pop("default", None)
        return {k: v for k, v in node.items() if k != "title" and (k, v) not in _SAY_NOTHING}

    return slim(root)
