"""The Host: the root of the actor tree."""

import time
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import aclosing, asynccontextmanager
from functools import partial

from actors.activity import Activity
from actors.database import Database
from actors.facts import Facts
from actors.kernel.actor import open_supervisor
from actors.kernel.policy import Policy
from actors.models.caller import ModelCaller
from actors.runtime import Runtime
from actors.tools import (
    assignments,
    attention,
    channels,
    groups,
    reading,
    reporting,
    schedules,
    toolsets,
)
from actors.tools.tool import Tool
from actors.workforce import workforce
from harness.bots.registry import BotChanged
from harness.home import Home
from harness.sessions.records import Role
from harness.store.lease import writer_lease

TOOLS: Mapping[Role, Sequence[Tool]] = {
    Role.ORCHESTRATOR: [
        tool
        for module in (channels, reading, assignments, toolsets, groups, attention, schedules)
        for tool in module.TOOLS
    ],
    Role.ASSIGNMENT: [*reporting.TOOLS, *reading.ASSIGNMENT_TOOLS],
}


@asynccontextmanager
async def open_host(
    home: Home,
    *,
    now: Callable[[], float] = time.time,
    tools: Mapping[Role, Sequence[Tool]] = TOOLS,
) -> AsyncIterator[Runtime]:
    """Run the bots of one profile during the block.

    Raises `profile-in-use` or `upgrade-required`. Any other trouble with the database leaves the
    host up, in recovery mode. Actors added to `Runtime.supervisor` stop first, the database last.
    """
    facts = Facts()
    activity = Activity(facts)
    by_name = {role: {tool.name: tool for tool in tools[role]} for role in Role}
    with writer_lease(home), facts.listen(BotChanged, activity.on_bot_changed):
        async with aclosing(ModelCaller(home)) as models, open_supervisor() as root:
            database = Database(root, home.database, facts, now)
            await database.first_attempt()
            runtime = Runtime(home, now, now(), root, facts, database, activity, models, by_name)
            root.spawn("workforce", partial(workforce, runtime), Policy(restart_limit=1000))
            yield runtime
