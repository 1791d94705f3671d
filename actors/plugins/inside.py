"""What runs in a plugin's process. Only text goes back, so the host never imports a plugin."""

import asyncio
import inspect
import re
import traceback
from collections.abc import Callable
from functools import cache
from importlib.metadata import EntryPoint
from typing import Any, NamedTuple

import msgspec

from actors.toolbox.tool import Tool
from harness.errors import Refusal
from harness.plugins import Caller, ToolError, Toolset
from harness.plugins.records import PluginOffer

MAX_RESULT_BYTES = 2**20

_NAME = re.compile("(?!mcp)[a-z][a-z0-9_]{0,63}")


class Outcome(NamedTuple):
    text: str  # JSON, or with a `code` what went wrong.
    code: str | None = None
    trace: str | None = None  # For the log.


def describe(target: str) -> Outcome:
    def offer() -> PluginOffer:
        toolset, tools = _load(target)
        names = ("summary", "open_to", "secrets", "timeout_seconds")
        given = {name: getattr(toolset, name) for name in names}
        specs = [each.spec for each in tools.values()]
        return msgspec.convert(given | {"tools": specs}, PluginOffer)

    return _outcome(offer)


def call(target: str, name: str, arguments: str, caller: Caller) -> Outcome:
    def result() -> object:
        if (tool := _load(target)[1].get(name)) is None:
            raise Refusal("unknown-tool", "Its plugin no longer has that tool.")
        return _runner().run(tool.function(caller, **tool.parse(arguments)))

    return _outcome(result)


def _outcome(work: Callable[[], object]) -> Outcome:
    try:
        encoded = msgspec.json.encode(work())
    except ToolError as error:
        return Outcome(str(error)[:MAX_RESULT_BYTES], "plugin-error")
    except Refusal as refusal:
        return Outcome(refusal.message, refusal.code)
    except BaseException as error:  # Also `sys.exit`, and a cancellation that it has let out.
        what, trace = f"{type(error).__name__}: {error}", traceback.format_exc()
        return Outcome(what[:MAX_RESULT_BYTES], "tool-failed", trace[-MAX_RESULT_BYTES:])
    if len(encoded) > MAX_RESULT_BYTES:
        return Outcome(
            f"Its result has over {MAX_RESULT_BYTES:,} bytes. Ask for less.", "too-large"
        )
    return Outcome(encoded.decode())


@cache
def _runner() -> asyncio.Runner:
    """One loop for all calls, so that a plugin can keep a client or a pool between them."""
    return asyncio.Runner()


@cache
def _load(target: str) -> tuple[Toolset, dict[str, Tool]]:
    toolset = EntryPoint("", target, "").load()
    if not isinstance(toolset, Toolset):
        raise ToolError(f"{target} is not a harness.plugins.Toolset")
    tools: dict[str, Tool] = {}
    for tool in map(_as_tool, toolset.tools):
        if rival := next((n for n in tools if n.replace("_", "") == tool.name.replace("_", "")), 0):
            raise ToolError(f"its tool {tool.name} clashes with its tool {rival}")
        tools[tool.name] = tool
    return toolset, tools


def _as_tool(function: Callable[..., Any]) -> Tool:
    name = getattr(function, "__name__", repr(function))
    if not inspect.iscoroutinefunction(function) or not inspect.getdoc(function):
        raise ToolError(f"{name} must be an async function with a docstring")
    if not _NAME.fullmatch(name):
        raise ToolError(f"{name} must be named in a to z, digits and _, and not start with mcp")
    given = list(inspect.signature(function).parameters.values())
    is_shaped = given and given[0].kind <= given[0].POSITIONAL_OR_KEYWORD
    if not is_shaped or any(each.kind is not each.KEYWORD_ONLY for each in given[1:]):
        raise ToolError(f"{name} must take (caller, *, ...), with only keywords after the caller")
    if {"return", *(each.name for each in given[1:])} - function.__annotations__.keys():
        raise ToolError(f"{name} must have types for its keywords and for its result")
    if '"$ref":' in (tool := Tool(function)).spec.parameters:
        raise ToolError(f"{name} must not nest a record in a union or a dict")
    return tool
