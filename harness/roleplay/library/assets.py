"""Assets are mutable and bound by id. A write names the revision that it was based on."""

from collections.abc import Iterable
from typing import Generic, TypeVar

from msgspec import Struct, json, structs

from harness import cursors
from harness.errors import Refusal, require, require_text
from harness.ids import mint, name_key
from harness.quoting import clip
from harness.roleplay.library import bulk
from harness.roleplay.library.records import (
    Asset,
    AssetId,
    AssetList,
    AssetSummary,
    Book,
    Card,
    Content,
    Kind,
)
from harness.store.transaction import Db, Fact, Tx, as_json

C = TypeVar("C", bound=Content)

MAX_NAME = 200
MAX_BYTES = 600_000

_SELECT = f"""
    SELECT {", ".join(name for name in AssetSummary.__struct_fields__ if name != "card_name")},
           (SELECT name FROM library_assets WHERE asset_id = own.card_id) AS card_name
    FROM library_assets AS own"""
_CONTENT: json.Decoder[Content] = json.Decoder(Content)


class LibraryChanged(Fact, frozen=True):
    """An asset was made, changed or deleted."""

    asset_id: AssetId


class BoundAsset(Struct, Generic[C], frozen=True):
    asset_id: AssetId
    revision: int
    content: C


def create(tx: Tx, content: Content, asset_id: AssetId | None = None) -> Asset:
    asset_id = asset_id or AssetId(mint(kind_of(content)))
    if isinstance(content, Book) and content.card_id:
        summary(tx, content.card_id, "card")
    tx.run(
        """INSERT INTO library_assets (name, name_key, excerpt, card_id, content, asset_id, kind,
                                       created_at, updated_at)
           VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)""",
        *_columns(content),
        asset_id,
        kind_of(content),
        tx.now,
        tx.now,
    )
    tx.publish(LibraryChanged(asset_id))
    return get(tx, asset_id)


def update(tx: Tx, asset_id: AssetId, expected_revision: int, content: Content) -> Asset:
    before = get(tx, asset_id)
    require(before.kind == kind_of(content), f"That is a {before.kind}, and it must stay one.")
    require_revision(before.name, before.revision, expected_revision)
    if isinstance(content, Book) and content.card_id and content.card_id != before.card_id:
        summary(tx, content.card_id, "card")
    tx.run(
        """UPDATE library_assets SET name = ?, name_key = ?, excerpt = ?, card_id = ?, content = ?
           WHERE asset_id = ?""",
        *_columns(content),
        asset_id,
    )
    old = before.content
    if isinstance(old, Card) and isinstance(content, Card):
        old = structs.replace(old, trusted=content.trusted)
    revise(tx, asset_id, edited=old != content)
    return get(tx, asset_id)


def set_avatar(tx: Tx, asset_id: AssetId, avatar: str | None) -> Asset:
    """No prompt depends on it, so the revision stays, and an open editor can still save."""
    if old := summary(tx, asset_id).avatar:
        bulk.discard(tx, old)
    if avatar:
        bulk.keep(tx, avatar)
    sql = "UPDATE library_assets SET avatar = ?, fingerprint = NULL WHERE asset_id = ?"
    tx.run(sql, avatar, asset_id)
    tx.publish(LibraryChanged(asset_id))
    return get(tx, asset_id)


def revise(tx: Tx, asset_id: AssetId, *, edited: bool = True) -> None:
    """Once it is `edited`, importing its file again is no longer a duplicate."""
    tx.run(
        """UPDATE library_assets SET revision = revision + 1, updated_at = ?,
                                     fingerprint = iif(?, NULL, fingerprint) WHERE asset_id = ?""",
        tx.now,
        edited,
        asset_id,
    )
    tx.publish(LibraryChanged(asset_id))


def delete(
    tx: Tx, asset_id: AssetId, expected_revision: int | None = None, *, keep_books: bool = False
) -> list[AssetId]:
    """Returns what was deleted. Its entries and pictures follow in the background."""
    asset = summary(tx, asset_id)
    if expected_revision is not None:
        require_revision(asset.name, asset.revision, expected_revision)
    gone = [asset_id] if keep_books else [asset_id, *linked_books(tx, asset_id)]
    for each in gone:
        for owner in filter(None, (each, summary(tx, each).avatar)):
            bulk.discard(tx, owner)
        tx.run("DELETE FROM library_assets WHERE asset_id = ?", each)
        tx.publish(LibraryChanged(each))
    return gone


def summary(db: Db, asset_id: str, kind: Kind | None = None) -> AssetSummary:
    found = db.one(AssetSummary, f"{_SELECT} WHERE asset_id = ?", asset_id)
    if found and kind in (None, found.kind):
        return found
    raise Refusal("not-found", f"The library has no {kind or 'asset'} {clip(asset_id, 80)!r}.")


