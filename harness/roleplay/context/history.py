"""A story's messages as a model gets them."""

import re
from typing import NamedTuple

from harness.ids import SessionId
from harness.quoting import quoted
from harness.store.transaction import Db, as_json

_HOST = re.compile(r"\[(\W{0,8}host\W{0,8})\]", re.IGNORECASE)


class Line(NamedTuple):
    by_assistant: bool
    text: str


class Standing(NamedTuple):
    position: int
    tokens: int
    since: int


def own_words(text: str) -> str:
    """Prose goes back unquoted, or the model would learn to write JSON. A card's greeting and an
    edit go the same way, so the Host's mark is taken out."""
    return _HOST.sub(r"(\1)", text) if "[" in text else text


def _line(role: str, text: str) -> Line:
    return (
        Line(True, own_words(text)) if role == "assistant" else Line(False, quoted({"user": text}))
    )


def standing(db: Db, story_id: SessionId, after: int) -> list[Standing]:
    rows = db.rows(
        """SELECT position, tokens, since FROM story_messages INDEXED BY standing_messages
           WHERE story_id = ? AND position > ? AND until IS NULL ORDER BY position""",
        *(story_id, after),
    )
    return list(map(Standing._make, rows))


def as_of(db: Db, story_id: SessionId, first: int, seq: int) -> dict[int, Line]:
    """By position, from `first` on."""
    rows = db.rows(
        """SELECT position, role, text FROM story_messages
           WHERE story_id = ?1 AND since >= ?2 AND since < ?3 AND +position >= ?2
           AND coalesce(until, ?3) >= ?3 ORDER BY position""",
        *(story_id, first, seq),
    )
    return {position: _line(role, text) for position, role, text in rows}


class Recall:
    """Keeps the lines of the last turn. A version of a message never changes, so a turn reads and
    quotes only what is new."""

    def __init__(self, story_id: SessionId) -> None:
        self._story_id = story_id
        self._lines: dict[int, Line] = {}

    def lines(self, db: Db, wanted: list[Standing]) -> dict[int, Line]:
        """By position."""
        known = self._lines
        for since, role, text in db.rows(
            """SELECT since, role, text FROM story_messages
               WHERE story_id = ? AND since IN (SELECT value FROM json_each(?))""",
            *(self._story_id, as_json([since for _, _, since in wanted if since not in known])),
        ):
            known[since] = _line(role, text)
        if len(known) > 2 * len(wanted):
            self._lines = {since: known[since] for _, _, since in wanted}
        return {position: known[since] for position, _, since in wanted}
