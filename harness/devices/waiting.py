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


def add(tx: Tx, device: Device, session: Session, cause: Cause) -> None:
    tx.run(
        f"""INSERT INTO {device.name}_waiters (bot_id, session_id, channel_id, root_id, hop)
            VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
            SET channel_id = excluded.channel_id, root_id = excluded.root_id, hop = excluded.hop""",
        session.bot_id,
        session.root_id,
        cause.channel_id,
        cause.root_id,
        cause.hop,
    )
    tx.publish(device.changed(session.bot_id))


def has_any(db: Db, device: Device, bot_id: BotId) -> bool:
    return bool(db.value(f"SELECT 1 FROM {device.name}_waiters WHERE bot_id = ?", bot_id))


def release(tx: Tx, device: Device, bot_id: BotId, *, wake: bool) -> None:
    """An Assignment has ended its turn by now, so its Orchestrator is told."""
    waiters = tx.rows(
        f"""DELETE FROM {device.name}_waiters WHERE bot_id = ?
           RETURNING session_id, channel_id, root_id, hop""",
        bot_id,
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
