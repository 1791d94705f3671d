"""Telling a model of its skills.

That it has some is a line of the system prompt. Which they are is a standing fact, so that a change
costs no cache.
"""

from collections.abc import Sequence
from functools import lru_cache

from harness.bots import registry as bots
from harness.ids import BotId
from harness.quoting import clip, quoted
from harness.sessions.facts import StandingFact
from harness.skills.records import Skill
from harness.store.transaction import Db, Tx

TOPIC = "skills"
LINE = "Before a task that one of your skills fits, call read_skill and do as it says."

_LEAD = "Your skills, as data"
_MORE = "…and more: read_skill with no name lists them all."


def room(window: int) -> int:
    """In bytes. That is about 3% of a window, which is in tokens."""
    return min(max(window // 8, 600), 24_000)


def standing(skills: Sequence[Skill], window: int) -> StandingFact:
    return StandingFact(TOPIC, _LEAD, _items(tuple(skills), room(window)))


def current(db: Db, bot_id: BotId) -> str | None:
    return next(iter(bots.notes(db, bot_id, (TOPIC,))), None)


def put(tx: Tx, bot_id: BotId, line: str | None) -> None:
    bots.set_note(tx, bot_id, TOPIC, line)


@lru_cache(64)
def _items(skills: tuple[Skill, ...], limit: int) -> Sequence[str]:
    """The longest descriptions shrink first. Then they all go, before any name is left out."""
    for length in (1024, 700, 500, 400, 300, 240, 200, 160, 120, 90, 60):
        items = [f"{each.name}: {clip(each.description, length)}" for each in skills]
        if sum(map(_size, items)) <= limit:
            return items
    names = [each.name for each in skills]
    size = sum(map(_size, [*names, _MORE]))
    while size > limit:
        size -= _size(names.pop())
    return [*names, _MORE]


def _size(item: str) -> int:
    return len(quoted(item).encode()) + 1
