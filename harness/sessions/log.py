"""The append-only event log of each Session."""

from bisect import bisect_left
from collections.abc import Iterator

import msgspec

from harness import cursors
from harness.ids import SessionId
from harness.sessions.events import Event, Replaced
from harness.sessions.records import Logged, LogPage
from harness.sessions.transcript import Transcript
from harness.store.transaction import Db, Fact, Tx, as_json

_decode = msgspec.json.Decoder[Event](Event).decode


class LogRewritten(Fact, frozen=True):
    """A purge is changing the log, so what was read from it or made from that must be dropped."""

    session_id: SessionId


def load(db: Db, session_id: SessionId) -> Transcript:
    """Reads from the last replacement on, so its cost does not grow with a Session's age."""
    start = db.value("SELECT loads_from FROM sessions WHERE session_id = ?", session_id)
    transcript = Transcript(session_id, length=start - 1)
    for event in db.column(
        "SELECT event FROM session_events WHERE session_id = ? AND seq >= ? ORDER BY seq",
        session_id,
        start,
    ):
        transcript.apply(_decode(event))
    return transcript


def append(tx: Tx, transcript: Transcript, *events: Event) -> None:
    """Also advances `transcript`, which must therefore be thrown away if `tx` does not commit.

    A transcript that is behind the log cannot append: its next number is taken.
    """
    for event in events:
        tx.insert(
            "session_events",
            session_id=transcript.session_id,
            seq=transcript.length + 1,
            turn=transcript.next_turn,
            at=tx.now,
            event=as_json(event),
        )
        transcript.apply(event)
        if isinstance(event, Replaced):
            tx.run(
                "UPDATE sessions SET loads_from = ? WHERE session_id = ?",
                transcript.length,
                transcript.session_id,
            )


def copy(tx: Tx, source: SessionId, target: SessionId, first: int, last: int) -> None:
    """Continue the log of `target` with these events of `source`, under the same numbers."""
    tx.run(
        """INSERT INTO session_events (session_id, seq, turn, at, event)
           SELECT ?, seq, turn, at, event FROM session_events
           WHERE session_id = ? AND seq BETWEEN ? AND ?""",
        target,
        source,
        first,
        last,
    )
    tx.run(
        """UPDATE sessions SET loads_from = coalesce((
               SELECT seq FROM session_events WHERE session_id = ?1 AND seq >= ?2
               AND event ->> 'type' = 'replaced' ORDER BY seq DESC LIMIT 1), loads_from)
           WHERE session_id = ?1""",
        target,
        first,
    )


def rewrite(tx: Tx, session_id: SessionId, seq: int, event: Event) -> None:
    """Only for a purge, which then publishes `LogRewritten`."""
    sql = "UPDATE session_events SET event = ? WHERE session_id = ? AND seq = ?"
    tx.run(sql, as_json(event), session_id, seq)


def end_epoch(tx: Tx, session_id: SessionId) -> None:
    """No brief has this basis, so the next step begins an epoch and leaves signed reasoning out."""
    tx.run(
        """UPDATE session_events SET event = json_set(event, '$.basis', 'purged')
           WHERE session_id = ?1 AND seq = (
               SELECT seq FROM session_events WHERE session_id = ?1
               AND event ->> 'type' = 'epoch-started' ORDER BY seq DESC LIMIT 1)""",
        session_id,
    )


def load_all_from_start(tx: Tx) -> None:
    """For a copy of the database whose logs were emptied."""
    tx.run("UPDATE sessions SET loads_from = 1")


def at(db: Db, session_id: SessionId, seq: int) -> Logged:
    return _between(db, session_id, seq, seq + 1)[0]


def length(db: Db, session_id: SessionId) -> int:
    """Events are numbered 1, 2, 3…, so this is also the number of the newest."""
    return db.value("SELECT max(seq) FROM session_events WHERE session_id = ?", session_id) or 0


def first_input(db: Db, session_id: SessionId) -> str | None:
    text: str | None = db.value(
        """SELECT event ->> 'text' FROM session_events
           WHERE session_id = ? AND event ->> 'type' = 'input' ORDER BY seq LIMIT 1""",
        session_id,
    )
    return text


def of_turn(db: Db, session_id: SessionId, turn: int) -> list[Logged]:
    """Turns follow one another in the log, so they need no index of their own."""

    def turn_at(seq: int) -> int:
        number: int = db.value(
            "SELECT turn FROM session_events WHERE session_id = ? AND seq = ?", session_id, seq
        )
        return number

    numbers = range(1, length(db, session_id) + 1)
    first, end = (1 + bisect_left(numbers, each, key=turn_at) for each in (turn, turn + 1))
    return _between(db, session_id, first, end)


def whole(db: Db, session_id: SessionId) -> Iterator[Logged]:
    """A page at a time, so the log may be changed meanwhile."""
    seq = 0
    while events := after(db, session_id, seq, 1000).events:
        yield from events
        seq = events[-1].seq


def page(db: Db, session_id: SessionId, limit: int, cursor: str | None = None) -> LogPage:
    """The newest events before `cursor`, oldest first."""
    end = cursors.decode(cursor, f"log {session_id}", cursors.RowId) if cursor else cursors.END
    return before(db, session_id, end, limit)


def before(db: Db, session_id: SessionId, end: int, limit: int) -> LogPage:
    sizes = db.rows(
        """SELECT seq, octet_length(event) FROM session_events
           WHERE session_id = ? AND seq < ? ORDER BY seq DESC LIMIT ?""",
        session_id,
        end,
        limit,
    )
    return _page(db, session_id, cursors.within_budget(sizes)[-1] if sizes else 1, end)


def after(db: Db, session_id: SessionId, seq: int, limit: int) -> LogPage:
    sizes = db.rows(
        """SELECT seq, octet_length(event) FROM session_events
           WHERE session_id = ? AND seq > ? ORDER BY seq LIMIT ?""",
        session_id,
        seq,
        limit,
    )
    if not sizes:
        return LogPage(session_id, [], None)
    return _page(db, session_id, seq + 1, cursors.within_budget(sizes)[-1] + 1)


def _page(db: Db, session_id: SessionId, first: int, end: int) -> LogPage:
    older = cursors.encode(f"log {session_id}", first) if first > 1 else None
    return LogPage(session_id, _between(db, session_id, first, end), older)


def _between(db: Db, session_id: SessionId, first: int, end: int) -> list[Logged]:
    rows = db.rows(
        """SELECT seq, at, event FROM session_events
           WHERE session_id = ? AND seq >= ? AND seq < ? ORDER BY seq""",
        session_id,
        first,
        end,
    )
    return [Logged(seq, at, _decode(event)) for seq, at, event in rows]
