"""The Assignment Concurrency Limit: one for the host and one for each Machine, with no queue.

Guests and members together get half of the slots, so the Human's own work always has some.
"""

from msgspec import Struct

from harness.access import approvals
from harness.assignments import directory
from harness.attention.records import Cause, SourceClass
from harness.audiences.records import HOME
from harness.errors import Refusal
from harness.ids import BotId
from harness.machines import registry as machines
from harness.messaging import sources
from harness.settings import values as settings
from harness.store.transaction import Db, Tx


class SlotFreed(Struct, frozen=True):
    event: str = "assignment-slot-free"


def refusal(tx: Tx, bot_id: BotId, cause: Cause, machine_id: str | None) -> Refusal | None:
    """None if a slot is free. Returned rather than raised, so that the bot stays on the list."""
    active, limit = _in_use(tx, machine_id), _limit(tx, machine_id)
    if cause.audience_id != HOME:
        if limit < 2:
            return Refusal(
                "forbidden", "No Assignment can run for this conversation. Do it yourself."
            )
        if active < limit:
            active, limit = len(directory.active_for_visitors(tx)), limit // 2
    if active < limit:
        return None
    tx.run(
        """INSERT OR REPLACE INTO capacity_waiters
               (bot_id, audience_id, channel_id, root_id, hop, machine_id)
           VALUES (?, ?, ?, ?, ?, ?)""",
        bot_id,
        cause.audience_id,
        cause.channel_id,
        cause.root_id,
        cause.hop,
        machine_id or "",
    )
    return Refusal(
        "assignment-capacity",
        f"{'That Machine' if machine_id else 'The Host'} is at its limit of running Assignments, "
        "so nothing was started or queued. You will get one Inbox notice when a slot is free; try "
        "again then. Only the Human can raise the limit.",
        active_count=active,
        limit=limit,
        retryable=True,
    )


def stop_waiting(tx: Tx, bot_id: BotId) -> None:
    tx.run("DELETE FROM capacity_waiters WHERE bot_id = ?", bot_id)


def announce_free_slot(tx: Tx) -> None:
    """Tell each refused bot once, if a slot is free where it wanted one."""
    for machine_id in tx.column("SELECT DISTINCT machine_id FROM capacity_waiters"):
        if _in_use(tx, machine_id or None) < (limit := _limit(tx, machine_id or None)):
            _announce(tx, machine_id, limit)


def _announce(tx: Tx, machine_id: str, limit: int) -> None:
    for bot_id, *columns in tx.rows(
        """DELETE FROM capacity_waiters WHERE machine_id = ? AND (audience_id = 'home' OR ?)
           RETURNING bot_id, channel_id, root_id, hop, audience_id""",
        machine_id,
        len(directory.active_for_visitors(tx)) < limit // 2,
    ):
        cause = Cause(*columns)
        sources.tell(
            tx,
            bot_id,
            SourceClass.ASSIGNMENT_CAPACITY,
            sources.own_work(cause),
            cause.channel_id,
            SlotFreed(),
            "You can now repeat the Assignment call that was refused.",
        )


def _limit(db: Db, machine_id: str | None) -> int:
    if machine_id is None:
        return settings.current(db).assignment_limit
    return found.limit if (found := machines.find(db, machine_id)) else 1


def _in_use(db: Db, machine_id: str | None) -> int:
    """One that awaits approval holds no slot, and goes on when approved even past the limit."""
    return len(set(directory.active_on(db, machine_id)) - approvals.waiting_sessions(db))
