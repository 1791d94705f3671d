"""Inputs that wait for a Session's next boundary."""

import re
from collections.abc import Sequence
from enum import StrEnum

from harness.ids import SessionId
from harness.quoting import is_from_host, quoted
from harness.sessions.events import Entry, Input, InputCause
from harness.store.transaction import Db, Tx

_STAMP_LINE = re.compile(
    r'\(\w+ \w+ [\d-]{10} [\d:]{5} \S+\)|\(Use the functions [\w, ]+ on ".*"\.\)'
    r"|\(Reply in \w+, unless asked otherwise\.\)"
)


class InputMode(StrEnum):
    INJECT = "inject"  # Context for whichever step comes next. It starts no turn.
    STEER = "steer"  # For the next step, starting a turn if none is open.
    FOLLOWUP = "followup"  # For a turn of its own, after the open one.


def time_stamp(now: str, language: str | None, folders: Sequence[str], tools: str) -> Input:
    """To follow plain messages. It has no mark of the Host's, which small models would imitate."""
    lines = [f"(Sent {now})"]
    if language:
        lines.append(f"(Reply in {language}, unless asked otherwise.)")
    if folders:
        lines.append(f"(Use the functions {tools} on {', '.join(map(quoted, folders))}.)")
    return Input("\n".join(lines), InputCause.HOST, joins=True)


def is_by_the_human(entry: Input) -> bool:
    """Whether it is their own words, as they wrote them in their DM."""
    return entry.cause is InputCause.HUMAN and not is_from_host(entry.text)


def is_time_stamp(text: str) -> bool:
    return all(map(_STAMP_LINE.fullmatch, text.split("\n")))


def without_time_stamp(text: str) -> str:
    """A text that is nothing else stays as it is."""
    lines = text.split("\n")
    while len(lines) > 1 and (not lines[-1] or is_time_stamp(lines[-1])):
        lines.pop()
    return "\n".join(lines)


def with_unopened_files(entries: Sequence[Entry]) -> list[int]:
    """The Source Events to look into before the next request, oldest first."""
    found: list[int] = []
    for entry in reversed(entries):
        if type(entry) is not Input or entry.opened:
            break
        if entry.has_files:
            found[:0] = entry.sources
    return found


def queue(tx: Tx, session_id: SessionId, mode: InputMode, entry: Input) -> None:
    tx.insert(
        "session_inputs", session_id=session_id, mode=mode, cause=entry.cause, text=entry.text
    )


def waiting(db: Db, session_id: SessionId) -> set[InputMode]:
    modes = db.column("SELECT DISTINCT mode FROM session_inputs WHERE session_id = ?", session_id)
    return set(map(InputMode, modes))


def wants_turn(db: Db, session_id: SessionId) -> bool:
    return bool(waiting(db, session_id) - {InputMode.INJECT})


def take(tx: Tx, session_id: SessionId, *, new_turn: bool) -> list[Input]:
    """Remove and return what is due at this boundary, oldest first."""
    rows = tx.rows(
        """DELETE FROM session_inputs WHERE session_id = ? AND (? OR mode != 'followup')
           RETURNING input_id, text, cause""",
        session_id,
        new_turn,
    )
    return [Input(text, InputCause(cause)) for _, text, cause in sorted(rows)]
