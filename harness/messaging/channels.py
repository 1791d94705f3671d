"""Channels and who belongs to them."""

from harness import cursors
from harness.bots import registry as bots
from harness.bots.records import Bot
from harness.errors import Refusal
from harness.ids import BotId, ChannelId
from harness.messaging.records import HUMAN, Author, AuthorKind, Channel, ChannelKind, ChannelPage
from harness.quoting import clip
from harness.store.transaction import Db, Tx

_SELECT = "SELECT channel_id, kind, name FROM channels"


def as_author(bot_id: BotId) -> Author:
    return Author(AuthorKind.BOT, bot_id)


def open_dm(tx: Tx, bot: Bot) -> None:
    tx.run("INSERT INTO channels VALUES (?, ?, ?)", bot.dm_channel_id, ChannelKind.DM, bot.name)
    for member in (HUMAN, as_author(bot.bot_id)):
        tx.run("INSERT INTO members VALUES (?, ?, ?)", bot.dm_channel_id, member.kind, member.id)


def rename(tx: Tx, channel_id: ChannelId, name: str) -> None:
    tx.run("UPDATE channels SET name = ? WHERE channel_id = ?", name, channel_id)


def get(db: Db, member: Author, id_or_name: str) -> Channel:
    """A bot's id or name stands for its DM. To an outsider, a Channel does not exist."""
    channel = _joined(db, member, id_or_name)
    if channel is None and (bot := bots.find(db, id_or_name)):
        channel = _joined(db, member, bot.dm_channel_id)
    if channel is None:
        raise Refusal(
            "not-found",
            f"You are in no Channel {clip(id_or_name, 80)!r}. Check the id or the bot's name.",
        )
    return channel


def joined_by(db: Db, member: Author, limit: int, cursor: str | None = None) -> ChannelPage:
    after = cursors.decode(cursor, "channels", str) if cursor else ""
    channels = db.all(
        Channel,
        """SELECT channel_id, channels.kind, name FROM members JOIN channels USING (channel_id)
           WHERE members.kind = ? AND id = ? AND channel_id > ? ORDER BY channel_id LIMIT ?""",
        *(member.kind, member.id, after, limit + 1),
    )
    return ChannelPage(*cursors.cut(channels, limit, "channels", lambda c: c.channel_id))


def bots_in(db: Db, channel_id: ChannelId) -> list[BotId]:
    return db.column("SELECT id FROM members WHERE channel_id = ? AND kind = 'bot'", channel_id)


def _joined(db: Db, member: Author, channel_id: str) -> Channel | None:
    return db.one(
        Channel,
        f"""{_SELECT} WHERE channel_id = ?1
            AND EXISTS (SELECT 1 FROM members WHERE channel_id = ?1 AND kind = ?2 AND id = ?3)""",
        *(channel_id, member.kind, member.id),
    )
