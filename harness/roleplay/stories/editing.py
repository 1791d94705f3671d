"""The library as a model sees it in agent mode: only what its story binds, and only the fields
that may enter a prompt. It can neither read a card's quarantined prompts nor trust them."""

from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from harness.errors import Refusal
from harness.ids import SessionId
from harness.quoting import clip
from harness.roleplay.library import assets, entries
from harness.roleplay.library.records import Asset, AssetId, LoreEntry
from harness.roleplay.stories import bindings, reading
from harness.store.transaction import Db, Tx

S = TypeVar("S", bound=Struct)

_FIELDS = {
    "card": (
        "name",
        "description",
        "personality",
        "scenario",
        "first_mes",
        "mes_example",
        "depth_prompt",
    ),
    "book": ("name", "description"),
    "persona": ("name", "description"),
    "preset": ("name", "fields"),
    "style": ("name", "text"),
}
_ENTRY_FIELDS = ("title", "content", "keys", "secondary_keys", "enabled", "constant", "order")
_ENTRIES_SHOWN = 10


def listed(db: Db, story_id: SessionId) -> list[dict[str, Any]]:
    summaries = (assets.summary(db, asset_id) for asset_id in _bound(db, story_id))
    return [_some(each, ("asset_id", "kind", "name", "revision")) for each in summaries]


def shown(db: Db, story_id: SessionId, asset_id: str, search: str) -> dict[str, Any]:
    asset = _get(db, story_id, asset_id)
    result = {"revision": asset.revision, **_some(asset.content, _FIELDS[asset.kind])}
    if asset.kind == "book":
        found = entries.page(db, asset.asset_id, search, _ENTRIES_SHOWN, None)
        result["more_entries"] = found.cursor is not None
        result["entries"] = [
            {**_some(each, ("entry_id", "revision")), **_some(each.entry, _ENTRY_FIELDS)}
            for each in found.entries
        ]
    return result


def edit(tx: Tx, story_id: SessionId, asset_id: str, revision: int, fields: dict[str, Any]) -> int:
    asset = _get(tx, story_id, asset_id)
    content = _with(asset.content, fields, _FIELDS[asset.kind])
    return assets.update(tx, asset.asset_id, revision, content).revision


def put_entry(
    tx: Tx,
    story_id: SessionId,
    book_id: str,
    entry_id: int | None,
    revision: int,
    fields: dict[str, Any],
) -> dict[str, Any]:
    book = _get(tx, story_id, book_id).asset_id
    if entry_id is None:
        saved = entries.add(tx, book, _with(LoreEntry(), fields, _ENTRY_FIELDS))
    else:
        entry = _with(entries.get(tx, book, entry_id).entry, fields, _ENTRY_FIELDS)
        saved = entries.update(tx, book, entry_id, revision, entry)
    return _some(saved, ("entry_id", "revision"))


def _bound(db: Db, story_id: SessionId) -> dict[AssetId, int]:
    resources = reading.profile(db, story_id).resources
    return assets.revisions(db, [*bindings.named(resources), *bindings.books(db, resources)])


def _get(db: Db, story_id: SessionId, asset_id: str) -> Asset:
    if asset_id not in _bound(db, story_id):
        raise Refusal("not-found", "This story uses no such asset. rp_asset_read lists them.")
    return assets.get(db, AssetId(asset_id))


def _some(record: Struct, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: getattr(record, name) for name in names}


def _with(record: S, fields: dict[str, Any], allowed: tuple[str, ...]) -> S:
    if not fields or fields.keys() - allowed:
        raise Refusal("invalid-arguments", f"Give some of these fields: {', '.join(allowed)}.")
    try:
        return msgspec.convert({**msgspec.to_builtins(record), **fields}, type(record))
    except msgspec.ValidationError as error:
        raise Refusal("invalid-arguments", f"{clip(str(error), 200)}.") from None
