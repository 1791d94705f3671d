"""A device is asked for once in each Session."""

from harness.access import approvals
from harness.audiences.records import Audience
from harness.devices.records import Device
from harness.ids import BotId
from harness.sessions.records import Session
from harness.store.transaction import Db, Tx


def is_allowed(db: Db, device: Device, session: Session) -> bool:
    """A Subagent shares the answer that its Assignment got."""
    sql = "SELECT 1 FROM device_sessions WHERE bot_id = ? AND device = ? AND session_id = ?"
    return bool(db.value(sql, session.bot_id, device.name, session.root_id))


def is_asking(db: Db, device: Device, session: Session) -> bool:
    """Until it is allowed, every card of one of the device's tools asks for that too."""
    waiting = approvals.pending(db, session.bot_id)
    own = (each for each in waiting if each.session_id == session.session_id)
    return any(each.tool.startswith(f"{device.name}_") for each in own)


def allow(tx: Tx, device: Device, session: Session) -> None:
    tx.run(
        "INSERT OR IGNORE INTO device_sessions (bot_id, device, session_id) VALUES (?, ?, ?)",
        session.bot_id,
        device.name,
        session.root_id,
    )


def ask_again(tx: Tx, device: Device, audience: Audience) -> None:
    tx.run(
        """DELETE FROM device_sessions WHERE device = ? AND bot_id = ? AND ? =
           (SELECT audience_id FROM sessions WHERE session_id = device_sessions.session_id)""",
        device.name,
        *audience,
    )


def withdraw(tx: Tx, device: Device, bot_id: BotId) -> None:
    """From all Sessions of a bot, with the cards that still ask."""
    tx.run("DELETE FROM device_sessions WHERE bot_id = ? AND device = ?", bot_id, device.name)
    for approval in approvals.pending(tx, bot_id):
        if approval.tool.startswith(f"{device.name}_"):
            approvals.cancel(tx, approval.approval_id)
