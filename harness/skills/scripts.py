"""A third party's scripts, as text for the Human to read before installing them."""

import re

from harness import decoding
from harness.quoting import clip, visible
from harness.skills.records import Script
from harness.workspace.paths import printable

MAX_CHARACTERS = 50_000
MAX_CHARACTERS_IN_ALL = 200_000

_NAME = re.compile(r".*\.(py|sh|bash|zsh|[cm]?js|ts|rb|pl|php|ps1)", re.DOTALL | re.IGNORECASE)


def is_script(name: str, content: bytes, *, is_program: bool) -> bool:
    return is_program or content.startswith(b"#!") or bool(_NAME.fullmatch(name))


def readable(text: str) -> str:
    """With nothing in it hidden from the reader."""
    return visible(text.replace("\r\n", "\n"))


class Scripts:
    """Those of one offer share the room for their text."""

    def __init__(self) -> None:
        self._room = MAX_CHARACTERS_IN_ALL

    def shown(self, path: str, content: bytes) -> Script:
        room = min(self._room, MAX_CHARACTERS)
        start = content[: 4 * room]
        is_all = len(start) == len(content)
        decoded = decoding.decode(start, whole=is_all)
        text = readable(decoded.text) if decoded else ""
        self._room -= min(len(text), room)
        is_whole = is_all and decoded is not None and len(text) <= room
        return Script(clip(visible(printable(path)), 120), text[:room], is_whole)
