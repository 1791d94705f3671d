"""From a server's list of tools to declarations that every model API takes.

One declaration that an API refuses would fail every request of its bot. So what can be mended is
mended, and no other tool is declared. Checking schemas is slow: this is for a worker process.
"""

import re
from collections.abc import Sequence
from typing import Any

import msgspec

from harness import cursors
from harness.mcp.records import LeftOut, Listed, McpTool, Offer
from harness.quoting import clip
from harness.sessions.events import ToolSpec
from harness.store.transaction import as_json

MAX_NAME = 64
MAX_DESCRIPTION = 2000
MAX_SCHEMA = 200_000

_Schema = dict[str, Any]

_COMBINERS = ("allOf", "anyOf", "oneOf")
_ONE_BELOW = ("items", "additionalProperties", "contains", "not", "if", "then", "else")
_NAMED_BELOW = ("properties", "patternProperties", "$defs", "definitions")
_NOISE = ("$schema", "$id", "$comment", "title")
_PARAMETER = re.compile(r"[A-Za-z0-9_.-]{1,64}")
_REFERENCE = re.compile(r'"\$ref":"#/(\$defs|definitions)/([^/"]*)')


class _Unusable(Exception):
    pass


def offer(server_name: str, listing: Sequence[Listed]) -> Offer:
    tools: dict[str, McpTool] = {}
    left_out = []
    for listed in listing:
        name = _name(server_name, listed.name)
        try:
            if name in tools:
                raise _Unusable("Another tool has the same name.")
            description = clip(listed.description.strip(), MAX_DESCRIPTION) or name
            schema = _parameters(listed.schema)
            declarable = all(map(_PARAMETER.fullmatch, schema["properties"]))
            spec = ToolSpec(name, description, as_json(schema))
            tools[name] = McpTool(listed.name, spec, declarable)
        except _Unusable as reason:
            left_out.append(LeftOut(listed.name, str(reason)))
    return Offer(tuple(tools.values()), tuple(left_out), cursors.digest(listing))


def _name(server_name: str, tool_name: str) -> str:
    """None of the host's own tools starts with `mcp_`."""
    name = f"mcp_{server_name}_{tool_name}"
    plain = re.sub("[^A-Za-z0-9_-]", "_", name)
    if plain == name and len(name) <= MAX_NAME:
        return name
    return f"{plain[: MAX_NAME - 7]}_{cursors.digest(tool_name)[:6]}"


def _parameters(text: str) -> _Schema:
    if len(text) > MAX_SCHEMA:
        raise _Unusable(f"Its schema has more than {MAX_SCHEMA:,} characters.")
    try:
        schema = msgspec.json.decode(text, type=_Schema)
        _drop_unused(schema)
        _drop_invalid(schema)
        return _flat(_tidy(schema, schema))
    except (ValueError, RecursionError):
        raise _Unusable("Its schema cannot be read.") from None


def _drop_unused(schema: _Schema) -> None:
    """A server made from an OpenAPI document gives each tool the definitions of all."""
    unused = {
        key: schema.pop(key) for key in ("$defs", "definitions") if type(schema.get(key)) is dict
    }
    reached: list[object] = [schema]
    while reached:
        for key, written in _REFERENCE.findall(as_json(reached.pop())):
            if (name := _unescaped(written)) in unused.get(key, ()):
                schema.setdefault(key, {})[name] = definition = unused[key].pop(name)
                reached.append(definition)


def _unescaped(step: str) -> str:
    return step.replace("~1", "/").replace("~0", "~")


def _drop_invalid(schema: _Schema) -> None:
    """Take out each keyword that JSON Schema 2020-12 forbids, such as those of older drafts."""
    from jsonschema import Draft202012Validator

    judge = Draft202012Validator(Draft202012Validator.META_SCHEMA)
    while error := next(judge.iter_errors(schema), None):
        path = list(error.absolute_path)
        while isinstance(path[-1], int):
            path.pop()
        del _at(schema, path[:-1])[path[-1]]


def _at(node: Any, path: Sequence[str | int]) -> Any:
    for step in path:
        node = node[int(step) if isinstance(node, list) else step]
    return node


def _target(reference: str, root: _Schema) -> _Schema | None:
    start, *steps = reference.split("/")
    try:
        found = _at(root, list(map(_unescaped, steps)))
    except (LookupError, TypeError, ValueError):
        return None
    return found if start == "#" and isinstance(found, dict) else None


def _tidy(node: object, root: _Schema) -> _Schema:
    if not isinstance(node, dict):
        return {}
    tidy = {key: value for key, value in node.items() if key not in _NOISE}
    for key, value in tidy.items():
        if key in _NAMED_BELOW:
            tidy[key] = {name: _tidy(each, root) for name, each in value.items()}
        elif key in (*_COMBINERS, "prefixItems"):
            tidy[key] = [_tidy(each, root) for each in value]
        elif key in _ONE_BELOW and isinstance(value, dict):
            tidy[key] = _tidy(value, root)
    if "$ref" in tidy and _target(tidy["$ref"], root) is None:
        del tidy["$ref"]
    if "array" in tidy.get("type", ()):
        tidy.setdefault("items", {})
    return tidy


def _flat(root: _Schema) -> _Schema:
    """A plain object at the top, with the parameters of all its variants. The server checks."""
    flat = {k: v for k, v in root.items() if k not in (*_COMBINERS, "$ref", "enum", "not")}
    properties: _Schema = {}
    required: list[str] = []
    for key in ("self", *_COMBINERS):
        for variant in [root] if key == "self" else root.get(key, ()):
            for part in (variant, _target(variant.get("$ref", ""), flat) or {}):
                properties = part.get("properties", {}) | properties
                required += part.get("required", ()) if key in ("self", "allOf") else ()
    demands = {"required": list(dict.fromkeys(required))} if required else {}
    return {**flat, "type": "object", "properties": properties, **demands}
