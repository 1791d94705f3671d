"""Brings a call's arguments into the shape of its JSON Schema, where the meaning is evident.

What fits already is kept, placeholders for references aside. What cannot be made to fit is kept
too, for the tool's own validation to refuse.
"""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from typing import Any

import msgspec

from actors.lenient import literals
from actors.lenient.literals import Unreadable
from actors.lenient.names import folded
from harness.quoting import clip

Schema = dict[str, Any]

WRAPPERS = ("arguments", "parameters", "args", "params", "input", "kwargs", "properties")

_OBJECT = msgspec.json.Decoder(dict[str, msgspec.Raw])
_PLACEHOLDERS = {"", "null", "none", "nil", "undefined", "n/a", "<none>", "<null>", "[]", "{}"}
# A parameter whose name ends in one of these points at something. Any other string may be content.
_REFERENCES = {
    "id", "ids", "key", "name", "namespace", "cursor", "token", "url", "model", "effort",
    "path", "paths", "file", "dir", "directory", "folder", "cwd", "glob",
    "revision", "commit", "branch", "at", "since", "until", "before", "after", "around",
    "date", "time", "cron", "zone", "timezone", "replyto",
}  # fmt: skip
_SYNONYMS = (
    {"path", "file", "filename", "filepath", "dir", "directory", "folder"},
    {"text", "content", "contents", "body", "message", "data", "note", "summary", "question"},
    {"command", "cmd", "script"},
    {"pattern", "query", "regex", "q"},
    {"url", "uri", "link", "href"},
    {"oldtext", "old", "oldstring", "oldstr", "oldcontent", "search", "find"},
    {"newtext", "new", "newstring", "newstr", "newcontent", "replace", "replacement"},
    {"instructions", "instruction", "task", "prompt"},
    {"purpose", "title"},
    {"state", "status"},
    {"name", "toolset"},
)
_WORDS = re.compile("[A-Z]?[a-z0-9]+|[A-Z]+(?![a-z])")
_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_TYPES = {
    type(None): "null",
    bool: "boolean",
    int: "integer",
    Decimal: "number",
    str: "string",
    list: "array",
    dict: "object",
}


def as_object(written: str) -> dict[str, Any]:
    """However often it was encoded. Raises Unreadable."""
    value: Any = written
    while isinstance(value, str):
        value = literals.decode(value) if value.strip() else None
    if isinstance(value, list) and len(value) <= 1:
        value = value[0] if value else None
    if not isinstance(value, dict | None):
        raise Unreadable("an object")
    return value or {}


def as_json(written: str) -> str:
    """`written` itself, unless it is readable without being a JSON object."""
    with suppress(msgspec.DecodeError, RecursionError):
        _OBJECT.decode(written)
        return written
    with suppress(Unreadable, RecursionError):
        return literals.encode(as_object(written))
    return written


def fitted(written: str, schema: Schema) -> dict[str, Any]:
    """Raises Unreadable."""
    given = as_object(written)
    if len(given) == 1 or given.keys() == {"name", "arguments"}:
        properties = schema.get("properties", {})
        for wrapper in given.keys() & WRAPPERS - properties.keys():
            with suppress(Unreadable):
                inner = as_object(literals.encode(given[wrapper]))
                # To a tool that declares no parameters, `input` may be one.
                given = inner if properties or wrapper == "arguments" or not inner else given
    return _Fitter(schema).fields(given, schema, 0)


def without_tool_name(written: str) -> tuple[str, dict[str, Any]]:
    """Of a call that names another tool: that name or "", and the rest. Raises Unreadable."""
    given = as_object(written)
    if given.keys() == {"arguments"}:
        given = as_object(literals.encode(given["arguments"]))
    for key in ("name", "tool_name", "tool"):
        if isinstance(given.get(key), str):
            return given.pop(key), given
    return "", given


def gathered(rest: dict[str, Any], schema: Schema) -> str:
    """That other tool's arguments: those under `arguments`, and any that were put beside it."""
    beside = {key: each for key, each in rest.items() if key != "arguments"}
    if not rest.get("arguments"):
        return literals.encode(beside)
    theirs = {key: each for key, each in beside.items() if key in schema.get("properties", ())}
    written = literals.encode(rest["arguments"])
    with suppress(Unreadable):
        return literals.encode(theirs | as_object(written))
    return written


