"""A story's messages as a model gets them."""

import re
from bisect import bisect_left, bisect_right
from typing import NamedTuple

from harness import cursors
from harness.ids import SessionId
from harness.quoting import quoted
from harness.store.transaction import Db

_HOST = re.compile(r"[\[\uff3b\u3010]\W{0,8}host\W{0,8}[\]\uff3d\u3011]", re.IGNORECASE)


class PromptLine(NamedTuple):
    by_assistant: bool
    text: str


def own_words(text: str) -> str:
    """Prose goes back unquoted, or the model would learn to write JSON. A card's greeting and an
    edit go the same way, so the Host's mark is taken out."""
    return _HOST.sub("(Host)", text)


def _line(role: str, text: str) -> PromptLine:
    return (
        PromptLine(True, own_words(text))
        if role == "assistant"
        else PromptLine(False, quoted({"user": text}))
    )


def as_of(db: Db, story_id: SessionId, first: int, end: int, seq: int) -> list[PromptLine]:
    """The messages from the position `first` up to `end`, as they stood at the event `seq`."""
    rows = db.rows(
        """SELECT role, text FROM story_messages
           WHERE story_id = ?1 AND since >= ?2 AND since < ?4 AND +position >= ?2 AND +position < ?3
           AND coalesce(until, ?4) >= ?4 ORDER BY position""",
        story_id,
        first,
        end,
        seq,
    )
    return [_line(role, text) for role, text in rows]


class RecentMessages:
    """The messages that no summary covers. A turn reads only what has changed since the last."""

    def __init__(self, story_id: SessionId) -> None:
        self.positions: list[int] = []
        self.lines: list[PromptLine] = []
        self._sums = [0]  # The tokens before each message, and after the last.
        self._story_id = story_id
        self._after = cursors.END
        self._revision = 0

    def update(self, db: Db, after: int, revision: int) -> None:
        """Hold the messages after the position `after`. `revision` is the story's."""
        stale = after + 1 if after < self._after else max(self._first_change(db), after + 1)
        first, end = bisect_right(self.positions, after), bisect_left(self.positions, stale)
        for column in (self.positions, self.lines):
            del column[end:], column[:first]
        del self._sums[end + 1 :], self._sums[:first]
        for position, size, role, text in db.rows(
            """SELECT position, tokens, role, text FROM story_messages INDEXED BY standing_messages
               WHERE story_id = ? AND position >= ? AND until IS NULL ORDER BY position""",
            self._story_id,
            stale,
        ):
            self.positions.append(position)
            self.lines.append(_line(role, text))
            self._sums.append(self._sums[-1] + size)
        self._after, self._revision = after, revision

    def tokens(self, first: int, end: int) -> int:
        return self._sums[end] - self._sums[first]

    def first_within(self, room: int, end: int) -> int:
        """The earliest index from which the messages up to `end` fit."""
        return bisect_left(self._sums, self._sums[end] - room, hi=end)

    def _first_change(self, db: Db) -> int:
        changed = db.value(
            """SELECT min(position) FROM (
                   SELECT +position AS position FROM story_messages
                   WHERE story_id = ?1 AND since > ?2
                   UNION ALL SELECT position FROM story_messages INDEXED BY hidden_messages
                   WHERE story_id = ?1 AND hidden AND until > ?2)""",
            self._story_id,
            self._revision,
        )
        return changed or cursors.END
