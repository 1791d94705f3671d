"""Who the PersonaBots are, and whether each may take turns."""

from collections.abc import Container, Iterable, Sequence

from msgspec import json, structs

from harness import cursors
from harness.bots.records import CLOSED, Bot, BotPage, Contact, Pause
from harness.errors import Refusal, require_at_most, require_name
from harness.ids import BotId, ChannelId, mint, name_key
from harness.models import plans
from harness.models import registry as models
from harness.models.records import Plan, Route
from harness.quoting import clip
from harness.store.transaction import Db, Fact, Tx, as_json

MAX_PERSONA_CHARACTERS = 20_000
MAX_DESCRIPTION_CHARACTERS = 1000

_COLUMNS = ", ".join(name for name in Bot.__struct_fields__ if name not in ("outage", "recipe"))
_SELECT = f"SELECT {_COLUMNS} FROM bots"
_EXISTS = "paused IS NOT 'deleted'"


class BotChanged(Fact, frozen=True):
    """A bot was created, edited, paused or resumed."""

    bot_id: BotId


def dm_id(bot_id: BotId) -> ChannelId:
    """Known before the bot exists, so that an import can fill its DM first."""
    return ChannelId(f"dm_{bot_id.removeprefix('bot_')}")


def draft(db: Db, name: str, model: str, persona: str, description: str) -> Bot:
    """A bot that could be added now."""
    bot_id = BotId(mint("bot"))
    bot = Bot(bot_id, name, model, persona, description, None, dm_id(bot_id), None, 0)
    _check(db, bot)
    return bot


def add(
    tx: Tx, name: str, model: str, persona: str, description: str, bot_id: BotId | None = None
) -> Bot:
    bot = draft(tx, name, model, persona, description)
    bot_id = bot_id or bot.bot_id
    bot = structs.replace(bot, bot_id=bot_id, dm_channel_id=dm_id(bot_id), created_at=tx.now)
    tx.insert(
        "bots",
        bot_id=bot_id,
        name=name,
        name_key=name_key(name),
        model=model,
        persona=persona,
        description=description,
        dm_channel_id=bot.dm_channel_id,
        created_at=tx.now,
    )
    tx.publish(BotChanged(bot_id))
    return bot


def save(tx: Tx, bot: Bot) -> None:
    """Store what the Human may edit."""
    if bot.paused is Pause.DELETED:
        require_open(tx, bot.bot_id)
    _check(tx, bot)
    tx.run(
        """UPDATE bots SET name = ?, name_key = ?, model = ?, persona = ?, description = ?,
                           daily_tokens = ?
           WHERE bot_id = ?""",
        bot.name,
        name_key(bot.name),
        bot.model,
        bot.persona,
        bot.description,
        bot.daily_tokens,
        bot.bot_id,
    )
    tx.publish(BotChanged(bot.bot_id))


def find(db: Db, id_or_name: str) -> Bot | None:
    return db.one(Bot, f"{_SELECT} WHERE bot_id = ?", id_or_name) or db.one(
        Bot, f"{_SELECT} WHERE name_key = ?", name_key(id_or_name)
    )


def get(db: Db, id_or_name: str) -> Bot:
    if bot := find(db, id_or_name):
        return bot
    raise Refusal(
        "not-found", f"There is no bot {clip(id_or_name, 80)!r}. See `botharness bot list`."
    )


def get_all(db: Db, bot_ids: Iterable[BotId]) -> list[Bot]:
    sql = f"{_SELECT} WHERE bot_id IN (SELECT value FROM json_each(?))"
    return db.all(Bot, sql, as_json(list(bot_ids)))


def page(
    db: Db,
    limit: int,
    cursor: str | None,
    among: Sequence[str] | None = None,
    only_paused: bool = False,
) -> BotPage:
    after = cursors.decode(cursor, "bots", str) if cursor else ""
    bots = db.all(
        Bot,
        f"""{_SELECT} {"INDEXED BY paused_bots" if only_paused else ""}
            WHERE name_key > ? AND {_EXISTS} {"AND paused IS NOT NULL" if only_paused else ""}
            AND {"? = 'null'" if among is None else "bot_id IN (SELECT value FROM json_each(?))"}
            ORDER BY name_key LIMIT ?""",
        after,
        as_json(among),
        limit + 1,
    )
    return BotPage(*cursors.cut(bots, limit, "bots", lambda bot: name_key(bot.name)))


def names(db: Db, bot_ids: Iterable[str]) -> dict[str, str]:
    return dict(
        db.rows(
            "SELECT bot_id, name FROM bots WHERE bot_id IN (SELECT value FROM json_each(?))",
            as_json(list(bot_ids)),
        )
    )


def contacts(db: Db, besides: BotId, query: str, after: str, limit: int) -> list[Contact]:
    """By id, which a rename leaves alone. `query` is looked for in id, name and description."""
    return db.all(
        Contact,
        """SELECT bot_id, name, description, paused IS NOT NULL AS paused FROM bots
           WHERE bot_id > ?1 AND bot_id != ?2
           AND coalesce(paused, '') NOT IN ('archived', 'deleted')
           AND (instr(name_key, ?3) OR instr(bot_id, ?3) OR instr(lower(description), ?3))
           ORDER BY bot_id LIMIT ?4""",
        after,
        besides,
        name_key(query),
        limit,
    )


def pauses(db: Db) -> dict[BotId, Pause | None]:
    """Every bot, and why it is paused if it is."""
    rows = db.rows(f"SELECT bot_id, paused FROM bots WHERE {_EXISTS}")
    return {bot_id: Pause(paused) if paused else None for bot_id, paused in rows}


