"""What was done on each bot's device. It holds no typed text, no page text and no query string."""

from contextlib import suppress
from urllib.parse import urlsplit

from harness import cursors
from harness.devices.records import Device, DeviceAuditEntry, DeviceAuditPage
from harness.ids import BotId, SessionId
from harness.quoting import clip
from harness.store.transaction import Db, Tx

KEPT_ENTRIES = 2000  # For each bot and device.


def add(
    tx: Tx,
    device: Device,
    bot_id: BotId,
    session_id: SessionId | None,
    action: str,
    detail: str = "",
    url: str = "",
    outcome: str | None = "ok",
) -> int:
    entry_id = tx.insert(
        "device_audit",
        bot_id=bot_id,
        device=device.name,
        session_id=session_id,
        at=tx.now,
        action=action,
        detail=clip(detail, 200),
        url=redacted(url),
        outcome=outcome,
    )
    tx.run(
        """DELETE FROM device_audit WHERE bot_id = ?1 AND device = ?2 AND entry_id <= (
               SELECT entry_id FROM device_audit WHERE bot_id = ?1 AND device = ?2
               ORDER BY entry_id DESC LIMIT 1 OFFSET ?3)""",
        bot_id,
        device.name,
        KEPT_ENTRIES,
    )
    tx.publish(device.changed(bot_id))
    return entry_id


def finish(tx: Tx, device: Device, bot_id: BotId, entry_id: int, outcome: str, url: str) -> None:
    tx.run(
        """UPDATE device_audit SET outcome = ?, url = coalesce(nullif(url, ''), ?)
           WHERE entry_id = ?""",
        outcome,
        redacted(url),
        entry_id,
    )
    tx.publish(device.changed(bot_id))


def page(db: Db, device: Device, bot_id: BotId, limit: int, cursor: str | None) -> DeviceAuditPage:
    """Newest first."""
    query = f"{device.name} {bot_id}"
    before = cursors.decode(cursor, query, cursors.RowId) if cursor else cursors.END
    found = db.all(
        DeviceAuditEntry,
        """SELECT * FROM device_audit WHERE bot_id = ? AND device = ? AND entry_id < ?
           ORDER BY entry_id DESC LIMIT ?""",
        bot_id,
        device.name,
        before,
        limit + 1,
    )
    return DeviceAuditPage(*cursors.cut(found, limit, query, lambda each: each.entry_id))


def redacted(url: str) -> str:
    """Without the parts where a site puts tokens and what was typed into a form."""
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in ("http", "https"):
            path = parts.path.partition(";")[0]
            return clip(f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{path}", 200)
    return ""
