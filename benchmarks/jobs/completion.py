"""A chat completion, put together from the body of a response, streamed or not."""

import json
from dataclasses import dataclass, field
from typing import Any


@dataclass
class Completion:
    text: str = ""
    calls: dict[int, dict[str, Any]] = field(default_factory=dict)
    usage: dict[str, Any] = field(default_factory=dict)
    error: object = None

    @property
    def message(self) -> dict[str, Any]:
        calls = {"tool_calls": list(self.calls.values())} if self.calls else {}
        return {"role": "assistant", "content": self.text, **calls}


def read_completion(body: bytes) -> Completion:
    """A body that was cut short gives as much as it holds."""
    events = [line[5:] for line in body.splitlines() if line.startswith(b"data:")]
    completion = Completion()
    for event in events or [body]:
        try:
            chunk = json.loads(event)
        except ValueError:
            continue
        completion.usage = chunk.get("usage") or completion.usage
        completion.error = chunk.get("error") or completion.error
        for choice in chunk.get("choices") or []:
            _add(completion, choice.get("delta") or choice.get("message") or {})
    return completion


def _add(completion: Completion, part: dict[str, Any]) -> None:
    completion.text += part.get("content") or ""
    for place, piece in enumerate(part.get("tool_calls") or []):
        empty = {"id": piece.get("id"), "type": "function"}
        call = completion.calls.setdefault(piece.get("index", place), empty)
        function = call.setdefault("function", {"name": "", "arguments": ""})
        for key in function:
            function[key] += piece.get("function", {}).get(key) or ""
