"""One job's record: as text for reading, and with every request whole."""

from collections.abc import Iterator, Sequence
from itertools import takewhile
from operator import eq
from pathlib import Path
from typing import Any

import msgspec

from benchmarks.jobs.proxy import Call


def write_trace(
    stem: Path, faults: Sequence[str], conversation: Sequence[str], calls: Sequence[Call]
) -> None:
    verdict = f"FAILED: {'; '.join(faults)}" if faults else "DONE"
    text = "\n".join([verdict, "", *conversation, *_calls(calls), ""])
    whole = [{"request": call.request, "response": call.completion} for call in calls]
    stem.parent.mkdir(parents=True, exist_ok=True)
    stem.with_suffix(".txt").write_text(text, encoding="utf-8")
    stem.with_suffix(".json").write_bytes(msgspec.json.format(msgspec.json.encode(whole)))


def _calls(calls: Sequence[Call]) -> Iterator[str]:
    """Each call shows only what no call before it began with."""
    earlier: list[list[str]] = []
    for number, call in enumerate(calls, 1):
        tools = ", ".join(tool["function"]["name"] for tool in call.request.get("tools") or [])
        parts = [f"[tools] {tools}", *map(_shown, call.request["messages"])]
        known = max((_shared(parts, each) for each in earlier), default=0)
        completion = call.completion
        answer = _shown(completion.message)
        earlier.append([*parts, answer])
        yield f"\n===== Call {number}: {completion.usage.get('prompt_tokens')} tokens in"
        yield from parts[known:]
        yield f"----->\n{f'[error] {completion.error}' if completion.error else answer}"


def _shared(one: list[str], other: list[str]) -> int:
    return sum(takewhile(bool, map(eq, one, other)))


def _shown(message: dict[str, Any]) -> str:
    content = message.get("content") or ""
    if not isinstance(content, str):
        content = "\n".join(part.get("text", f"({part['type']})") for part in content)
    functions = [call["function"] for call in message.get("tool_calls") or []]
    called = "".join(f"\n  CALL {each['name']} {each['arguments']}" for each in functions)
    return f"[{message['role']}] {content}{called}"