def pauses_in_force(db: Db) -> dict[BotId, Pause]:
    rows = db.rows(f"SELECT bot_id, paused FROM bots WHERE paused IS NOT NULL AND {_EXISTS}")
    return {bot_id: Pause(paused) for bot_id, paused in rows}


def paused(db: Db) -> list[Bot]:
    return db.all(Bot, f"{_SELECT} WHERE paused IS NOT NULL AND {_EXISTS}")


def plan(db: Db, bot: Bot) -> Plan:
    (row,) = db.rows("SELECT routes, fallbacks FROM bots WHERE bot_id = ?", bot.bot_id)
    assignments, fallbacks = (json.decode(routes, type=tuple[Route, ...]) for routes in row)
    return Plan(Route(bot.model, bot.effort), assignments, fallbacks)


def set_plan(tx: Tx, bot_id: BotId, chosen: Plan) -> None:
    plans.check(tx, chosen)
    tx.run(
        "UPDATE bots SET model = ?, effort = ?, routes = ?, fallbacks = ? WHERE bot_id = ?",
        chosen.orchestrator.model,
        chosen.orchestrator.effort,
        as_json(chosen.assignments),
        as_json(chosen.fallbacks),
        bot_id,
    )
    tx.publish(BotChanged(bot_id))


def routing_to(db: Db, model: str) -> list[Bot]:
    """The bots whose plan names a model in any role."""
    return db.all(
        Bot,
        f"""{_SELECT} WHERE {_EXISTS} AND (model = ?1
            OR EXISTS (SELECT 1 FROM json_each(routes) WHERE value ->> 'model' = ?1)
            OR EXISTS (SELECT 1 FROM json_each(fallbacks) WHERE value ->> 'model' = ?1))""",
        model,
    )


def set_full_access(tx: Tx, bot_id: BotId, enabled: bool) -> None:
    tx.run("UPDATE bots SET full_access = ? WHERE bot_id = ?", enabled, bot_id)
    tx.publish(BotChanged(bot_id))


def notes(db: Db, bot_id: BotId, topics: Container[str] | None = None) -> list[str]:
    stored: dict[str, str] = json.decode(
        db.value("SELECT notes FROM bots WHERE bot_id = ?", bot_id)
    )
    return [stored[topic] for topic in sorted(stored) if topics is None or topic in topics]


def has_note(db: Db, bot_id: BotId, topic: str) -> bool:
    return db.value("SELECT notes ->> ? FROM bots WHERE bot_id = ?", topic, bot_id) is not None


def set_note(tx: Tx, bot_id: BotId, topic: str, line: str | None) -> None:
    """Put a line in the bot's system prompts, or take it out. A change costs their cache."""
    patch = as_json({topic: line})
    tx.run("UPDATE bots SET notes = json_patch(notes, ?) WHERE bot_id = ?", patch, bot_id)


def pause_of(db: Db, bot_id: BotId) -> Pause | None:
    pause = db.value("SELECT paused FROM bots WHERE bot_id = ?", bot_id)
    return Pause(pause) if pause else None


def paused_at(db: Db, bot_id: BotId) -> float:
    at: float = db.value("SELECT paused_at FROM bots WHERE bot_id = ?", bot_id)
    return at


def set_pause(tx: Tx, bot_id: BotId, pause: Pause | None) -> None:
    """An archived or deleted bot stays so."""
    if pause_of(tx, bot_id) not in CLOSED:
        set_standing(tx, bot_id, pause)


def require_open(db: Db, bot_id: BotId) -> None:
    if (pause := pause_of(db, bot_id)) in CLOSED:
        remedy = " See `botharness bot unarchive`." if pause is Pause.ARCHIVED else ""
        raise Refusal(f"bot-{pause}", f"That bot is {pause}.{remedy}")


def set_standing(tx: Tx, bot_id: BotId, pause: Pause | None) -> None:
    if pause is Pause.DELETED:  # Its name is free again.
        tx.run("UPDATE bots SET name_key = bot_id WHERE bot_id = ?", bot_id)
    tx.run("UPDATE bots SET paused = ?, paused_at = ? WHERE bot_id = ?", pause, tx.now, bot_id)
    tx.publish(BotChanged(bot_id))


def erase(tx: Tx, bot_id: BotId) -> None:
    """All that was written about it but its name, which its messages still need."""
    tx.run(
        """UPDATE bots SET persona = '', description = '', notes = '{}', avatar = NULL
           WHERE bot_id = ?""",
        bot_id,
    )


def deactivate_all(tx: Tx) -> None:
    """In a restored profile, no bot runs until the Human activates it."""
    tx.run("UPDATE bots SET unactivated = 1")
    for bot_id in pauses(tx):
        set_pause(tx, bot_id, Pause.RESTORED)


def activate(tx: Tx, bot_id: BotId) -> None:
    tx.run("UPDATE bots SET unactivated = 0 WHERE bot_id = ?", bot_id)


def is_unactivated(db: Db, bot_id: BotId) -> bool:
    """Also while it is archived, when its pause cannot say so."""
    return bool(db.value("SELECT unactivated FROM bots WHERE bot_id = ?", bot_id))


def _check(db: Db, bot: Bot) -> None:
    require_name(bot.name, "The bot's name")
    require_at_most(MAX_PERSONA_CHARACTERS, bot.persona, "The persona")
    require_at_most(MAX_DESCRIPTION_CHARACTERS, bot.description, "The description")
    models.get(db, bot.model)
    namesake = find(db, bot.name)
    if namesake and namesake.bot_id != bot.bot_id:
        raise Refusal(
            "conflict",
            f"There is already a bot named {namesake.name!r}. Choose another name.",
            bot_id=namesake.bot_id,
        )
