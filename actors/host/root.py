"""The Host: the root of the actor tree."""

import time
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import aclosing, asynccontextmanager
from functools import partial

from actors.host.workforce import workforce
from actors.kernel.actor import Policy, open_supervisor
from actors.mcp.launching import OpenOnMachine
from actors.mcp.servers import McpServers
from actors.memory.memories import Memories
from actors.models.caller import ModelCaller
from actors.monitoring.activity import LiveActivity
from actors.monitoring.tracebacks import first_cause
from actors.processes.sandbox import Sandbox
from actors.processes.workers import Workers
from actors.providers.link import AccountLinks
from actors.runtime import Runtime
from actors.secrets import Secrets
from actors.store.database import Database
from actors.store.facts import Facts
from actors.toolbox.tool import Tool
from actors.toolbox.toolbox import Toolbox
from actors.tools import catalog
from harness import disk
from harness.access import grants
from harness.errors import Refusal
from harness.home import Home
from harness.portability.backup import markers
from harness.sandbox.git import copying
from harness.sessions.records import Role
from harness.store.faults import DatabaseUnavailable
from harness.store.lease import writer_lease

TOOLS, _SOURCES = catalog.gather()


@asynccontextmanager
async def open_host(
    home: Home,
    *,
    now: Callable[[], float] = time.time,
    tools: Mapping[Role, Sequence[Tool]] = TOOLS,
) -> AsyncIterator[Runtime]:
    """Run the bots of one profile during the block.

    Raises `profile-in-use`, `transferred-out`, `upgrade-required` or `upgrade-failed`. Any other
    trouble with the database leaves the host up, in recovery mode. Actors added to
    `Runtime.supervisor` stop first, the database last.
    """
    facts = Facts()
    activity = LiveActivity(facts)
    with writer_lease(home), activity.listening():
        async with (
            aclosing(ModelCaller(home)) as models,
            open_supervisor(_excuse) as processes,  # Outlasts the actors that wait for one.
            open_supervisor(_excuse) as root,
        ):
            workers = Workers(home, processes)
            database = Database(root, home.database, facts, now, partial(_prepare, home))
            models.look_ups.database = database
            await database.first_attempt()
            sandbox = Sandbox(partial(_granted, database), workers, processes)
            open_on_machine: OpenOnMachine = lambda *given: runtime.machines.open_server(*given)  # noqa: E731
            runtime: Runtime = Runtime(
                home=home,
                now=now,
                started_at=now(),
                supervisor=root,
                facts=facts,
                database=database,
                activity=activity,
                secrets=Secrets(home, database),
                models=models,
                tools=Toolbox(tools, _SOURCES),
                workers=workers,
                sandbox=sandbox,
                memories=Memories(home, database, facts, workers),
                mcp=McpServers(home, database, workers, sandbox, processes, open_on_machine),
                processes=processes,
                providers=AccountLinks(home, database, facts, activity, now),
            )
            root.spawn("workforce", partial(workforce, runtime), Policy(essential=True))
            yield runtime


def _granted(database: Database) -> list[str]:
    if database.problem is not None:
        return []
    return [each.path for each in database.peek(partial(grants.active, bot_id=None))]


def _excuse(error: Exception) -> str | None:
    cause = disk.explained(first_cause(error))
    if isinstance(cause, Refusal) and cause.code == "disk-full":
        return "the disk is full"
    return "the database is not available" if isinstance(cause, DatabaseUnavailable) else None


def _prepare(home: Home, now: float, again: bool) -> None:
    markers.before_open(home, again=again)
    if not again:
        copying.discard_all(home.git_copies)
    if home.purge_ledger.exists():
        from harness.purge import purging  # A profile that never purged needs none of it.

        purging.replay(home, now)