def get(db: Db, asset_id: AssetId) -> Asset:
    return Asset(
        **structs.asdict(summary(db, asset_id)),
        content=_CONTENT.decode(
            db.value("SELECT content FROM library_assets WHERE asset_id = ?", asset_id)
        ),
        book_ids=linked_books(db, asset_id),
        world_id=world_of(db, asset_id),
    )


def find(db: Db, asset_id: str | None, kind: type[C]) -> BoundAsset[C] | None:
    """None if it was deleted or is of another kind: a story then counts it as unbound."""
    sql = "SELECT asset_id, revision, content FROM library_assets WHERE asset_id = ?"
    for found, revision, text in db.rows(sql, asset_id):
        if isinstance(content := _CONTENT.decode(text), kind):
            return BoundAsset(found, revision, content)
    return None


def revisions(db: Db, asset_ids: Iterable[str]) -> dict[AssetId, int]:
    """Of those that exist. No content is read."""
    sql = "SELECT asset_id, revision FROM library_assets WHERE asset_id = ?"
    return dict(row for asset_id in asset_ids for row in db.rows(sql, asset_id))


def linked_books(db: Db, card_id: str) -> list[AssetId]:
    return db.column(
        "SELECT asset_id FROM library_assets WHERE card_id = ? ORDER BY rowid", card_id
    )


def world_of(db: Db, card_id: str) -> AssetId | None:
    """It goes by name, so the book may come before or after the card, and outlives it."""
    sql = "SELECT content ->> 'world' FROM library_assets WHERE asset_id = ?"
    world = db.value(sql, card_id)
    namesakes = named(db, "book", world) if world else []
    if not namesakes or any(each.card_id == card_id for each in namesakes):
        return None
    return min(namesakes, key=lambda each: each.card_id is not None).asset_id


def cards_with(db: Db, book: AssetSummary) -> list[AssetId]:
    """The cards that bring a book into their stories: by a link, or by its name."""
    rows = db.rows(
        """SELECT asset_id, content ->> 'world' FROM library_assets INDEXED BY library_by_world
           WHERE content ->> 'world' > ''"""
    )
    naming = (card for card, world in rows if name_key(world) == name_key(book.name))
    found = [card for card in naming if world_of(db, card) == book.asset_id]
    return [*found, book.card_id] if book.card_id else found


def named(db: Db, kind: Kind, name: str) -> list[AssetSummary]:
    """The newest first."""
    sql = f"{_SELECT} WHERE name_key = ? AND kind = ? ORDER BY rowid DESC"
    return db.all(AssetSummary, sql, name_key(name), kind)


def page(db: Db, kind: Kind | None, search: str, limit: int, cursor: str | None) -> AssetList:
    """By name. `search` is part of one."""
    query = cursors.digest(("library", kind, search))
    after = cursors.decode(cursor, query, tuple[str, str]) if cursor else ("", "")
    found = db.all(
        AssetSummary,
        f"""{_SELECT} WHERE (name_key, asset_id) > (?, ?) AND kind = coalesce(?, kind)
            AND instr(name_key, ?) ORDER BY name_key, asset_id LIMIT ?""",
        *after,
        kind,
        name_key(search),
        limit + 1,
    )
    return AssetList(*cursors.cut(found, limit, query, lambda a: (name_key(a.name), a.asset_id)))


def kind_of(content: Content) -> Kind:
    return content.__struct_config__.tag  # type: ignore[return-value]


def require_revision(name: str, revision: int, expected: int) -> None:
    if revision != expected:
        raise Refusal(
            "conflict",
            f"{name} was changed meanwhile. Read it again, then repeat your change.",
            revision=revision,
        )


def require_valid(content: Content) -> None:
    require_text(MAX_NAME, content.name, "The name")
    require(content.name.splitlines() == [content.name], "The name must be one line.")
    encoded(content, f"The {kind_of(content)}")


def encoded(value: object, what: str) -> str:
    """As JSON that fits in one answer to a client."""
    if len(data := json.encode(value)) > MAX_BYTES:
        raise Refusal(
            "too-large",
            f"{what} has {len(data):,} bytes of text; shorten it to {MAX_BYTES:,} or fewer.",
            limit=MAX_BYTES,
        )
    return data.decode()


def _columns(content: Content) -> tuple[str | None, ...]:
    require_valid(content)
    about = (isinstance(content, Card) and content.creator_notes) or content.description
    return (
        content.name,
        name_key(content.name),
        clip(" ".join(about[:1000].split()), 200),
        content.card_id if isinstance(content, Book) else None,
        as_json(content),
    )
