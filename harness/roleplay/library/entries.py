"""A book's entries are rows of their own, so changing one costs the same in a book of any size."""

from msgspec import json

from harness import cursors
from harness.errors import Refusal
from harness.roleplay.library import assets
from harness.roleplay.library.records import AssetId, EntryList, LoreEntry, NumberedEntry
from harness.store.transaction import Db, Tx

MAX_ENTRIES = 50_000
MAX_BOOK_BYTES = 64 * 2**20

_ENTRY = json.Decoder(LoreEntry)
_SELECT = "SELECT entry_id, revision, entry FROM library_entries WHERE owner = ?"


def add(tx: Tx, book_id: AssetId, entry: LoreEntry) -> NumberedEntry:
    revision = assets.summary(tx, book_id, "book").revision + 1
    entry_id = tx.value("SELECT next_entry FROM library_assets WHERE asset_id = ?", book_id)
    text = assets.encoded(entry, "The entry")
    tx.run(
        """INSERT INTO library_entries (owner, entry_id, revision, entry, unread)
           VALUES (?, ?, ?, ?, '{}')""",
        book_id,
        entry_id,
        revision,
        text,
    )
    _account(tx, book_id, 1, len(text))
    return NumberedEntry(entry_id, revision, entry)


def update(
    tx: Tx, book_id: AssetId, entry_id: int, expected_revision: int, entry: LoreEntry
) -> NumberedEntry:
    """`expected_revision` is the entry's own, so edits of different entries never conflict."""
    revision = assets.summary(tx, book_id, "book").revision + 1
    before = _size(tx, book_id, entry_id, expected_revision)
    text = assets.encoded(entry, "The entry")
    tx.run(
        "UPDATE library_entries SET revision = ?, entry = ? WHERE owner = ? AND entry_id = ?",
        revision,
        text,
        book_id,
        entry_id,
    )
    _account(tx, book_id, 0, len(text) - before)
    return NumberedEntry(entry_id, revision, entry)


def delete(tx: Tx, book_id: AssetId, entry_id: int, expected_revision: int | None) -> None:
    before = _size(tx, book_id, entry_id, expected_revision)
    tx.run("DELETE FROM library_entries WHERE owner = ? AND entry_id = ?", book_id, entry_id)
    _account(tx, book_id, -1, -before)


def get(db: Db, book_id: AssetId, entry_id: int) -> NumberedEntry:
    assets.summary(db, book_id, "book")
    for found in _numbered(db.rows(f"{_SELECT} AND entry_id = ?", book_id, entry_id)):
        return found
    raise Refusal("not-found", f"That book has no entry {entry_id}.")


def of(db: Db, book_id: AssetId) -> list[NumberedEntry]:
    """All of them: for a query, not for a command."""
    return _numbered(db.rows(f"{_SELECT} ORDER BY entry_id", book_id))


def page(db: Db, book_id: AssetId, search: str, limit: int, cursor: str | None) -> EntryList:
    """`search` is part of a title, a key or the content."""
    assets.summary(db, book_id, "book")
    query = cursors.digest((book_id, search))
    after = cursors.decode(cursor, query, cursors.RowId) if cursor else -1
    wanted = search.casefold()
    found: list[NumberedEntry] = []
    sql = f"{_SELECT} AND entry_id > ? ORDER BY entry_id LIMIT ?"
    while len(found) <= limit and (rows := _numbered(db.rows(sql, book_id, after, limit + 1))):
        after = rows[-1].entry_id
        found += [row for row in rows if wanted in _searched(row.entry)]
    return EntryList(*cursors.cut(found, limit, query, lambda row: row.entry_id))


def require_room(count: int, size: int) -> None:
    if count > MAX_ENTRIES or size > MAX_BOOK_BYTES:
        raise Refusal(
            "too-large",
            f"A world book can hold {MAX_ENTRIES:,} entries and {MAX_BOOK_BYTES // 2**20} MiB. "
            "Split it into several.",
        )


def _searched(entry: LoreEntry) -> str:
    return "\n".join((entry.title, *entry.keys, *entry.secondary_keys, entry.content)).casefold()


def _numbered(rows: list[tuple[int, int, str]]) -> list[NumberedEntry]:
    return [NumberedEntry(number, revision, _ENTRY.decode(text)) for number, revision, text in rows]


def _size(db: Db, book_id: AssetId, entry_id: int, expected_revision: int | None) -> int:
    found = get(db, book_id, entry_id)
    if expected_revision is not None:
        assets.require_revision("The entry", found.revision, expected_revision)
    return len(json.encode(found.entry).decode())


def _account(tx: Tx, book_id: AssetId, count: int, size: int) -> None:
    tx.run(
        """UPDATE library_assets SET entries = entries + ?1, next_entry = next_entry + max(?1, 0),
                                     entry_bytes = entry_bytes + ?2 WHERE asset_id = ?3""",
        count,
        size,
        book_id,
    )
    sql = "SELECT entries, entry_bytes FROM library_assets WHERE asset_id = ?"
    require_room(*tx.rows(sql, book_id)[0])
    assets.revise(tx, book_id)
