"""A Session's latest doings, in a few lines for another model to read."""

from harness.ids import SessionId
from harness.quoting import clip
from harness.sessions import log
from harness.sessions.events import Event, Input, Response, ToolResult, TurnEnded
from harness.store.transaction import Db

_EVENTS = 4
_CHARACTERS_EACH = 3000


def recent(db: Db, session_id: SessionId) -> list[str]:
    lines = [_describe(logged.event) for logged in log.page(db, session_id, 3 * _EVENTS).events]
    return [clip(line, _CHARACTERS_EACH) for line in lines if line][-_EVENTS:]


def _describe(event: Event) -> str | None:
    match event:
        case Input():
            return f"input: {event.text}"
        case Response():
            calls = (f"{call.name}({call.arguments})" for call in event.calls)
            return " ".join(filter(None, ["model:", event.text, *calls]))
        case ToolResult():
            return f"result: {event.content}"
        case TurnEnded():
            return f"turn {event.outcome}" + (f": {event.failure.detail}" if event.failure else "")
        case _:
            return None
