"""Stored tool calls and results, in a form that a strict API takes whatever they hold."""

import hashlib
import re
from functools import lru_cache

import msgspec

from harness.models.records import Model
from harness.quoting import from_host
from harness.sessions.events import Image, Input, ToolCall, ToolResult

_OBJECT = msgspec.json.Decoder(dict)
_IDENTIFIER = re.compile(r"[A-Za-z0-9_-]{1,64}")
_IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")
_UNSEEN = from_host("This result has images that you cannot see.")
_UNSEEN_PICTURE = from_host("You cannot see that picture.")


def arguments_of(call: ToolCall) -> str:
    """The very text that was received, or `{}` if that is not a JSON object."""
    try:
        _OBJECT.decode(call.arguments)
    except (msgspec.DecodeError, RecursionError):
        return "{}"
    return call.arguments


def shown_to(model: Model, entry: Input | ToolResult) -> Input | ToolResult:
    """With a sentence in place of the images that this model would refuse."""
    images = tuple(each for each in entry.images if model.images and each.mime in _IMAGE_TYPES)
    if len(images) == len(entry.images):
        return entry
    if isinstance(entry, Input):
        text = f"{entry.text}\n{_UNSEEN_PICTURE}"
        return msgspec.structs.replace(entry, text=text, images=images)
    return msgspec.structs.replace(entry, content=f"{entry.content}\n{_UNSEEN}", images=images)


def data_url(image: Image) -> str:
    return f"data:{image.mime};base64,{image.data}"


@lru_cache(maxsize=256)
def identifier(text: str) -> str:
    """The text itself if it is a plain identifier, else one that always stands for it."""
    if _IDENTIFIER.fullmatch(text):
        return text
    readable = "_".join(_IDENTIFIER.findall(text))[:24]
    return f"{readable}_{hashlib.sha256(text.encode()).hexdigest()[:12]}"
