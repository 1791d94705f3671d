"""Reading events as they are stored, whether in rows of their own or in packs.

No other module reads `session_events`: it would miss all that has left the context.
The newest event of a log is always a row, so a new row id is above that of every packed event.
"""

import heapq
from bisect import bisect_left
from collections.abc import Collection, Iterator
from typing import NamedTuple

from harness.audiences.records import Audience
from harness.cursors import END
from harness.ids import SessionId
from harness.sessions import packs
from harness.sessions.packs import Stored as Stored
from harness.store.transaction import Argument, Db, Tx, as_json

TABLES = ("session_events", "session_packs")

_ROWS_AT_ONCE = 200
_AMONG = "session_id IN (SELECT value FROM json_each(?))"
_SELECT = "SELECT rowid, CAST(event AS BLOB), session_id, seq, turn, at FROM session_events"


class _Run(NamedTuple):
    seqs: range
    pack_id: int | None  # None if these are rows.


def length(db: Db, session_id: SessionId) -> int:
    """Events are numbered 1, 2, 3…, so this is also the number of the newest."""
    return db.value("SELECT max(seq) FROM session_events WHERE session_id = ?", session_id) or 0


def newest_row_id(db: Db, session_id: SessionId | None = None) -> int:
    """Of one log, or of all. It is 0 if there is no event."""
    if session_id is None:
        return db.value("SELECT max(rowid) FROM session_events") or 0
    sql = "SELECT rowid FROM session_events WHERE session_id = ? ORDER BY seq DESC LIMIT 1"
    return db.value(sql, session_id) or 0


def last_active(db: Db, audience: Audience) -> list[tuple[SessionId, float]]:
    """Each of its Sessions that has a log, with the time of its newest event. The latest first."""
    return db.rows(
        """SELECT s.session_id, last.at
           FROM sessions AS s JOIN session_events AS last ON last.rowid = (
               SELECT rowid FROM session_events WHERE session_id = s.session_id
               ORDER BY seq DESC LIMIT 1)
           WHERE bot_id = ? AND audience_id = ? ORDER BY last.rowid DESC""",
        *audience,
    )


def rows(db: Db, session_id: SessionId, seqs: range) -> list[Stored]:
    """Only those that are not packed."""
    return _rows_where(db, session_id, seqs, "1", ())


def read(
    db: Db,
    session_id: SessionId,
    where: str | None = None,
    *arguments: Argument,
    first: int = 1,
    end: int = END,
    backwards: bool = False,
) -> Iterator[Stored]:
    """The events from `first` to before `end`, a few hundred at a time.

    `where` is SQL about `event`, with parameters from ?1 on. SQLite tries it without the GIL.
    """
    for run in _runs(db, session_id, first, end, backwards):
        if run.pack_id is None:
            found = _rows_where(db, session_id, run.seqs, where or "1", arguments)
        else:
            found = _packed_where(db, run.pack_id, run.seqs, where, arguments)
        yield from reversed(found) if backwards else found


def sizes(
    db: Db, session_id: SessionId, first: int, end: int, *, backwards: bool = False
) -> Iterator[tuple[int, int]]:
    """The number and the bytes of each event."""
    for run in _runs(db, session_id, first, end, backwards):
        if run.pack_id is None:
            found = db.rows(
                """SELECT seq, octet_length(event) FROM session_events
                   WHERE session_id = ? AND seq >= ? AND seq < ? ORDER BY seq""",
                session_id,
                run.seqs.start,
                run.seqs.stop,
            )
        else:
            found = [(e.seq, len(e.event)) for e in _packed_where(db, run.pack_id, run.seqs)]
        yield from reversed(found) if backwards else found


def of_turn(db: Db, session_id: SessionId, turn: int) -> list[Stored]:
    """Turns follow one another in the log, so they need no index of their own."""

    def turns_at(seq: int) -> tuple[int, int]:
        """The lowest and the highest that the event may have."""
        [(lowest, highest)] = db.rows(
            "SELECT turn, turn FROM session_events WHERE session_id = ? AND seq = ?",
            session_id,
            seq,
        ) or db.rows(
            """SELECT first_turn, last_turn FROM session_packs
               WHERE session_id = ? AND last_seq >= ? ORDER BY last_seq LIMIT 1""",
            session_id,
            seq,
        )
        return lowest, highest

    numbers = range(1, length(db, session_id) + 1)
    first = 1 + bisect_left(numbers, turn, key=lambda seq: turns_at(seq)[1])
    end = 1 + bisect_left(numbers, turn + 1, key=lambda seq: turns_at(seq)[0])
    return [each for each in read(db, session_id, first=first, end=end) if each.turn == turn]


def logged_at(db: Db, session_id: SessionId, at: float) -> Stored | None:
    """An event of that commit. It may be missed if the clock was ever set back."""

    def event(seq: int) -> Stored:
        return next(read(db, session_id, first=seq, end=seq + 1))

    numbers = range(1, length(db, session_id) + 1)
    seq = 1 + bisect_left(numbers, at, key=lambda seq: event(seq).at)
    return found if seq in numbers and (found := event(seq)).at == at else None


