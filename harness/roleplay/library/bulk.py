"""What is too large for one command: a book's entries, a picture, the rest of an imported file.

Such rows are written before the asset that owns them and removed after it, a few at a time. While
an owner has no asset it has a deadline, so a crash strands nothing.
"""

from collections.abc import Iterator, Sequence

from harness.deadlines.timetable import Deadline
from harness.errors import Refusal
from harness.store.transaction import Db, Tx

PIECE_BYTES = 2**18
ENTRIES_AT_ONCE = 200
_SWEPT_AT_ONCE = {"library_entries": ENTRIES_AT_ONCE, "library_pieces": 4}
_RESERVED_SECONDS = 3600
_BREATH_SECONDS = 0.005


def reserve(tx: Tx, owners: Sequence[str]) -> None:
    for owner in owners:
        _RESERVED.set(tx, owner, tx.now + _RESERVED_SECONDS)


def put_entries(tx: Tx, owner: str, rows: Sequence[tuple[int, str, str]]) -> None:
    _require_reserved(tx, owner)
    for row in rows:
        tx.run(
            """INSERT INTO library_entries (owner, entry_id, revision, entry, unread)
               VALUES (?1, ?2, 1, ?3, ?4)""",
            owner,
            *row,
        )


def put_piece(tx: Tx, owner: str, piece: int, data: bytes) -> None:
    _require_reserved(tx, owner)
    tx.insert("library_pieces", owner=owner, piece=piece, data=data)


def keep(tx: Tx, owner: str) -> None:
    """For the command that makes an asset refer to it."""
    _require_reserved(tx, owner)
    _RESERVED.clear(tx, owner)


def discard(tx: Tx, owner: str) -> None:
    _RESERVED.clear(tx, owner)
    _SWEEP.set(tx, owner, tx.now)


def abandon(tx: Tx, owners: Sequence[str]) -> None:
    """Discard those that were not kept."""
    for owner in owners:
        if _RESERVED.due_at(tx, owner) is not None:
            discard(tx, owner)


def unowned(db: Db) -> Iterator[tuple[str, int]]:
    """Each owner that is neither kept nor being stored, with the calls of `sweep` it needs."""
    sql = """SELECT owner FROM library_entries UNION SELECT owner FROM library_pieces
             EXCEPT SELECT asset_id FROM library_assets EXCEPT SELECT avatar FROM library_assets"""
    for owner in db.column(sql):
        if _RESERVED.due_at(db, owner) is None:
            counts = (
                db.value(f"SELECT count(*) FROM {table} WHERE owner = ?", owner) // limit
                for table, limit in _SWEPT_AT_ONCE.items()
            )
            yield owner, 1 + max(counts)


def pieces(db: Db, owner: str | None, first: int = 0, last: int = 2**31) -> bytes:
    sql = "SELECT data FROM library_pieces WHERE owner = ? AND piece BETWEEN ? AND ? ORDER BY piece"
    return b"".join(db.column(sql, owner, first, last))


def split(data: bytes) -> list[bytes]:
    return [data[start : start + PIECE_BYTES] for start in range(0, len(data), PIECE_BYTES)]


def _require_reserved(db: Db, owner: str) -> None:
    if _RESERVED.due_at(db, owner) is None:
        raise Refusal("timed-out", "Storing the file took more than an hour. Send it again.")


def sweep(tx: Tx, owner: str) -> None:
    for table, limit in _SWEPT_AT_ONCE.items():
        some = f"SELECT rowid FROM {table} WHERE owner = ? LIMIT ?"
        if tx.run(f"DELETE FROM {table} WHERE rowid IN ({some})", owner, limit) == limit:
            _SWEEP.set(tx, owner, tx.now + _BREATH_SECONDS)


_RESERVED = Deadline("library-reserved", discard)
_SWEEP = Deadline("library-sweep", sweep)
