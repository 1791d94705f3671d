"""One rolling summary stands for the messages that no longer fit.

It is renewed when the history has filled its room, and then frees half of that. So it costs one
call in many turns, and in between the front of the context stays as it is.
"""

from typing import NamedTuple

from harness.ids import SessionId
from harness.quoting import clip, from_host
from harness.roleplay.stories import notes
from harness.roleplay.stories.context import wording
from harness.sessions import tokens
from harness.store.transaction import Db

_LONGEST_TOKENS = 2000
_SHORTEST_TOKENS = 60
_ASKING_TOKENS = 200


class Unsummarised(NamedTuple):
    positions: list[int]
    tokens: int


class SummaryRequest(NamedTuple):
    text: str
    through: int
    budget: int

    def answered(self, text: str) -> notes.Summarised:
        return notes.Summarised(self.through, _within(text, self.budget))


def newest(db: Db, story_id: SessionId, at_most: int) -> notes.Summarised:
    rows = db.rows(
        """SELECT through, text FROM story_summaries WHERE story_id = ? AND through <= ?
           ORDER BY through DESC LIMIT 1""",
        story_id,
        at_most,
    )
    return notes.Summarised(*rows[0]) if rows else notes.Summarised(0, "")


def request(
    db: Db,
    story_id: SessionId,
    earlier: notes.Summarised,
    covered: Unsummarised,
    room: int,
    limit: int,
) -> SummaryRequest | None:
    """Takes as many of `covered` as fit `limit`. None if a summary would have no room."""
    budget = min(room // 4, _LONGEST_TOKENS)
    if budget < _SHORTEST_TOKENS or not covered.positions:
        return None
    before = _within(earlier.text, limit // 3)
    lines = [{"earlier_summary": before}] if before else []
    left = limit - _ASKING_TOKENS - tokens.of_text(before)
    # After an edit far back there is much to catch up on, so each turn's own summary must do.
    column = "run_summary" if covered.tokens > 3 * left else "text"
    sql = f"""SELECT role, {column} FROM story_messages INDEXED BY standing_messages
              WHERE story_id = ? AND position = ? AND until IS NULL"""
    through, most = 0, left
    for position in covered.positions:
        ((role, text),) = db.rows(sql, story_id, position)
        text = _within(text, most)
        left -= tokens.of_text(text) + 8
        if left < 0 and through:
            break
        lines.append({"user" if role == "user" else "storyteller": text})
        through = position
    return SummaryRequest(
        from_host(wording.SUMMARISE.format(words=budget // 3), *lines), through, budget
    )


def _within(text: str, budget: int) -> str:
    while (size := tokens.of_text(text)) > max(budget, 2):
        text = clip(text, max(len(text) * max(budget, 2) // size - 1, 1))
    return text
