"""Sessions that wait for the Human to hand a device back. Resume wakes these, and no others."""

from msgspec import Struct

from harness.attention.records import Cause, SourceClass
from harness.devices.records import Device
from harness.ids import BotId, SessionId
from harness.messaging import sources
from harness.sessions import ownership
from harness.sessions.records import Role, Session
from harness.store.transaction import Db, Tx


class HandedBack(Struct, frozen=True):
    event: str
    assignment_id: SessionId | None = None


def add(tx: Tx, device: Device, session: Session, cause: Cause, sign_in: str | None = None) -> None:
    tx.run(
        """INSERT INTO device_waiters
               (bot_id, device, session_id, channel_id, root_id, hop, sign_in)
           VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
           SET sign_in = coalesce(excluded.sign_in, sign_in), channel_id = excluded.channel_id,
               root_id = excluded.root_id, hop = excluded.hop""",
        session.bot_id,
        device.name,
        session.root_id,
        cause.channel_id,
        cause.root_id,
        cause.hop,
        sign_in,
    )
    tx.publish(device.changed(session.bot_id))


def sign_ins(db: Db, device: Device, bot_id: BotId) -> list[str | None]:
    """For each Session that waits, the page that it asked to be signed in at, if it did."""
    sql = "SELECT sign_in FROM device_waiters WHERE bot_id = ? AND device = ?"
    return db.column(sql, bot_id, device.name)


def has_any(db: Db, device: Device, bot_id: BotId) -> bool:
    return bool(sign_ins(db, device, bot_id))


def release(tx: Tx, device: Device, bot_id: BotId, *, wake: bool) -> None:
    """An Assignment has ended its turn by now, so its Orchestrator is told."""
    waiters = tx.rows(
        """DELETE FROM device_waiters WHERE bot_id = ? AND device = ?
           RETURNING session_id, channel_id, root_id, hop""",
        bot_id,
        device.name,
    )
    tx.publish(device.changed(bot_id))
    for session_id, channel_id, root_id, hop in waiters if wake else ():
        session = ownership.get(tx, session_id)
        cause = Cause(channel_id, root_id, hop, session.audience_id)
        is_own = session.role is Role.ORCHESTRATOR
        if not is_own and session.retired:
            continue
        sources.tell(
            tx,
            bot_id=bot_id,
            source_class=SourceClass.TOOL_OUTCOME,
            initiator=sources.own_work(cause),
            channel_id=cause.channel_id,
            about=HandedBack(f"{device.name}-resumed", None if is_own else session_id),
            text=f"The Human has handed the {device.name} back. "
            + ("Observe, and go on." if is_own else "Tell this Assignment to observe and go on."),
        )
