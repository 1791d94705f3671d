"""Stored tool calls, in a form that a strict API takes back whatever the model wrote."""

import hashlib
import re

import msgspec

from harness.sessions.events import ToolCall

_OBJECT = msgspec.json.Decoder(dict)
_IDENTIFIER = re.compile(r"[A-Za-z0-9_-]{1,64}")


def arguments_of(call: ToolCall) -> str:
    """The very text that was received, or `{}` if that is not a JSON object."""
    try:
        _OBJECT.decode(call.arguments)
    except (msgspec.DecodeError, RecursionError):
        return "{}"
    return call.arguments


def identifier(text: str) -> str:
    """The text itself if it is a plain identifier, else one that always stands for it."""
    if _IDENTIFIER.fullmatch(text):
        return text
    readable = "_".join(_IDENTIFIER.findall(text))[:24]
    return f"{readable}_{hashlib.sha256(text.encode()).hexdigest()[:12]}"
