"""A device is asked for once in each Session."""

from harness.access import approvals
from harness.devices.records import Device
from harness.ids import BotId
from harness.sessions.records import Session
from harness.store.transaction import Db, Tx


def is_allowed(db: Db, device: Device, session: Session) -> bool:
    """A Subagent shares the answer that its Assignment got."""
    sql = f"SELECT 1 FROM {device.name}_sessions WHERE bot_id = ? AND session_id = ?"
    return bool(db.value(sql, session.bot_id, session.root_id))


def is_asking(db: Db, device: Device, session: Session) -> bool:
    """Until it is allowed, every card of one of the device's tools asks for that too."""
    waiting = approvals.pending(db, session.bot_id)
    own = (each for each in waiting if each.session_id == session.session_id)
    return any(each.tool.startswith(f"{device.name}_") for each in own)


def allow(tx: Tx, device: Device, session: Session) -> None:
    tx.run(
        f"INSERT OR IGNORE INTO {device.name}_sessions (bot_id, session_id) VALUES (?, ?)",
        session.bot_id,
        session.root_id,
    )


def withdraw(tx: Tx, device: Device, bot_id: BotId) -> None:
    """From all Sessions of a bot, with the cards that still ask."""
    tx.run(f"DELETE FROM {device.name}_sessions WHERE bot_id = ?", bot_id)
    for approval in approvals.pending(tx, bot_id):
        if approval.tool.startswith(f"{device.name}_"):
            approvals.cancel(tx, approval.approval_id)