def everywhere(
    db: Db, after: int = 0, among: Collection[SessionId] | None = None
) -> Iterator[Stored]:
    """The events with a row id above `after`, in the order of those, of some logs or of all.

    One that has been yielded may be rewritten meanwhile.
    """
    where, arguments = (_AMONG, [as_json(list(among))]) if among is not None else ("1", [])
    closed = [
        (first_row, pack_id, range(first_seq, last_seq + 1))
        for first_row, pack_id, first_seq, last_seq in db.rows(
            f"""SELECT first_row, rowid, first_seq, last_seq FROM session_packs
                WHERE {where} AND last_row > ? ORDER BY first_row DESC""",
            *arguments,
            after,
        )
    ]
    unpacked = _all_rows(db, after) if among is None else _rows_among(db, after, among)
    row, last = next(unpacked, None), 0
    opened: list[Stored] = []  # A heap.
    while row or opened or closed:
        next_row, next_opened = row.row_id if row else END, opened[0].row_id if opened else END
        if closed and closed[-1][0] <= min(next_row, next_opened):
            for each in _packed_where(db, *closed.pop()[1:]):
                if each.row_id > after:
                    heapq.heappush(opened, each)
            continue
        if row and next_row < next_opened:
            event, row = row, next(unpacked, None)
        else:
            event = heapq.heappop(opened)
        if event.row_id > last:  # A rewrite turns the rest of an open pack into rows too.
            last = event.row_id
            yield event


def unpack(tx: Tx, session_id: SessionId, seq: int) -> None:
    """Make this event a row again, with the others of its pack. They are packed anew later."""
    pack_id, first, last = _pack_from(tx, session_id, seq)
    if pack_id is None or first > seq:
        return
    for each in _packed_where(tx, pack_id, range(first, last + 1)):
        tx.run(
            """INSERT INTO session_events (rowid, event, session_id, seq, turn, at)
               VALUES (?, CAST(? AS TEXT), ?, ?, ?, ?)""",
            *each,
        )
    tx.run("DELETE FROM session_packs WHERE rowid = ?", pack_id)


def _runs(db: Db, session_id: SessionId, first: int, end: int, backwards: bool) -> Iterator[_Run]:
    """Each is looked up when the one before has been used, so the log may change meanwhile."""
    left = range(max(first, 1), min(end, length(db, session_id) + 1))
    while left:
        run = _last_run(db, session_id, left) if backwards else _first_run(db, session_id, left)
        yield run
        left = left[: -len(run.seqs)] if backwards else left[len(run.seqs) :]


def _first_run(db: Db, session_id: SessionId, seqs: range) -> _Run:
    pack_id, first, last = _pack_from(db, session_id, seqs.start)
    if first <= seqs.start:
        return _Run(seqs[: last + 1 - seqs.start], pack_id)
    return _Run(seqs[: min(first - seqs.start, _ROWS_AT_ONCE)], None)


def _last_run(db: Db, session_id: SessionId, seqs: range) -> _Run:
    pack_id, first, _ = _pack_from(db, session_id, seqs[-1])
    if first < seqs.stop:
        return _Run(seqs[first - seqs.stop :], pack_id)
    sql = "SELECT max(last_seq) FROM session_packs WHERE session_id = ? AND last_seq < ?"
    packed_to = db.value(sql, session_id, seqs.stop) or 0
    return _Run(seqs[-min(seqs[-1] - packed_to, _ROWS_AT_ONCE) :], None)


def _pack_from(db: Db, session_id: SessionId, seq: int) -> tuple[int | None, int, int]:
    """The id and the first and last number of the pack that holds this event, or of the next."""
    found = db.rows(
        """SELECT rowid, first_seq, last_seq FROM session_packs
           WHERE session_id = ? AND last_seq >= ? ORDER BY last_seq LIMIT 1""",
        session_id,
        seq,
    )
    pack_id, first, last = found[0] if found else (None, END, END)
    return pack_id, first, last


def _rows_where(
    db: Db, session_id: SessionId, seqs: range, where: str, arguments: tuple[Argument, ...]
) -> list[Stored]:
    n = len(arguments)
    sql = f"""{_SELECT} WHERE session_id = ?{n + 1} AND seq >= ?{n + 2} AND seq < ?{n + 3}
              AND ({where}) ORDER BY seq"""
    return [Stored(*row) for row in db.rows(sql, *arguments, session_id, seqs.start, seqs.stop)]


def _packed_where(
    db: Db,
    pack_id: int,
    seqs: range,
    where: str | None = None,
    arguments: tuple[Argument, ...] = (),
) -> list[Stored]:
    sql = "SELECT session_id, first_seq, events FROM session_packs WHERE rowid = ?"
    [(session_id, first, compressed)] = db.rows(sql, pack_id)
    pack = packs.Opened(session_id, first, compressed)
    if where is None:
        return pack.events(seqs)
    n = len(arguments)
    table = packs.AS_TABLE.format(index=f"?{n + 1}", body=f"?{n + 2}")
    sql = f"SELECT key FROM {table} WHERE ({where}) ORDER BY key"
    keys = db.column(sql, *arguments, pack.index.decode(), pack.body)
    return pack.events(first + key for key in keys if first + key in seqs)


def _rows_among(db: Db, after: int, among: Collection[SessionId]) -> Iterator[Stored]:
    sql = f"SELECT rowid FROM session_events WHERE {_AMONG} AND +rowid > ? ORDER BY +rowid"
    row_ids = db.column(sql, as_json(list(among)), after)
    for start in range(0, len(row_ids), _ROWS_AT_ONCE):
        sql = f"{_SELECT} WHERE rowid IN (SELECT value FROM json_each(?)) ORDER BY rowid"
        found = db.rows(sql, as_json(row_ids[start : start + _ROWS_AT_ONCE]))
        yield from map(Stored._make, found)


def _all_rows(db: Db, after: int) -> Iterator[Stored]:
    sql = f"{_SELECT} WHERE rowid > ? ORDER BY rowid LIMIT ?"
    while found := db.rows(sql, after, _ROWS_AT_ONCE):
        after = found[-1][0]
        yield from map(Stored._make, found)
