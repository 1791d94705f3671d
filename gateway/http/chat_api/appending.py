"""A stream can only append, while a draft can be taken back or begin again."""

import re

from harness.orchestration.speaking import STAY_SILENT

GAP = "\n\n"


class Appender:
    """Turns drafts and messages into deltas. What a draft has shown is not shown again."""

    def __init__(self) -> None:
        self._shown = ""  # Of drafts, since the last message.
        self._gap = ""

    def draft(self, so_far: str) -> str:
        text = so_far.strip()
        may_be_silence = len(text) < 40 and STAY_SILENT.startswith(re.sub(r"\W", "", text).lower())
        return "" if may_be_silence or self._shown.startswith(text) else self._advance(text)

    def message(self, text: str) -> str:
        delta = self._advance(text) if text else ""
        self._shown = ""
        return delta

    def _advance(self, text: str) -> str:
        goes_on = self._shown and text.startswith(self._shown)
        delta = text[len(self._shown) :] if goes_on else self._gap + text
        self._shown, self._gap = text, GAP
        return delta
