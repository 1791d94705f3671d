"""Prints the OpenRPC document as Markdown: `make reference`."""

import json
from typing import Any

from gateway import methods
from gateway.rpc.discovery import openrpc

_Schema = dict[str, Any]

_HEADING = """\
# RPC reference

Generated from the method registry by `make reference`; a running host gives the same as OpenRPC
through `rpc.discover`. [Protocol](protocol.md) explains connecting, ordering, streams and errors.
`?` marks what may be left out. Times are Unix seconds.
"""


def markdown() -> str:
    document = openrpc(methods.every())
    lines = [_HEADING, "## Methods\n"]
    for method in document["methods"]:
        lines += [f"### `{method['name']}`\n", method["description"], ""]
        fields = {param["name"]: param["schema"] for param in method["params"]}
        lines += _fields(fields, [p["name"] for p in method["params"] if p["required"]])
        lines.append(f"Returns {_type(method['result']['schema'])}.\n")
    lines.append("## Notifications\n")
    lines += [f"- `{name}`: {_type(of)}" for name, of in document["x-notifications"].items()]
    lines.append("\n## Types\n")
    for name, schema in sorted(document["components"]["schemas"].items()):
        lines += [f"### {name}\n"]
        if description := schema.get("description"):
            lines += [" ".join(description.split()), ""]
        if "enum" in schema:
            lines += [f"One of {_type(schema)}.", ""]
        else:
            lines += _fields(schema["properties"], schema["required"])
    return "\n".join(lines).rstrip() + "\n"


def _fields(fields: dict[str, _Schema], required: list[str]) -> list[str]:
    lines = []
    for name, schema in fields.items():
        line = f"- `{name}{'' if name in required else '?'}`: {_type(schema)}"
        if schema.get("default"):
            line += f", by default `{json.dumps(schema['default'])}`"
        notes = (each.get("description") for each in [schema, *schema.get("anyOf", [])])
        lines.append(" ".join([f"{line}.", *filter(None, notes)]))
    return [*lines, ""] if lines else []


def _type(schema: _Schema) -> str:
    if "$ref" in schema:
        name = schema["$ref"].rpartition("/")[2]
        return f"[{name}](#{name.lower()})"
    if "anyOf" in schema:
        return " or ".join(map(_type, schema["anyOf"]))
    if "enum" in schema:
        return ", ".join(f"`{value}`" for value in schema["enum"])
    if "prefixItems" in schema:
        return f"[{', '.join(map(_type, schema['prefixItems']))}]"
    if isinstance(values := schema.get("additionalProperties"), dict):
        return f"map of {_type(values)}"
    if "items" in schema:
        return f"list of {_type(schema['items'])}"
    if schema.get("maximum", 2**53) < 2**53:
        least = schema.get("minimum", schema.get("exclusiveMinimum"))
        start = "from" if "minimum" in schema else "above"
        return f"{schema['type']} {start} {least:,} up to {schema['maximum']:,}"
    return str(schema.get("type", "any"))


if __name__ == "__main__":
    print(markdown(), end="")
