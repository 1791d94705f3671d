"""Trying a model the way a turn uses it: a tool call, and then that call's result."""

import time
from typing import NamedTuple

from msgspec import structs

from actors.lenient import names
from actors.lenient.reply import BROKEN
from actors.models.caller import ModelCaller
from actors.models.fault import ModelFault
from actors.models.prompt import Prompt
from harness.models.presets import PRESETS
from harness.models.records import Model
from harness.sessions.events import (
    Entry,
    EpochStarted,
    Input,
    InputCause,
    Response,
    ToolCall,
    ToolResult,
    ToolSpec,
    Usage,
)

# The example that every model has been trained on, so that even a small one is brief.
_TOOL = ToolSpec(
    "get_weather",
    "Get the current weather in a city.",
    '{"type":"object","properties":{"city":{"type":"string"}},"required":["city"]}',
)
_SYSTEM = "Use your tools, and answer in one short sentence."
_INPUT = Input("What is the weather in Oslo?", InputCause.HOST)
_STAND_IN = ToolCall("", _TOOL.name, '{"city":"Oslo"}')
_RESULT = '{"sky":"clear"}'
_LOCAL_OUTPUT_TOKENS = 1024  # A local server lets a model that rambles fill its whole context.


class Trial(NamedTuple):
    model: Model  # With what its server reported.
    seconds: float
    usage: Usage | None  # Of both calls.
    called_tool: bool


async def probe(caller: ModelCaller, model: Model) -> Trial:
    """Two tiny calls, and no retries. Raises ModelFault.

    Most mismatches show only in the second, which sends back the model's call and reasoning. If
    the model made no call, it is given one.
    """
    began = time.perf_counter()
    caller.look_ups.expire(model)
    prompt = Prompt(_bounded(model), EpochStarted(model.origin, "", _SYSTEM, (_TOOL,)), "probe", 0)
    first = await caller.respond(prompt, [_INPUT], may_retry=_never)
    asked = _with_calls(first)
    entries: list[Entry] = [_INPUT, asked]
    entries += [ToolResult(call.id, _RESULT) for call in asked.calls]
    second = await caller.respond(prompt, entries, may_retry=_never)
    return Trial(
        structs.replace(model, reported=caller.look_ups.reported(model)),
        time.perf_counter() - began,
        _sum(first.usage, second.usage),
        any(map(_would_run, first.calls)),
    )


async def _never(fault: ModelFault, wait: float) -> bool:
    return False


def _would_run(call: ToolCall) -> bool:
    return bool(names.resolve(call.name, [_TOOL.name])) and not call.arguments.startswith(BROKEN)


def _bounded(model: Model) -> Model:
    is_local = model.preset and not PRESETS[model.preset].api_key_env
    if is_local and model.max_output_tokens is None:
        return structs.replace(model, max_output_tokens=_LOCAL_OUTPUT_TOKENS)
    return model


def _with_calls(response: Response) -> Response:
    """With at least one call, and with an id of its own for each, as a turn would give it."""
    blocks, used = [*response.blocks, *(() if response.calls else (_STAND_IN,))], {""}
    for index, block in enumerate(blocks):
        if isinstance(block, ToolCall):
            if block.id in used:
                blocks[index] = structs.replace(block, id=f"probe{index:04}")
            used.add(block.id)
    return structs.replace(response, blocks=tuple(blocks))


def _sum(first: Usage | None, second: Usage | None) -> Usage | None:
    if first is None or second is None:
        return first or second
    pairs = zip(structs.astuple(first), structs.astuple(second), strict=True)
    return Usage(*(None if a is None and b is None else (a or 0) + (b or 0) for a, b in pairs))
