"""Which audiences a bot has besides `home`."""

from collections.abc import Sequence

from harness import cursors
from harness.audiences.records import Access, Audience, Via, Visitors
from harness.errors import Refusal
from harness.ids import AudienceId, BotId, ChannelId, mint
from harness.quoting import clip
from harness.store.transaction import Db, Fact, Tx, as_json

PREFIX = "aud"  # Of their ids.

_OPEN = "SELECT * FROM audiences INDEXED BY open_audiences WHERE closed_at IS NULL"


class AudiencesChanged(Fact, frozen=True):
    bot_id: BotId


def add(
    tx: Tx, bot_id: BotId, place_id: ChannelId, access: Access, platform: str, name: str
) -> Audience:
    audience_id = AudienceId(mint(PREFIX))
    tx.insert(
        "audiences",
        audience_id=audience_id,
        bot_id=bot_id,
        place_id=place_id,
        access=access,
        platform=platform,
        name=name,
        opened_at=tx.now,
    )
    tx.publish(AudiencesChanged(bot_id))
    return Audience(bot_id, audience_id)


def get(db: Db, audience_id: str) -> Visitors:
    if found := db.one(Visitors, "SELECT * FROM audiences WHERE audience_id = ?", audience_id):
        return found
    raise Refusal(
        "not-found",
        f"There is no audience {clip(audience_id, 80)!r}. See `botharness audience list`.",
    )


def among(db: Db, ids: Sequence[str]) -> list[Visitors]:
    sql = "SELECT * FROM audiences WHERE audience_id IN (SELECT value FROM json_each(?))"
    return db.all(Visitors, sql, as_json(list(ids)))


def find(db: Db, bot_id: BotId, place_id: ChannelId) -> Visitors | None:
    """The open one of a conversation."""
    return db.one(Visitors, f"{_OPEN} AND place_id = ? AND bot_id = ?", place_id, bot_id)


def of_place(db: Db, place_id: ChannelId) -> list[Visitors]:
    """The open ones."""
    return db.all(Visitors, f"{_OPEN} AND place_id = ?", place_id)


def of_bot(db: Db, bot_id: BotId) -> list[Visitors]:
    """The open ones."""
    sql = "SELECT * FROM audiences WHERE bot_id = ? AND closed_at IS NULL"
    return db.all(Visitors, sql, bot_id)


def page(
    db: Db, bot_id: BotId, limit: int, cursor: str | None
) -> tuple[list[Visitors], str | None]:
    """Newest first, the closed ones too."""
    query = f"audiences {bot_id}"
    before = cursors.decode(cursor, query, tuple[float, str]) if cursor else (cursors.END, "")
    found = db.all(
        Visitors,
        """SELECT * FROM audiences WHERE bot_id = ? AND (opened_at, audience_id) < (?, ?)
           ORDER BY opened_at DESC, audience_id DESC LIMIT ?""",
        bot_id,
        *before,
        limit + 1,
    )
    return cursors.cut(found, limit, query, lambda each: (each.opened_at, each.audience_id))


def access_of(db: Db, audience: Audience) -> Access:
    return Access.HOME if audience.is_home else get(db, audience.audience_id).access


def via(db: Db, audience: Audience) -> Via | None:
    return None if audience.is_home else get(db, audience.audience_id).via


def is_open(db: Db, audience: Audience) -> bool:
    sql = "SELECT 1 FROM audiences WHERE bot_id = ? AND audience_id = ? AND closed_at IS NULL"
    return audience.is_home or bool(db.value(sql, *audience))


def rename(tx: Tx, audience: Audience, name: str) -> None:
    tx.run("UPDATE audiences SET name = ? WHERE audience_id = ?", name, audience.audience_id)
    tx.publish(AudiencesChanged(audience.bot_id))


def promote(tx: Tx, audience: Audience) -> None:
    """To a member. Nothing lowers an audience: its notes may hold what it could see."""
    tx.run("UPDATE audiences SET access = 'member' WHERE audience_id = ?", audience.audience_id)
    tx.publish(AudiencesChanged(audience.bot_id))


def close(tx: Tx, audience: Audience) -> None:
    tx.run("UPDATE audiences SET closed_at = ? WHERE audience_id = ?", tx.now, audience.audience_id)
    tx.run("DELETE FROM allowances WHERE bot_id = ? AND audience_id = ?", *audience)
    tx.publish(AudiencesChanged(audience.bot_id))
