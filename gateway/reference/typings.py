"""Prints the OpenRPC document as TypeScript declarations, for `tsc` to check the web client."""

import json
from typing import Any

from gateway import methods
from gateway.rpc.discovery import openrpc

_Schema = dict[str, Any]

_PRIMITIVES = {"integer": "number", "object": "Record<string, any>"}


def declarations() -> str:
    document = openrpc(methods.every())
    lines = ["// Generated from the method registry by `make reference`.", ""]
    for name, schema in sorted(document["components"]["schemas"].items()):
        lines.append(f"export type {name} = {_type(schema)};")
    lines.append("export interface Methods {")
    for method in document["methods"]:
        params = {
            "properties": {each["name"]: each["schema"] for each in method["params"]},
            "required": [each["name"] for each in method["params"] if each["required"]],
        }
        lines.append(
            f'  "{method["name"]}": [{_type(params)}, {_type(method["result"]["schema"])}];'
        )
    lines += ["}", "export interface Notifications {"]
    lines += [f'  "{name}": {_type(of)};' for name, of in document["x-notifications"].items()]
    return "\n".join([*lines, "}", ""])


def _type(schema: _Schema) -> str:
    if "$ref" in schema:
        return str(schema["$ref"].rpartition("/")[2])
    if "anyOf" in schema:
        return " | ".join(map(_type, schema["anyOf"]))
    if "enum" in schema:
        return " | ".join(map(json.dumps, schema["enum"]))
    if "properties" in schema:
        fields = (
            f"{json.dumps(name)}{'' if name in schema['required'] else '?'}: {_type(each)}"
            for name, each in schema["properties"].items()
        )
        return f"{{ {'; '.join(fields)} }}"
    if "prefixItems" in schema:
        return f"[{', '.join(map(_type, schema['prefixItems']))}]"
    if "items" in schema:
        return f"Array<{_type(schema['items'])}>"
    if isinstance(values := schema.get("additionalProperties"), dict):
        return f"Record<string, {_type(values)}>"
    kind: str = schema.get("type", "any")
    return _PRIMITIVES.get(kind, kind)


if __name__ == "__main__":
    print(declarations(), end="")
