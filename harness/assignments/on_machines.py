"""How long what an Assignment, an MCP server or a desktop left on a Machine is kept there."""

from harness.assignments import directory
from harness.assignments.records import Activity
from harness.ids import BotId
from harness.machines import registry
from harness.machines.records import Machine
from harness.mcp import registry as servers
from harness.sessions.events import Outcome
from harness.settings import values as settings
from harness.store.transaction import Db
from harness.times import DAY_SECONDS

POD_GRACE_SECONDS = 3600  # For one that failed, and so may well be resumed.


def is_kept(db: Db, machine: Machine, key: str, now: float) -> bool:
    """Like a scratch folder here. A Pod holds memory too, so it goes when the work is over."""
    if (found := directory.find(db, key)) is None:
        there = (each.key for each in servers.every(db) if each.machine == machine.name)
        is_desktop = bool(registry.grants(db, BotId(key), machine.machine_id))  # By its bot's id.
        return not machine.kubernetes and (is_desktop or key in there)
    if not found.is_over:
        return True
    if machine.kubernetes:
        has_failed = found.activity is Activity.IDLE and found.last_run is Outcome.FAILED
        return has_failed and now < found.updated_at + POD_GRACE_SECONDS
    days = settings.current(db).scratch_days
    return not days or now < found.updated_at + days * DAY_SECONDS
