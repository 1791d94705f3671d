"""Which plugins each bot has. Installing one gives it to none."""

import shlex
from collections.abc import Iterable
from functools import partial

import msgspec
from msgspec import structs

from harness.audiences.records import Access
from harness.bots import registry as bots
from harness.bots.records import CLOSED
from harness.errors import Refusal
from harness.ids import BotId
from harness.messaging import posting
from harness.messaging.records import Notice
from harness.plugins.records import Plugin, PluginOffer
from harness.quoting import clip
from harness.store.transaction import Db, Fact, Tx, as_json


class PluginsChanged(Fact, frozen=True):
    pass


def enable(tx: Tx, bot_id: BotId, plugin: Plugin) -> None:
    """Doing it again takes over what the plugin offers now."""
    bots.require_open(tx, bot_id)
    if plugin.offer is None:
        raise Refusal("plugin-broken", plugin.problem or "")
    for other in of_bot(tx, bot_id):
        if other.name != plugin.name and other.offer:
            require_distinct(plugin, (each.name for each in other.offer.tools), titled(other))
    tx.run(
        "INSERT OR REPLACE INTO bot_plugins (bot_id, name, package, offer) VALUES (?, ?, ?, ?)",
        bot_id,
        plugin.name,
        plugin.package,
        as_json(plugin.offer),
    )
    tx.publish(PluginsChanged())


def disable(tx: Tx, bot_id: BotId, name: str) -> None:
    if not tx.run("DELETE FROM bot_plugins WHERE bot_id = ? AND name = ?", bot_id, name):
        raise Refusal(
            "not-found", f"That bot has no plugin {clip(name, 80)!r}. See `botharness plugin list`."
        )
    tx.publish(PluginsChanged())


def disable_all(tx: Tx, bot_id: BotId) -> None:
    tx.run("DELETE FROM bot_plugins WHERE bot_id = ?", bot_id)


def refresh(tx: Tx, plugin: Plugin) -> None:
    """Its package may have changed. Where it no longer works, the Human is told once."""
    for bot_id in users(tx).get(plugin.name, ()):
        if bots.pause_of(tx, bot_id) in CLOSED:
            continue
        try:
            tx.attempt(partial(enable, bot_id=bot_id, plugin=_no_wider(tx, bot_id, plugin)))
        except Refusal as refusal:
            sql = "UPDATE bot_plugins SET offer = NULL WHERE bot_id = ? AND name = ?"
            if tx.run(f"{sql} AND offer NOT NULL", bot_id, plugin.name):
                bot = bots.get(tx, bot_id)
                words = shlex.join(["botharness", "plugin", "enable", bot.name, plugin.name])
                text = f"{bot.name} has lost a toolset. {refusal.message} Then run `{words}`."
                posting.notify(tx, bot.dm_channel_id, Notice("plugin-broken"), text)
                tx.publish(PluginsChanged())


def _no_wider(db: Db, bot_id: BotId, plugin: Plugin) -> Plugin:
    """A new version is open to more people only once the Human has enabled it again."""
    (known,) = (each.offer for each in of_bot(db, bot_id) if each.name == plugin.name)
    agreed = known.open_to if known else Access.HOME
    if plugin.offer is None or plugin.offer.open_to.covers(agreed):
        return plugin
    return structs.replace(plugin, offer=structs.replace(plugin.offer, open_to=agreed))


def of_bot(db: Db, bot_id: BotId) -> list[Plugin]:
    """By name."""
    sql = "SELECT name, package, offer FROM bot_plugins WHERE bot_id = ? ORDER BY name"
    return [
        Plugin(name, package, msgspec.json.decode(offer, type=PluginOffer) if offer else None)
        for name, package, offer in db.rows(sql, bot_id)
    ]


def users(db: Db) -> dict[str, tuple[BotId, ...]]:
    """By the plugin's name."""
    rows = db.rows("SELECT name, group_concat(bot_id, ' ') FROM bot_plugins GROUP BY name")
    return {name: tuple(ids.split()) for name, ids in rows}


def with_users(db: Db, plugin: Plugin) -> Plugin:
    sql = "SELECT bot_id, offer ->> 'open_to' FROM bot_plugins WHERE name = ?"
    rows = db.rows(sql, plugin.name)
    return structs.replace(
        plugin,
        bot_ids=tuple(bot_id for bot_id, _ in rows),
        open_to_by_bot={bot_id: Access(open_to) for bot_id, open_to in rows if open_to},
    )


def require_distinct(plugin: Plugin, taken: Iterable[str], owner: str) -> None:
    """Models bend names, so `read_file` and `readfile` count as one."""
    theirs = {name.replace("_", ""): name for name in taken}
    for tool in plugin.offer.tools if plugin.offer else ():
        if rival := theirs.get(tool.name.replace("_", "")):
            raise clash(f"The tool {tool.name} of {titled(plugin)}", f"the tool {rival} of {owner}")


def clash(one: str, other: str) -> Refusal:
    return Refusal("name-clash", f"{one} clashes with {other}. Rename or remove one of them.")


def titled(plugin: Plugin) -> str:
    return f"the plugin {plugin.name} ({plugin.package})"
