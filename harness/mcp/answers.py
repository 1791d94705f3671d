"""What a server answered to a call, and how a model is shown it."""

import base64
import tempfile

import msgspec
from msgspec import Raw, Struct

from harness.errors import Refusal
from harness.sessions.events import Image
from harness.workspace import images

MAX_IMAGES = 4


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
