"""The OpenRPC document, generated from the method registry."""

from collections.abc import Mapping
from functools import cache
from importlib.metadata import version
from typing import Any

import msgspec

from gateway.protocol import NOTIFICATIONS
from gateway.rpc.registry import Method


@cache
def product_version() -> str:
    return version("botharness")


def openrpc(methods: Mapping[str, Method]) -> dict[str, Any]:
    named = sorted(methods.items())
    types = [kind for _, m in named for kind in (m.signature.parameters, m.signature.result)]
    schemas, components = msgspec.json.schema_components(
        [*types, *NOTIFICATIONS.values()],
        ref_template="#/components/schemas/{name}",
        schema_hook=lambda _: {"description": "Any JSON value."},
    )
    remaining = iter(schemas)
    described = []
    for name, method in named:
        parameters = components.pop(next(remaining)["$ref"].rpartition("/")[2])
        params = [
            {"name": param, "required": param in parameters["required"], "schema": schema}
            for param, schema in parameters["properties"].items()
        ]
        described.append(
            {
                "name": name,
                "description": method.signature.description,
                "paramStructure": "by-name",
                "params": params,
                "result": {"name": "result", "schema": next(remaining)},
            }
        )
    return {
        "openrpc": "1.3.2",
        "info": {"title": "BotHarness", "version": product_version()},
        "methods": described,
        "components": {"schemas": components},
        "x-notifications": dict(zip(NOTIFICATIONS, remaining, strict=True)),
    }
