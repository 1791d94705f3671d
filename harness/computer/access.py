"""Computer Access: off until the Human turns it on, and then asked for once in each Session."""

from harness.computer.records import SANDBOX, SCREEN, ComputerAccess
from harness.devices import permission, waiting
from harness.devices.records import Device
from harness.devices.switches import Switches
from harness.errors import require
from harness.ids import BotId
from harness.machines import registry as machines
from harness.store.transaction import Db, Fact, Tx


class ComputerChanged(Fact, frozen=True):
    """A bot's access, desktop or audit trail."""

    bot_id: BotId


COMPUTER = Device("computer", ComputerChanged)


def get(db: Db, bot_id: BotId) -> ComputerAccess:
    sql = "SELECT enabled, target, paused FROM computer_access WHERE bot_id = ?"
    for enabled, target, paused in db.rows(sql, bot_id):
        return ComputerAccess(bot_id, bool(enabled), bool(paused), target)
    return ComputerAccess(bot_id)


def put(tx: Tx, access: ComputerAccess) -> None:
    """An approval was given for one target, so it ends with that or with the access."""
    bot_id = access.bot_id
    if access.target not in (SANDBOX, SCREEN):
        _require_machine(tx, bot_id, access.machine)
    if not access.enabled:
        waiting.release(tx, COMPUTER, bot_id, wake=False)
    if not access.enabled or access.target != get(tx, bot_id).target:
        permission.withdraw(tx, COMPUTER, bot_id)
    tx.run(
        """INSERT OR REPLACE INTO computer_access (bot_id, enabled, target, paused)
           VALUES (?, ?, ?, ?)""",
        bot_id,
        access.enabled,
        access.target,
        access.paused,
    )
    tx.publish(ComputerChanged(bot_id))


SWITCHES = Switches(COMPUTER, get, put, lambda given: given.target)


def remove(tx: Tx, bot_id: BotId) -> None:
    permission.withdraw(tx, COMPUTER, bot_id)
    waiting.release(tx, COMPUTER, bot_id, wake=False)
    tx.run("DELETE FROM computer_access WHERE bot_id = ?", bot_id)


def leave_machine(tx: Tx, bot_id: BotId, name: str) -> None:
    """The bot no longer has it."""
    if get(tx, bot_id).machine == name:
        put(tx, ComputerAccess(bot_id))


def leave_screens(tx: Tx) -> None:
    """In a restored profile, where the screen may be somebody else's."""
    for bot_id in tx.column("SELECT bot_id FROM computer_access WHERE target = ?", SCREEN):
        remove(tx, bot_id)


def _require_machine(db: Db, bot_id: BotId, name: str | None) -> None:
    require(name, "The target is `sandbox`, `machine:NAME` or `screen`.")
    machine = machines.require_granted(db, bot_id, name or "")
    require(not machine.kubernetes, "A Pod would lose the desktop's files. Choose another Machine.")
