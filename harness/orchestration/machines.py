"""Granting and taking away a Machine, with all that follows from it in the same transaction."""

from collections.abc import Container, Sequence

from harness.access import reach
from harness.assignments import directory, requests
from harness.browser import access as browser
from harness.computer import access as computer
from harness.errors import Refusal
from harness.ids import BotId
from harness.machines import registry
from harness.machines.records import Machine, MachineGrant
from harness.mcp import registry as servers
from harness.store.transaction import Tx


def grant(tx: Tx, bot_id: BotId, machine: Machine, folders: Sequence[str]) -> MachineGrant:
    """Assignments in a folder that the bot no longer has never run again."""
    before = registry.grants(tx, bot_id, machine.machine_id)
    granted = registry.grant(tx, bot_id, machine, folders)
    if before and (lost := set(before[0].folders) - set(granted.folders)):
        _close_assignments(tx, granted, lost)
    return granted


def revoke(tx: Tx, bot_id: BotId, machine: Machine) -> None:
    """Commands that run under it are killed, and its Assignments never run again."""
    if not (held := registry.grants(tx, bot_id, machine.machine_id)):
        raise Refusal("not-found", f"That bot does not have the Machine {machine.name}.")
    registry.revoke(tx, held[0])
    browser.leave_machine(tx, bot_id, machine.name)
    computer.leave_machine(tx, bot_id, machine.name)
    _close_assignments(tx, held[0], None)


def remove(tx: Tx, machine: Machine) -> None:
    if names := [each.name for each in servers.every(tx) if each.machine == machine.name]:
        why = f"These MCP servers run on {machine.name}: {', '.join(names)}. Remove them first."
        raise Refusal("conflict", why)
    for each in registry.grants(tx, machine_id=machine.machine_id):
        revoke(tx, each.bot_id, machine)
    registry.remove(tx, machine)


def _close_assignments(tx: Tx, held: MachineGrant, only_in: Container[str] | None) -> None:
    for assignment_id, folder in reach.on_machine(tx, held.machine_id, held.bot_id):
        if only_in is None or folder in only_in:
            requests.close(tx, directory.get(tx, assignment_id))
