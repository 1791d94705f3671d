"""The append-only event log of each Session. All of this works on packed events too."""

from collections.abc import Iterator

import msgspec

from harness import cursors
from harness.ids import SessionId
from harness.sessions import stored
from harness.sessions.events import Event, Forgot, Input, Replaced
from harness.sessions.records import Logged, LogPage
from harness.sessions.stored import length as length
from harness.sessions.transcript import Transcript
from harness.store.transaction import Db, Fact, Tx, as_json

_decode = msgspec.json.Decoder[Event](Event).decode


class LogRewritten(Fact, frozen=True):
    """A purge is changing the log, so what was read from it or made from that must be dropped."""

    session_id: SessionId


class HistoryReplaced(Fact, frozen=True):
    """The events before this one have left the context."""

    session_id: SessionId


def load(db: Db, session_id: SessionId) -> Transcript:
    """Reads from the last replacement on, so its cost does not grow with a Session's age."""
    [(start, last)] = db.rows(
        """SELECT loads_from, (SELECT max(seq) FROM session_events WHERE session_id = ?1)
           FROM sessions WHERE session_id = ?1""",
        session_id,
    )
    events = db.column(
        "SELECT event FROM session_events WHERE session_id = ? AND seq >= ? ORDER BY seq",
        session_id,
        start,
    )
    if last and len(events) <= last - start:  # Its work was over, so it was packed.
        events = [each.event for each in stored.read(db, session_id, first=start)]
    transcript = Transcript(session_id, length=start - 1)
    for event in events:
        transcript.apply(_decode(event))
    return transcript


def load_before(db: Db, session_id: SessionId, seq: int) -> Transcript:
    """As it was before that event."""
    is_replaced = """event GLOB '{"type":"replaced"*'"""
    last = next(stored.read(db, session_id, is_replaced, end=seq, backwards=True), None)
    transcript = Transcript(session_id, length=last.seq - 1 if last else 0)
    for each in stored.read(db, session_id, first=transcript.length + 1, end=seq):
        transcript.apply(_decode(each.event))
    return transcript


def append(tx: Tx, transcript: Transcript, *events: Event) -> None:
    """Also advances `transcript`, which must therefore be thrown away if `tx` does not commit.

    A transcript that is behind the log cannot append: its next number is taken.
    """
    for event in events:
        tx.run(
            "INSERT INTO session_events (session_id, seq, turn, at, event) VALUES (?, ?, ?, ?, ?)",
            transcript.session_id,
            transcript.length + 1,
            transcript.next_turn,
            tx.now,
            as_json(event),
        )
        transcript.apply(event)
        if isinstance(event, Replaced):
            _load_from_last(tx, transcript)
            tx.publish(HistoryReplaced(transcript.session_id))


def skip_if_blank(tx: Tx, transcript: Transcript) -> None:
    """Notes before the first turn fold to nothing, and an imported story has thousands."""
    if transcript == Transcript(transcript.session_id, transcript.length):
        _load_from_last(tx, transcript)


def _load_from_last(tx: Tx, transcript: Transcript) -> None:
    sql = "UPDATE sessions SET loads_from = ? WHERE session_id = ?"
    tx.run(sql, max(transcript.length, 1), transcript.session_id)


def copy(tx: Tx, source: SessionId, target: SessionId, first: int, last: int) -> None:
    """Continue the log of `target` with these events of a story, under the same numbers."""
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


def append_apart(tx: Tx, session_id: SessionId, event: Forgot) -> None:
    """Only for a purge, which has published `LogRewritten`."""
    tx.run(
        """INSERT INTO session_events (session_id, seq, turn, at, event)
           SELECT session_id, seq + 1, turn, ?, ? FROM session_events
           WHERE session_id = ? ORDER BY seq DESC LIMIT 1""",
        tx.now,
        as_json(event),
        session_id,
    )


def rewrite(tx: Tx, session_id: SessionId, seq: int, event: str) -> None:
    """Only for a purge, which has published `LogRewritten`. `event` is JSON."""
    stored.unpack(tx, session_id, seq)
    sql = "UPDATE session_events SET event = ? WHERE session_id = ? AND seq = ?"
    tx.run(sql, event, session_id, seq)


def erase_through(tx: Tx, session_id: SessionId, seq: int) -> None:
    """For a story's log, which is never packed, and which nothing reads any more."""
    tx.run("DELETE FROM session_events WHERE session_id = ? AND seq <= ?", session_id, seq)


def end_epoch(tx: Tx, session_id: SessionId) -> None:
    """No brief has this basis, so the next step begins an epoch and leaves signed reasoning out."""
    start = tx.value("SELECT loads_from FROM sessions WHERE session_id = ?", session_id)
    where = "event ->> 'type' = 'epoch-started'"
    if epoch := next(stored.read(tx, session_id, where, first=start, backwards=True), None):
        stored.unpack(tx, session_id, epoch.seq)
        sql = "UPDATE session_events SET event = json_set(event, '$.basis', ?) WHERE rowid = ?"
        tx.run(sql, "purged", epoch.row_id)


def load_all_from_start(tx: Tx) -> None:
    """For a copy of the database whose logs were emptied."""
    tx.run("UPDATE sessions SET loads_from = 1")


def at(db: Db, session_id: SessionId, seq: int) -> Logged:
    return _between(db, session_id, seq, seq + 1)[0]


def first_input(db: Db, session_id: SessionId) -> str | None:
    found = next(stored.read(db, session_id, """event GLOB '{"type":"input"*'"""), None)
    return msgspec.json.decode(found.event, type=Input).text if found else None


def of_turn(db: Db, session_id: SessionId, turn: int) -> list[Logged]:
    return [_logged(each) for each in stored.of_turn(db, session_id, turn)]


def whole(db: Db, session_id: SessionId, first: int = 1) -> Iterator[Logged]:
    """A page at a time, so the log may be changed meanwhile."""
    seq = first - 1
    while events := after(db, session_id, seq, 1000).events:
        yield from events
        seq = events[-1].seq


def page(db: Db, session_id: SessionId, limit: int, cursor: str | None = None) -> LogPage:
    """The newest events before `cursor`, oldest first."""
    end = cursors.decode(cursor, f"log {session_id}", cursors.RowId) if cursor else cursors.END
    return before(db, session_id, end, limit)


def before(db: Db, session_id: SessionId, end: int, limit: int) -> LogPage:
    end = min(end, length(db, session_id) + 1)
    seqs = cursors.within_budget(stored.sizes(db, session_id, end - limit, end, backwards=True))
    return _page(db, session_id, seqs[-1] if seqs else 1, end)


def after(db: Db, session_id: SessionId, seq: int, limit: int) -> LogPage:
    seqs = cursors.within_budget(stored.sizes(db, session_id, seq + 1, seq + 1 + limit))
    return _page(db, session_id, seq + 1, seqs[-1] + 1) if seqs else LogPage(session_id, [], None)


def _page(db: Db, session_id: SessionId, first: int, end: int) -> LogPage:
    older = cursors.encode(f"log {session_id}", first) if first > 1 else None
    return LogPage(session_id, _between(db, session_id, first, end), older)


def _between(db: Db, session_id: SessionId, first: int, end: int) -> list[Logged]:
    found = stored.rows(db, session_id, range(first, end))
    if len(found) < end - first:
        found = list(stored.read(db, session_id, first=first, end=end))
    return [_logged(each) for each in found]


def _logged(each: stored.Stored) -> Logged:
    return Logged(each.seq, each.at, _decode(each.event))
