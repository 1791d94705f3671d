"""Estimating tokens without a tokenizer. It errs on the high side, in any language."""

from functools import lru_cache

from harness.sessions.events import (
    Entry,
    EpochStarted,
    Input,
    Response,
    ToolCall,
    ToolResult,
    ToolSpec,
)

_FRAMING = 8
IMAGE = 1600


def of_text(text: str) -> int:
    """Three ASCII characters to a token; other scripts, two bytes."""
    if text.isascii():
        return len(text) // 3 + 1
    plain = len(text.encode("ascii", "ignore"))
    return plain // 3 + (len(text.encode()) - plain) // 2 + 1


def of_entry(entry: Entry) -> int:
    if type(entry) is Input:
        return of_text(entry.text) + IMAGE * len(entry.images) + _FRAMING
    if type(entry) is ToolResult:
        return of_text(entry.content) + IMAGE * len(entry.images) + _FRAMING
    assert isinstance(entry, Response)
    total = 0
    for block in entry.blocks:
        text = block.arguments + block.name if isinstance(block, ToolCall) else block.text
        total += of_text(text) + _FRAMING
    return total


@lru_cache(maxsize=64)
def of_tools(tools: tuple[ToolSpec, ...]) -> int:
    return sum(of_text(tool.name + tool.description + tool.parameters) + _FRAMING for tool in tools)


def of_epoch(epoch: EpochStarted) -> int:
    return of_text(epoch.system) + of_tools(epoch.tools)
