"""Uploaded avatars. Each is a few kilobytes in a row, so replacing one leaves no file behind."""

import hashlib

from harness.bots.registry import BotChanged
from harness.ids import BotId
from harness.store.transaction import Db, Tx

EDGE = 256


def put(tx: Tx, bot_id: BotId, picture: bytes | None) -> None:
    """`picture` is a WebP of the host's own making. Its name changes whenever it does."""
    name = None
    tx.run("DELETE FROM avatars WHERE bot_id = ?", bot_id)
    if picture:
        name = f"{hashlib.blake2b(picture, digest_size=8).hexdigest()}.webp"
        tx.insert("avatars", bot_id=bot_id, picture=picture)
    tx.run("UPDATE bots SET avatar = ? WHERE bot_id = ?", name, bot_id)
    tx.publish(BotChanged(bot_id))


def find(db: Db, bot_id: str, name: str) -> bytes | None:
    sql = "SELECT picture FROM avatars JOIN bots USING (bot_id) WHERE bot_id = ? AND avatar = ?"
    picture: bytes | None = db.value(sql, bot_id, name)
    return picture
