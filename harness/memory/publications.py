"""What is kept from a bot's guests and members until the Human has seen it."""

import shlex
from collections.abc import Mapping

from msgspec import Struct

from harness.bots import registry as bots
from harness.bots.records import Bot
from harness.ids import BotId
from harness.messaging import posting
from harness.messaging.records import Notice
from harness.store.transaction import Db, Fact, Tx, as_json

KIND = "unpublished"

_HAS_VISITORS = """EXISTS (SELECT 1 FROM audiences
                           WHERE bot_id = held_files.bot_id AND closed_at IS NULL)"""


class HeldChanged(Fact, frozen=True):
    pass


class HeldFile(Struct, frozen=True):
    bot_id: BotId
    path: str
    digest: str
    held_at: float


def is_unreviewed(db: Db, bot_id: BotId) -> bool:
    """Whether the bot may have written since its Memory was last compared with the copy."""
    return bool(db.value("SELECT unreviewed FROM publications WHERE bot_id = ?", bot_id))


def set_unreviewed(tx: Tx, bot_id: BotId, unreviewed: bool) -> None:
    sql = """INSERT INTO publications (bot_id, unreviewed, persona) VALUES (?1, ?2, NULL)
             ON CONFLICT DO UPDATE SET unreviewed = ?2"""
    tx.run(sql, bot_id, unreviewed)


def set_all_unreviewed(tx: Tx) -> None:
    """A backup's files may be a moment younger than its database."""
    tx.run("UPDATE publications SET unreviewed = 1")


def persona(db: Db, bot: Bot) -> str:
    """That of its guests and members."""
    kept: str | None = db.value("SELECT persona FROM publications WHERE bot_id = ?", bot.bot_id)
    return bot.persona if kept is None else kept


def keep_persona(tx: Tx, bot_id: BotId, kept: str | None) -> None:
    """With None, they have the bot's own."""
    sql = """INSERT INTO publications (bot_id, unreviewed, persona) VALUES (?1, 0, ?2)
             ON CONFLICT DO UPDATE SET persona = ?2"""
    tx.run(sql, bot_id, kept)


def held(db: Db, bot_id: BotId) -> dict[str, str]:
    """Their digests, by path."""
    return dict(db.rows("SELECT path, digest FROM held_files WHERE bot_id = ?", bot_id))


def awaiting(db: Db, bot_id: BotId | None = None) -> list[HeldFile]:
    """What the Human is asked about. A bot with no guest or member asks nothing."""
    sql = f"""SELECT * FROM held_files INDEXED BY undismissed_files WHERE NOT dismissed
              AND {"bot_id = ?" if bot_id else "? IS NULL"} AND {_HAS_VISITORS}
              ORDER BY bot_id, path"""
    return db.all(HeldFile, sql, bot_id)


def hold(tx: Tx, bot_id: BotId, digests: Mapping[str, str]) -> None:
    """These and no others. The Human is told once, however many follow."""
    was_asking = awaiting(tx, bot_id)
    sql = "DELETE FROM held_files WHERE bot_id = ? AND path NOT IN (SELECT value FROM json_each(?))"
    tx.run(sql, bot_id, as_json(list(digests)))
    tx.run(
        """INSERT INTO held_files (bot_id, path, digest, held_at, dismissed)
           SELECT ?, key, value, ?, 0 FROM json_each(?) WHERE true
           ON CONFLICT DO UPDATE SET digest = excluded.digest""",
        bot_id,
        tx.now,
        as_json(digests),
    )
    tx.publish(HeldChanged())
    if not was_asking and awaiting(tx, bot_id):
        bot = bots.get(tx, bot_id)
        posting.notify(
            tx,
            bot.dm_channel_id,
            Notice(KIND, bot_id=bot_id),
            f"{bot.name} changed files that are for its guests and members, after it had read "
            "outside text. They get the change once you have read it in your Inbox. Or run "
            f"`botharness memory publish {shlex.quote(bot.name)}`.",
        )


def dismiss(tx: Tx, bot_id: BotId) -> None:
    """They stay held, and further changes to them ask nothing."""
    tx.run("UPDATE held_files SET dismissed = 1 WHERE bot_id = ?", bot_id)
    tx.publish(HeldChanged())
