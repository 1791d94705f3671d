"""Which of a group's messages are kept at all. When they wake a bot is its attention's matter.

A thread's rule comes first, then the Human's choice in the Grant, the bot's own for that group, and
the platform's default. A mention is always kept.
"""

from harness.attention.records import Editor, Mode, Rule
from harness.errors import Refusal
from harness.ids import BotId
from harness.providers.accounts import BridgesChanged
from harness.providers.records import Collect, CollectionRule, ConversationGrant, Defaults, Place
from harness.store.transaction import Db, Tx

_RULES = "SELECT place_id, thread_id, collect, editor, edited_at FROM collection_rules"


def effective(
    db: Db,
    bot_id: BotId,
    granted: ConversationGrant,
    platform: str,
    place: Place | None,
    thread_id: str | None,
) -> Collect:
    if place and thread_id and (of_thread := _rule(db, bot_id, place, thread_id)):
        return of_thread.collect
    own = _rule(db, bot_id, place, "") if place else None
    return granted.collect or (own.collect if own else defaults(db, platform).collect)


def choose(
    tx: Tx,
    bot_id: BotId,
    granted: ConversationGrant,
    place: Place,
    thread_id: str,
    collect: Collect | None,
    editor: Editor,
) -> None:
    """None drops the rule. The bot cannot go against what the Human has set."""
    old = _rule(tx, bot_id, place, thread_id)
    overruled = granted.collect is not None and not thread_id
    if editor is Editor.BOT and (overruled or (old and old.editor is Editor.HUMAN)):
        raise Refusal("set-by-human", "The Human set this rule. Ask them if it should change.")
    key = (bot_id, place.place_id, thread_id)
    tx.run("DELETE FROM collection_rules WHERE bot_id = ? AND place_id = ? AND thread_id = ?", *key)
    if collect:
        sql = """INSERT INTO collection_rules
                     (bot_id, place_id, thread_id, collect, editor, edited_at)
                 VALUES (?, ?, ?, ?, ?, ?)"""
        tx.run(sql, *key, collect, editor, tx.now)
    tx.publish(BridgesChanged())


def rules(db: Db, bot_id: BotId, place: Place) -> list[CollectionRule]:
    """The fifty newest."""
    sql = f"{_RULES} WHERE bot_id = ? AND place_id = ? ORDER BY edited_at DESC LIMIT 50"
    return db.all(CollectionRule, sql, bot_id, place.place_id)


def defaults(db: Db, platform: str) -> Defaults:
    sql = "SELECT collect, mode, count, seconds FROM platform_defaults WHERE platform = ?"
    return db.one(Defaults, sql, platform) or Defaults()


def set_defaults(tx: Tx, platform: str, chosen: Defaults) -> None:
    if chosen.mode is Mode.CONDITIONAL:
        raise Refusal("invalid-params", "The mode can be: all, digest, mentions, silent.")
    tx.run(
        """INSERT OR REPLACE INTO platform_defaults (platform, collect, mode, count, seconds)
           VALUES (?, ?, ?, ?, ?)""",
        platform,
        chosen.collect,
        chosen.mode,
        chosen.count,
        chosen.seconds,
    )
    tx.publish(BridgesChanged())


def default_rule(db: Db, platform: str) -> Rule:
    chosen = defaults(db, platform)
    return Rule(mode=chosen.mode, count=chosen.count, seconds=chosen.seconds)


def _rule(db: Db, bot_id: BotId, place: Place, thread_id: str) -> CollectionRule | None:
    sql = f"{_RULES} WHERE bot_id = ? AND place_id = ? AND thread_id = ?"
    return db.one(CollectionRule, sql, bot_id, place.place_id, thread_id)