def expected(schema: Schema) -> str:
    """Such as `path: string, line?: integer`."""
    fitter, required = _Fitter(schema), schema.get("required", ())
    described = []
    for name, each in schema.get("properties", {}).items():
        options = fitter.options(each)
        kinds = map(literals.encode, _choices(options)) if _is_closed(options) else _types(options)
        shown = clip("|".join(kind for kind in kinds if kind != "null"), 80) or "any"
        described.append(f"{name}{'' if name in required else '?'}: {shown}")
    return ", ".join(described) or "none"


class _Fitter:
    def __init__(self, root: Schema) -> None:
        self._root = root

    def options(self, schema: object) -> list[Schema]:
        """The alternatives that a schema allows, with references followed."""
        return list(self._options(schema, set())) or [{}]

    def _options(self, schema: object, followed: set[str]) -> Iterator[Schema]:
        if not isinstance(schema, dict):
            yield {}
        elif reference := schema.get("$ref"):
            if reference not in followed:
                followed.add(reference)
                target: Any = self._root
                for step in reference.split("/")[1:]:
                    target = target.get(step) if isinstance(target, dict) else None
                yield from self._options(target, followed)
        elif "type" not in schema and (variants := schema.get("anyOf") or schema.get("oneOf")):
            for variant in variants:
                yield from self._options(variant, followed)
        elif "type" not in schema and len(schema.get("allOf", ())) == 1:
            yield from self._options(schema["allOf"][0], followed)
        else:
            yield schema

    def fields(self, given: dict[str, Any], schema: Schema, depth: int) -> dict[str, Any]:
        properties, required = schema.get("properties", {}), schema.get("required", ())
        names = _renamed(given, properties, required)
        fields = {}
        for written, value in given.items():
            name = names.get(written, written)
            optional = name in properties and name not in required
            if not (optional and self._is_left_out(name, value, properties[name])):
                shape = properties.get(name, schema.get("additionalProperties"))
                fields[name] = self._value(name, value, shape, depth + 1)
        return fields

    def _is_left_out(self, name: str, value: object, schema: object) -> bool:
        options = self.options(schema)
        types = _types(options)
        if value is None:
            return bool(types) and "null" not in types
        if not types or value in _choices(options):
            return False
        if isinstance(value, list) and value:
            points = _is_reference(name) or "array" not in types
            return all(each in ("", None) or (points and _is_placeholder(each)) for each in value)
        if value in ([], {}):
            return _TYPES[type(value)] not in types
        if value in (0, "0") and types.keys() <= {"integer", "number", "null"}:
            return any(o.get("minimum", 0) > 0 or o.get("exclusiveMinimum") == 0 for o in options)
        if not (isinstance(value, str) and _is_placeholder(value)):
            return False
        if "string" not in types or _is_closed(options):
            # The empty list or object is a value of its own.
            return {"[]": "array", "{}": "object"}.get(value.strip()) not in types
        if _is_documented(value, schema) or (value == "none" and name.lower().endswith("effort")):
            return False
        return _is_reference(name) or any(
            "format" in each or len(value) < each.get("minLength", 0) for each in options
        )

    def _value(self, name: str, value: Any, schema: object, depth: int) -> Any:
        if depth > literals.MAX_DEPTH:
            raise Unreadable("less nesting")
        options = self.options(schema)
        types = _types(options)
        if types and not _has_type(value, types):
            attempts = (_as_type(kind, name, value) for kind in types)
            value = next((each for each in attempts if each is not None), value)
        # Of several shapes for one type, none is known to be the one that was meant.
        shapes = [each for each in options if _TYPES[type(value)] in _types([each])]
        shape = shapes[0] if len(shapes) == 1 else {}
        match value:
            case dict():
                return self.fields(value, shape, depth)
            case list():
                items = None if "prefixItems" in shape else shape.get("items")
                return [self._value(name, each, items, depth + 1) for each in value]
            case Decimal() if math.isinf(value):
                raise Unreadable("a smaller number")
            case Decimal():
                return float(value)
            case str() if _is_closed(options) and value not in (choices := _choices(options)):
                alike = [c for c in choices if isinstance(c, str) and _plain(c) == _plain(value)]
                return alike[0] if len(alike) == 1 else value
        return value


