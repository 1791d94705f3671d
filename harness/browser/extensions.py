"""The Human's daily browsers that are paired, and what each shares. No key is stored."""

from harness.bots import registry as bots
from harness.bots.records import CLOSED
from harness.browser import access
from harness.browser.access import BROWSER, ExtensionsChanged
from harness.browser.records import BrowserExtension, BrowserShare, ShareEnding
from harness.devices import audit, permission
from harness.errors import Refusal
from harness.ids import BotId
from harness.store.transaction import Db, Tx


def every(db: Db) -> list[BrowserExtension]:
    return db.all(
        BrowserExtension,
        """SELECT extension_id, name, paired_at, bot_id, mode, 0 AS connected
           FROM browser_extensions LEFT JOIN browser_shares USING (extension_id)
           ORDER BY paired_at""",
    )


def is_paired(db: Db, extension_id: str) -> bool:
    return bool(db.value("SELECT 1 FROM browser_extensions WHERE extension_id = ?", extension_id))


def pair(tx: Tx, extension_id: str, name: str) -> None:
    name = "".join(filter(str.isprintable, name))[:60] or "Chromium"
    tx.insert("browser_extensions", extension_id=extension_id, name=name, paired_at=tx.now)
    tx.publish(ExtensionsChanged())


def unpair(tx: Tx, extension_id: str) -> None:
    if not is_paired(tx, extension_id):
        raise Refusal("not-found", "No browser with that id is paired.")
    end_share(tx, extension_id, "withdrawn")
    tx.run("DELETE FROM browser_extensions WHERE extension_id = ?", extension_id)
    tx.publish(ExtensionsChanged())


def unpair_all(tx: Tx) -> None:
    """For a restored profile, on whose host none of their keys holds."""
    for each in every(tx):
        unpair(tx, each.extension_id)


def sharable_with(db: Db) -> dict[BotId, str]:
    """The names of the bots that have Browser Access."""
    found = (bots.get(db, each) for users in access.by_profile(db).values() for each in users)
    return {bot.bot_id: bot.name for bot in found if bot.paused not in CLOSED}


def share(tx: Tx, bot_id: BotId, new: BrowserShare) -> None:
    """In place of what either had. Each Session has to be allowed again."""
    if bot_id not in sharable_with(tx):
        raise Refusal(*BROWSER.off)
    end_share(tx, new.extension_id, "returned")
    access.end_share(tx, bot_id, "withdrawn")
    tx.insert("browser_shares", bot_id=bot_id, extension_id=new.extension_id, mode=new.mode)
    permission.withdraw(tx, BROWSER, bot_id)
    audit.add(tx, BROWSER, bot_id, None, "share", new.mode)


def end_share(tx: Tx, extension_id: str, why: ShareEnding) -> None:
    sql = "SELECT bot_id FROM browser_shares WHERE extension_id = ?"
    for bot_id in tx.column(sql, extension_id):
        access.end_share(tx, bot_id, why)
