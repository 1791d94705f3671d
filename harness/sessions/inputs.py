"""Inputs that wait for a Session's next boundary."""

import re
from enum import StrEnum

from harness.ids import SessionId
from harness.sessions.events import Input, InputCause
from harness.store.transaction import Db, Tx

_TIME_STAMP = re.compile(r"\(Sent \w+ [\d-]{10} [\d:]{5} \S+\)")


class InputMode(StrEnum):
    INJECT = "inject"  # Context for whichever step comes next. It starts no turn.
    STEER = "steer"  # For the next step, starting a turn if none is open.
    FOLLOWUP = "followup"  # For a turn of its own, after the open one.


def time_stamp(now: str) -> Input:
    """To follow plain messages. It has no mark of the Host's, which small models would imitate."""
    return Input(f"(Sent {now})", InputCause.HOST, joins=True)


def is_time_stamp(text: str) -> bool:
    return bool(_TIME_STAMP.fullmatch(text))


def without_time_stamp(text: str) -> str:
    start = text.rfind("(Sent ")
    return text[:start] if start > 0 and is_time_stamp(text[start:]) else text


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
