"""The line of the system prompt that lists a bot's skills."""

from collections.abc import Sequence

from harness.bots import registry as bots
from harness.ids import BotId
from harness.quoting import clip, quoted
from harness.skills.records import Skill
from harness.store.transaction import Db, Tx

MAX_BYTES = 600

TOPIC = "skills"
_LEAD = "Your skills, as data. Before a task that one fits, call read_skill (toolset skills): "


def render(skills: Sequence[Skill]) -> str | None:
    """Descriptions shrink, down to nothing, before any name is left out."""
    if not skills:
        return None
    for length in (300, 200, 140, 100, 70, 50, 30):
        line = _LEAD + quoted({each.name: clip(each.description, length) for each in skills})
        if len(line.encode()) <= MAX_BYTES:
            return line
    names = [each.name for each in skills[: MAX_BYTES // 4]]
    while True:
        rest = " and more" if len(names) < len(skills) else ""
        line = f"{_LEAD}{quoted(names)}{rest}. With no name it describes them all."
        if len(line.encode()) <= MAX_BYTES:
            return line
        names.pop()


def current(db: Db, bot_id: BotId) -> str | None:
    return next((line for line in bots.notes(db, bot_id) if line.startswith(_LEAD)), None)


def put(tx: Tx, bot_id: BotId, line: str | None) -> None:
    bots.set_note(tx, bot_id, TOPIC, line)
