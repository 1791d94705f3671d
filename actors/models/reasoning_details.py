"""OpenRouter's `reasoning_details`: the signed reasoning of the model behind it.

Each detail is one Reasoning block. Its `signature` is the detail as JSON, with the readable text
left empty, so that the text is stored once.
"""

from collections.abc import Iterable

import msgspec

from actors.models.reply import ReasoningPart, ResponseBuilder
from harness.sessions.events import Reasoning

WIRE_NAME = "reasoning_details"

Detail = dict[str, object]


class ReasoningDetails:
    """Joins the fragments of a detail, since a signature holds only for its whole text."""

    def __init__(self, reply: ResponseBuilder) -> None:
        self._reply = reply
        self._part: ReasoningPart | None = None
        self._fields: Detail = {}

    def take(self, fragments: Iterable[Detail]) -> bool:
        """Returns whether they held text, which the `reasoning` beside them only repeats."""
        had_text = False
        for fragment in fragments:
            name = _text_field(fragment)
            text = fragment.get(name)
            if self._part is None or not self._continues(fragment, bool(text)):
                self._part, self._fields = self._reply.begin_reasoning(WIRE_NAME), {}
            if isinstance(text, str):
                self._reply.extend(self._part, text)
                had_text |= bool(text)
                fragment = {**fragment, name: ""}
            known = self._fields
            self._fields = known | {k: v for k, v in fragment.items() if v or k not in known}
            if self._fields != known:
                self._reply.sign(self._part, msgspec.json.encode(self._fields).decode())
        return had_text

    def _continues(self, fragment: Detail, has_text: bool) -> bool:
        known = self._fields
        is_closed = "data" in known or (has_text and known.get("signature"))
        return not is_closed and all(
            fragment.get(name) is None or known.get(name) in (None, fragment[name])
            for name in ("type", "index", "id")
        )


def detail_of(block: Reasoning) -> Detail:
    """As it was received. The block must have its signature."""
    detail = msgspec.json.decode(block.signature or "", type=Detail)
    return {**detail, _text_field(detail): block.text} if block.text else detail


def _text_field(detail: Detail) -> str:
    return "summary" if detail.get("type") == "reasoning.summary" else "text"
