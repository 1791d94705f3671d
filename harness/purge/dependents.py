"""What ends with a bot, for the Human to see before `closing.delete`."""

from contextlib import suppress

from harness.access import grants, secrets
from harness.assignments import directory
from harness.chat_api import tokens
from harness.errors import Refusal
from harness.home import Home
from harness.ids import BotId
from harness.machines import registry as machines
from harness.mcp import registry as mcp
from harness.messaging import channels
from harness.messaging.records import ChannelKind
from harness.providers import accounts
from harness.purge.records import BotDependents, DependentKind, Dependents
from harness.schedules import calendar
from harness.store.transaction import Db

_NAMED = 5


def of(db: Db, home: Home, bot_id: BotId) -> BotDependents:
    running = (directory.get(db, each) for each in directory.active(db, bot_id))
    groups = channels.joined(db, channels.as_author(bot_id), ChannelKind.GROUP)
    held = machines.grants(db, bot_id)
    names = {
        DependentKind.ASSIGNMENTS: [each.purpose for each in running],
        DependentKind.GROUPS: [each.name for each in groups],
        DependentKind.SCHEDULES: [each.name for each in calendar.in_any_audience(db, bot_id)],
        DependentKind.ACCOUNTS: [each.name for each in accounts.every(db) if each.bot_id == bot_id]
        + [each.name for each in tokens.of_bot(db, bot_id)],
        DependentKind.GRANTS: [each.path for each in grants.active(db, bot_id)],
        DependentKind.MACHINES: [machines.get(db, each.machine_id).name for each in held],
        DependentKind.MCP_SERVERS: [each.name for each in mcp.of_bot(db, bot_id)],
    }
    with suppress(Refusal):  # A file that cannot be read must not keep its bot from being deleted.
        names[DependentKind.SECRETS] = list(secrets.of_bot(home, bot_id))
    memory = home.memory(bot_id)
    return BotDependents(
        str(memory) if memory.is_dir() else None,
        [Dependents(kind, len(each), each[:_NAMED]) for kind, each in names.items() if each],
    )
