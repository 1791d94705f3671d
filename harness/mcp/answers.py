"""What a server answered to a call, and how a model is shown it."""

import base64
import re
import tempfile
from collections.abc import Iterator
from contextlib import suppress

import msgspec
from msgspec import Raw, Struct

from harness.errors import Refusal
from harness.sessions.events import Image
from harness.workspace import images

MAX_IMAGES = 4

_MOST_COMPARED = 10**7
_WORD = re.compile(r"-?[A-Za-z0-9_]+(?:\.[0-9]+)?|[^\0-\x7f]+")


class Answer(Struct, frozen=True):
    """Free of the server's secrets."""

    text: str
    structured: str | None  # JSON that says more than the text does.
    images: list[str]  # In Base64, and not checked yet.
    others: list[str]  # The types of what no model can be shown, such as audio.
    is_error: bool


class Shown(Struct, omit_defaults=True):
    result: Raw | str
    structured: Raw | str | None = None
    not_shown: list[str] = []


def said_once(text: str, structured: object) -> tuple[str, object]:
    """Servers are asked to send structured content as text too, and do so in many shapes.

    Both stay only if each holds something that the other lacks.
    """
    with suppress(ValueError, RecursionError):
        if msgspec.json.decode(text) == structured:
            return text, None
    if not text or structured is None:
        return text, structured
    values, words = set(_values(structured)), set(_WORD.findall(text.lower()))
    is_large = len(values) * len(text) > _MOST_COMPARED

    def is_said(value: str) -> bool:
        """A 1 is not said by a 10. Whole words are also quick to find."""
        if is_large or (value.isascii() and _WORD.fullmatch(value)):
            return words.issuperset(_WORD.findall(value.lower()))
        return value in text or msgspec.json.encode(value)[1:-1].decode() in text

    if all(map(is_said, values)):
        return text, None
    return ("" if any(text in value for value in values) else text), structured


def _values(structured: object) -> Iterator[str]:
    """Its texts and numbers. The type of a block of content is none."""
    waiting = [structured]
    while waiting:
        match each := waiting.pop():
            case dict():
                waiting += (
                    value for key, value in each.items() if (key, value) != ("type", "text")
                )
            case list():
                waiting += each
            case str():
                yield each
            case int() | float():
                yield str(each)


def shown(answer: Answer, images_shown: int) -> Shown:
    texts = [_compact(text) for text in (answer.text, answer.structured) if text] or [""]
    missing = answer.others + ["image"] * (len(answer.images) - images_shown)
    return Shown(texts[0], texts[1] if texts[1:] else None, list(dict.fromkeys(missing)))


def pictures(encoded: list[str]) -> list[Image]:
    """Those that can be read, as models take them. This is for a worker process."""
    return [picture for each in encoded if (picture := _picture(each))]


def _picture(encoded: str) -> Image | None:
    with tempfile.TemporaryFile() as file:
        try:
            file.write(base64.b64decode(encoded))
            file.seek(0)
            return images.load(file.fileno())
        except (ValueError, Refusal):
            return None


def _compact(text: str) -> Raw | str:
    """JSON inside a string would cost a token for each quote and each indent."""
    try:
        return Raw(msgspec.json.format(text, indent=-1)) if text[0] in "{[" else text
    except (ValueError, RecursionError):
        return text
