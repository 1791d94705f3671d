"""Who the PersonaBots are, and whether each may take turns."""

import unicodedata

from harness import cursors
from harness.bots.records import Bot, BotPage, Pause
from harness.errors import Refusal, require_at_most, require_name
from harness.ids import BotId, ChannelId, mint
from harness.models import registry as models
from harness.quoting import clip
from harness.store.transaction import Db, Fact, Tx

MAX_PERSONA_CHARACTERS = 20_000

_SELECT = "SELECT bot_id, name, model, persona, dm_channel_id, paused, created_at FROM bots"


class BotChanged(Fact, frozen=True):
    """A bot was created, edited, paused or resumed."""

    bot_id: BotId


def add(tx: Tx, name: str, model: str, persona: str, dm_channel_id: ChannelId) -> Bot:
    bot = Bot(BotId(mint("bot")), name, model, persona, dm_channel_id, None, tx.now)
    _check(tx, bot)
    tx.run(
        """INSERT INTO bots (bot_id, name, name_key, model, persona, dm_channel_id, created_at)
           VALUES (?, ?, ?, ?, ?, ?, ?)""",
        *(bot.bot_id, name, _key(name), model, persona, dm_channel_id, tx.now),
    )
    tx.publish(BotChanged(bot.bot_id))
    return bot


def save(tx: Tx, bot: Bot) -> None:
    """Store a bot's name, model and persona."""
    _check(tx, bot)
    tx.run(
        "UPDATE bots SET name = ?, name_key = ?, model = ?, persona = ? WHERE bot_id = ?",
        *(bot.name, _key(bot.name), bot.model, bot.persona, bot.bot_id),
    )
    tx.publish(BotChanged(bot.bot_id))


def find(db: Db, id_or_name: str) -> Bot | None:
    return db.one(Bot, f"{_SELECT} WHERE bot_id = ?", id_or_name) or db.one(
        Bot, f"{_SELECT} WHERE name_key = ?", _key(id_or_name)
    )


def get(db: Db, id_or_name: str) -> Bot:
    if bot := find(db, id_or_name):
        return bot
    raise Refusal(
        "not-found", f"There is no bot {clip(id_or_name, 80)!r}. See `botharness bot list`."
    )


def page(db: Db, limit: int, cursor: str | None) -> BotPage:
    after = cursors.decode(cursor, "bots", str) if cursor else ""
    bots = db.all(Bot, f"{_SELECT} WHERE name_key > ? ORDER BY name_key LIMIT ?", after, limit + 1)
    return BotPage(*cursors.cut(bots, limit, "bots", lambda bot: _key(bot.name)))


def pauses(db: Db) -> dict[BotId, Pause | None]:
    """Every bot, and why it is paused if it is."""
    rows = db.rows("SELECT bot_id, paused FROM bots")
    return {bot_id: Pause(paused) if paused else None for bot_id, paused in rows}


def using(db: Db, model: str) -> list[Bot]:
    return db.all(Bot, f"{_SELECT} WHERE model = ?", model)


def paused(db: Db) -> list[Bot]:
    return db.all(Bot, f"{_SELECT} WHERE paused IS NOT NULL")


def pause_of(db: Db, bot_id: BotId) -> Pause | None:
    pause = db.value("SELECT paused FROM bots WHERE bot_id = ?", bot_id)
    return Pause(pause) if pause else None


def set_pause(tx: Tx, bot_id: BotId, pause: Pause | None) -> None:
    tx.run("UPDATE bots SET paused = ? WHERE bot_id = ?", pause, bot_id)
    tx.publish(BotChanged(bot_id))


def count_failure(tx: Tx, bot_id: BotId, code: str) -> int:
    """Returns how many turns in a row have now failed this way."""
    count: int = tx.value(
        """UPDATE bots SET failed_turns = iif(failure IS ?2, failed_turns + 1, 1), failure = ?2
           WHERE bot_id = ?1 RETURNING failed_turns""",
        bot_id,
        code,
    )
    return count


def forget_failures(tx: Tx, bot_id: BotId) -> bool:
    """Returns whether there were any."""
    return bool(
        tx.run(
            "UPDATE bots SET failed_turns = 0, failure = NULL WHERE bot_id = ? AND failed_turns",
            bot_id,
        )
    )


def _check(db: Db, bot: Bot) -> None:
    require_name(bot.name, "The bot's name")
    require_at_most(MAX_PERSONA_CHARACTERS, bot.persona, "The persona")
    models.get(db, bot.model)
    namesake = find(db, bot.name)
    if namesake and namesake.bot_id != bot.bot_id:
        raise Refusal(
            "conflict",
            f"There is already a bot named {namesake.name!r}. Choose another name.",
            bot_id=namesake.bot_id,
        )


def _key(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()