def _as_type(kind: str, name: str, value: Any) -> Any:
    """None if there is no evident way."""
    read = value
    if isinstance(value, str):
        with suppress(Unreadable):
            read = literals.decode(value)
    match kind, read:
        case "string", bool() | int() | Decimal():
            return literals.encode(value)
        case "string", dict() if name == "content":
            return literals.encode(value)
        case "string", [str(only)] if _is_reference(name):
            return only
        case "boolean", bool() | int() | str():
            return _TRUTH.get(str(read).strip().lower())
        case "integer", Decimal() if read.adjusted() < 20 and read == read.to_integral_value():
            return int(read)
        case "array", str() if read.lstrip().startswith("["):
            return None  # A list that cannot be read is not one item.
        case "array", bool() | int() | Decimal() | str() | dict():
            return [read if isinstance(read, dict) else value]
    return read if _has_type(read, {kind: None}) else None


def _renamed(given: dict[str, Any], properties: Schema, required: list[str]) -> dict[str, str]:
    """For unknown keys: another spelling of any parameter, or a synonym of a required one."""
    unknown = [key for key in given if key not in properties]
    missing = [name for name in properties if name not in given] if unknown else []
    names: dict[str, str] = {}
    for alike, wanted in ((_is_respelled, missing), (_is_synonym, required)):
        pairs = [
            (key, name)
            for name in missing
            if name in wanted and name not in names.values()
            for key in unknown
            if key not in names and alike(key, name)
        ]
        if len(pairs) == len(dict(pairs)) == len({name for _, name in pairs}):
            names.update(pairs)
    return names


def _is_respelled(key: str, name: str) -> bool:
    return folded(key) == folded(name)


def _is_synonym(key: str, name: str) -> bool:
    if any({folded(key), folded(name)} <= group for group in _SYNONYMS):
        return True
    # `file_path` for `path` and `id` for `job_id`, but not `old_text` for `new_text`.
    shorter, longer = sorted((_words(key), _words(name)), key=len)
    return bool(shorter) and longer[-len(shorter) :] == shorter


def _words(name: str) -> list[str]:
    return [word.lower() for word in _WORDS.findall(name)]


def _is_reference(name: str) -> bool:
    return not _REFERENCES.isdisjoint([folded(name), *_words(name)[-1:]])


def _is_placeholder(value: object) -> bool:
    return isinstance(value, str) and value.strip().lower() in _PLACEHOLDERS


def _is_documented(value: str, schema: object) -> bool:
    """Whether the parameter's description gives this placeholder a meaning."""
    description = schema.get("description", "").lower() if isinstance(schema, dict) else ""
    word = value.strip().lower()
    signs = [f"{quote}{word}{quote}" for quote in "\"'`"] + ([] if word else ["empty"])
    return any(sign in description for sign in signs)


def _plain(choice: str) -> str:
    return re.sub("[ _-]", "", choice.strip().lower())


def _choices(options: list[Schema]) -> list[Any]:
    return [c for o in options for c in ([o["const"]] if "const" in o else o.get("enum", ()))]


def _is_closed(options: list[Schema]) -> bool:
    return all("enum" in each or "const" in each or each.get("type") == "null" for each in options)


def _types(options: list[Schema]) -> dict[str, None]:
    """In their order. Empty if any value will do."""
    types: list[str] = []
    for option in options:
        declared = option.get("type") or [_TYPES.get(type(c), "number") for c in _choices([option])]
        if not declared:
            return {}
        types += [declared] if isinstance(declared, str) else declared
    return dict.fromkeys(types)


def _has_type(value: object, types: dict[str, None]) -> bool:
    kind = _TYPES[type(value)]
    return kind in types or (kind == "integer" and "number" in types)
