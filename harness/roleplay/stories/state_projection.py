"""The projection of a story's state: the steps that survive, and their fold."""

from collections.abc import Sequence
from itertools import chain

import msgspec

from harness import cursors
from harness.errors import Refusal
from harness.ids import SessionId
from harness.roleplay.stories.state.records import MAX_STATE_BYTES, State, Step
from harness.roleplay.stories.state.steps import fold
from harness.store.transaction import Db, Tx, as_json

_EVENTS_BETWEEN_CHECKPOINTS = 400

_decode_state = msgspec.json.Decoder[State](State).decode
decode_steps = msgspec.json.Decoder(list[Step]).decode


def current(db: Db, story_id: SessionId) -> State:
    return _decode_state(
        db.value("SELECT state FROM story_states WHERE story_id = ?", story_id) or "{}"
    )


def without(db: Db, story_id: SessionId, position: int | None) -> State:
    """What `undo` would leave, if there is a position to undo from."""
    return _folded(db, story_id, position) if position else current(db, story_id)


def as_of(db: Db, story_id: SessionId, seq: int, replacing: int | None) -> State:
    """What `without` gave at the event `seq`."""
    if db.value("SELECT state_revision FROM stories WHERE story_id = ?", story_id) < seq:
        return without(db, story_id, replacing)
    rows = db.column(
        """SELECT steps FROM story_steps WHERE story_id = ?1 AND seq < ?2
           AND coalesce(until, ?2) >= ?2 AND NOT (owned AND seq >= ?3) ORDER BY seq""",
        story_id,
        seq,
        replacing or seq,
    )
    return fold({}, chain.from_iterable(map(decode_steps, rows)))


def require_room(state: State) -> None:
    if len(msgspec.json.encode(state)) > MAX_STATE_BYTES:
        raise Refusal("too-large", f"A story's state takes at most {MAX_STATE_BYTES:,} bytes.")


def take(tx: Tx, story_id: SessionId, seq: int, steps: Sequence[Step], *, owned: bool) -> None:
    state = as_json(fold(current(tx, story_id), steps))
    due = seq - _last_checkpoint(tx, story_id, seq) > _EVENTS_BETWEEN_CHECKPOINTS
    tx.insert(
        "story_steps",
        story_id=story_id,
        seq=seq,
        owned=owned,
        steps=as_json(steps),
        checkpoint=state if due else None,
    )
    _keep(tx, story_id, seq, state)


def undo(tx: Tx, story_id: SessionId, seq: int, position: int) -> None:
    if tx.run(
        """UPDATE story_steps SET until = ?
           WHERE story_id = ? AND seq >= ? AND owned AND until IS NULL""",
        seq,
        story_id,
        position,
    ):
        tx.run(
            """UPDATE story_steps SET checkpoint = NULL
               WHERE story_id = ? AND seq >= ? AND checkpoint IS NOT NULL""",
            story_id,
            position,
        )
        refold(tx, story_id, seq)


def refold(tx: Tx, story_id: SessionId, seq: int) -> None:
    _keep(tx, story_id, seq, as_json(_folded(tx, story_id, cursors.END)))


def amend(tx: Tx, story_id: SessionId, seq: int, steps: Sequence[Step]) -> None:
    sql = "UPDATE story_steps SET steps = ? WHERE story_id = ? AND seq = ?"
    tx.run(sql, as_json(steps), story_id, seq)


def checkpoints(db: Db, story_id: SessionId, first: int) -> list[int]:
    """After `amend`, these are renewed in this order, and then the state."""
    sql = """SELECT seq FROM story_steps INDEXED BY story_checkpoints
             WHERE story_id = ? AND seq >= ? AND checkpoint IS NOT NULL ORDER BY seq"""
    return db.column(sql, story_id, first)


def renew_checkpoint(tx: Tx, story_id: SessionId, seq: int) -> None:
    tx.run(
        """UPDATE story_steps SET checkpoint = ?
           WHERE story_id = ? AND seq = ? AND checkpoint IS NOT NULL""",
        as_json(_folded(tx, story_id, cursors.END, seq)),
        story_id,
        seq,
    )


def renew(tx: Tx, story_id: SessionId) -> list[str]:
    """Returns the namespaces that have changed."""
    before, state = current(tx, story_id), _folded(tx, story_id, cursors.END)
    tx.run("UPDATE story_states SET state = ? WHERE story_id = ?", as_json(state), story_id)
    return [name for name, each in current(tx, story_id).items() if each != before[name]]


def _folded(db: Db, story_id: SessionId, end: int, last: int = cursors.END) -> State:
    """Up to the event `last`. From `end` on, only the steps that go with no message count."""
    start = _last_checkpoint(db, story_id, min(end, last))
    saved = db.value(
        "SELECT checkpoint FROM story_steps WHERE story_id = ? AND seq = ?", story_id, start
    )
    rows = db.column(
        """SELECT steps FROM story_steps WHERE story_id = ? AND seq > ? AND seq <= ?
           AND until IS NULL AND NOT (owned AND seq >= ?) ORDER BY seq""",
        story_id,
        start,
        last,
        end,
    )
    return fold(_decode_state(saved or "{}"), chain.from_iterable(map(decode_steps, rows)))


def _last_checkpoint(db: Db, story_id: SessionId, before: int) -> int:
    sql = """SELECT max(seq) FROM story_steps INDEXED BY story_checkpoints
             WHERE story_id = ? AND seq < ? AND checkpoint IS NOT NULL"""
    return db.value(sql, story_id, before) or 0


def _keep(tx: Tx, story_id: SessionId, seq: int, state: str) -> None:
    tx.run("INSERT OR REPLACE INTO story_states (story_id, state) VALUES (?, ?)", story_id, state)
    tx.run("UPDATE stories SET state_revision = ? WHERE story_id = ?", seq, story_id)
