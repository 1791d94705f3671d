"""What was done in each bot's browser. It holds no typed text, no page text and no query string."""

from contextlib import suppress
from urllib.parse import urlsplit

from harness import cursors
from harness.browser.access import BrowserChanged
from harness.browser.records import BrowserAuditEntry, BrowserAuditPage
from harness.ids import BotId, SessionId
from harness.quoting import clip
from harness.store.transaction import Db, Tx

KEPT_ENTRIES = 2000  # For each bot.


def add(
    tx: Tx,
    bot_id: BotId,
    session_id: SessionId | None,
    action: str,
    detail: str = "",
    url: str = "",
    outcome: str | None = "ok",
) -> int:
    entry_id = tx.insert(
        "browser_audit",
        bot_id=bot_id,
        session_id=session_id,
        at=tx.now,
        action=action,
        detail=clip(detail, 200),
        url=redacted(url),
        outcome=outcome,
    )
    tx.run(
        """DELETE FROM browser_audit WHERE bot_id = ?1 AND entry_id <= (SELECT entry_id
           FROM browser_audit WHERE bot_id = ?1 ORDER BY entry_id DESC LIMIT 1 OFFSET ?2)""",
        bot_id,
        KEPT_ENTRIES,
    )
    tx.publish(BrowserChanged(bot_id))
    return entry_id


def finish(tx: Tx, bot_id: BotId, entry_id: int, outcome: str, url: str) -> None:
    tx.run(
        """UPDATE browser_audit SET outcome = ?, url = coalesce(nullif(url, ''), ?)
           WHERE entry_id = ?""",
        outcome,
        redacted(url),
        entry_id,
    )
    tx.publish(BrowserChanged(bot_id))


def page(db: Db, bot_id: BotId, limit: int, cursor: str | None) -> BrowserAuditPage:
    """Newest first."""
    query = f"browser {bot_id}"
    before = cursors.decode(cursor, query, cursors.RowId) if cursor else cursors.END
    found = db.all(
        BrowserAuditEntry,
        """SELECT * FROM browser_audit WHERE bot_id = ? AND entry_id < ?
           ORDER BY entry_id DESC LIMIT ?""",
        bot_id,
        before,
        limit + 1,
    )
    return BrowserAuditPage(*cursors.cut(found, limit, query, lambda each: each.entry_id))


def redacted(url: str) -> str:
    """Without the parts where a site puts tokens and what was typed into a form."""
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in ("http", "https"):
            path = parts.path.partition(";")[0]
            return clip(f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{path}", 200)
    return ""
