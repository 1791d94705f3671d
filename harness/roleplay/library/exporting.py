"""An asset as a file: `gather` is a query, and `pack` is for a worker process."""

import base64
import json

import msgspec
from msgspec import Struct

from harness.errors import require
from harness.roleplay.library import (
    assets,
    book_format,
    bulk,
    card_format,
    charx,
    documents,
    pictures,
    png,
)
from harness.roleplay.library.book_format import WholeBook
from harness.roleplay.library.documents import Object
from harness.roleplay.library.records import AssetId, Book, Card, Content, LoreEntry
from harness.roleplay.library.unpacking import Unread, main_icon
from harness.store.transaction import Db

_FORMATS = {"card": ("png", "charx", "json", "v1", "v2", "v3"), "book": ("json", "v3")}
_VERSIONS: dict[str, card_format.Version] = {"v1": 1, "v2": 2, "v3": 3, "charx": 3}
_ICON = "assets/icon/images/main.png"


class Gathered(Struct, frozen=True):
    content: Content
    unread: bytes
    picture: bytes
    entries: list[tuple[str, str]]
    books: list["Gathered"]


def gather(db: Db, asset_id: AssetId) -> Gathered:
    asset = assets.get(db, asset_id)
    sql = "SELECT entry, unread FROM library_entries WHERE owner = ? ORDER BY entry_id"
    return Gathered(
        asset.content,
        bulk.pieces(db, asset_id),
        pictures.whole(db, asset.avatar),
        db.rows(sql, asset_id),
        [gather(db, book_id) for book_id in asset.book_ids],
    )


def pack(asset: Gathered, form: str | None) -> tuple[str, bytes]:
    """The file's name and bytes. Without a `form`, it is one that loses nothing."""
    content, kind = asset.content, assets.kind_of(asset.content)
    forms = _FORMATS.get(kind, ("json",))
    require(form is None or form in forms, f"A {kind} is exported as one of: {', '.join(forms)}.")
    if isinstance(content, Card):
        unread = _unread(asset)
        form = form or ("charx" if unread.members else "png" if asset.picture else "json")
        suffix = form if form in ("png", "charx") else "json"
        return f"{content.name}.{suffix}", _card(content, asset, unread, form)
    if isinstance(content, Book):
        write = book_format.as_standalone if form == "v3" else book_format.as_world
        return f"{content.name}.json", _file(write(_book(asset)))
    return f"{content.name}.json", _file(msgspec.to_builtins(content))


def _card(card: Card, asset: Gathered, unread: Unread, form: str) -> bytes:
    fields, book = json.loads(unread.fields), None
    if books := [_book(each) for each in asset.books]:
        together = [entry for each in books for entry in each.entries]  # A card has room for one.
        book = book_format.as_embedded(books[0]._replace(entries=together))
    version = _VERSIONS.get(form) or card_format.version_of(fields)
    document = card_format.write(card, fields, book, version)
    if form == "png":
        cards = {"chara": card_format.write(card, fields, book, 2)}
        cards |= {"ccv3": document} if version == 3 else {}
        texts = {k: base64.b64encode(documents.written(v).encode()) for k, v in cards.items()}
        return png.with_texts(asset.picture or pictures.blank(), texts | unread.chunks)
    if form != "charx":
        return _file(document)
    members, data = dict(unread.members), document["data"]
    if asset.picture:
        if not (icon := main_icon(data)):
            icon = {"type": "icon", "name": "main"}
            data["assets"] = [icon, *(data["assets"] if type(data.get("assets")) is list else [])]
        name = _ICON
        while name in members:
            name = name.replace(".png", "_.png")
        icon.update(uri=charx.SCHEME + name, ext="png")
        members[name] = asset.picture
    return charx.pack({charx.CARD: _file(document)} | members)


def _book(asset: Gathered) -> WholeBook:
    assert isinstance(asset.content, Book)
    decode = msgspec.json.Decoder(LoreEntry).decode
    entries = [(decode(entry), json.loads(unread)) for entry, unread in asset.entries]
    return WholeBook(asset.content, json.loads(_unread(asset).fields), entries)


def _unread(asset: Gathered) -> Unread:
    return msgspec.msgpack.decode(asset.unread, type=Unread) if asset.unread else Unread()


def _file(document: Object) -> bytes:
    return documents.written(document, indent=2).encode() + b"\n"
