"""The actors that need the database. They run only while it is open."""

from functools import partial

import trio

from actors import assignment, clock, personabot
from actors.database import DatabaseLost
from actors.kernel.actor import Context
from actors.kernel.policy import Policy
from actors.kernel.pool import Pool
from actors.runtime import Runtime
from harness.assignments import directory
from harness.assignments.requests import AssignmentWoken
from harness.attention.inbox import Admitted
from harness.attention.records import Wake
from harness.deadlines.timetable import DeadlineSet
from harness.orchestration import failures, lifecycle
from harness.orchestration.lifecycle import BotResumed

PASSIVATE_SECONDS = 300

_DEADLINES = [failures.RETRY]


async def workforce(runtime: Runtime, context: Context[None]) -> None:
    """Leaving recovery mode is the same as starting: the database says what there is to do."""
    database = runtime.database
    while True:
        await database.changed.until(lambda: database.problem is None)
        with (
            trio.CancelScope() as scope,
            runtime.facts.listen(DatabaseLost, lambda _: scope.cancel()),
        ):
            await _staff(runtime, context)
        await context.stop_children()


async def _staff(runtime: Runtime, context: Context[None]) -> None:
    ticker = context.spawn(
        "clock", partial(clock.clock, runtime, _DEADLINES), Policy(restart_limit=1000)
    )
    bots = Pool(
        context,
        "bot",
        partial(personabot.personabot, runtime),
        Policy(passivate_after=PASSIVATE_SECONDS),
        partial(personabot.report_parked, runtime),
    )
    assignments = Pool(
        context,
        "assignment",
        partial(assignment.assignment, runtime),
        Policy(),
        partial(assignment.report_parked, runtime),
    )

    def on_admitted(admitted: Admitted) -> None:
        if admitted.wake is not Wake.NONE:
            bots.activate(admitted.bot_id).signal(admitted)

    def on_woken(woken: AssignmentWoken) -> None:
        actor = assignments.activate(woken.assignment_id)
        actor.revive()
        actor.signal(woken)

    listen = runtime.facts.listen
    with (
        listen(Admitted, on_admitted),
        listen(AssignmentWoken, on_woken),
        listen(BotResumed, lambda resumed: bots.activate(resumed.bot_id).revive()),
        listen(DeadlineSet, lambda _: ticker.signal(clock.Level.LOOK)),
    ):
        for bot_id in await runtime.database.write(lifecycle.recover):
            on_admitted(Admitted(bot_id))
        for assignment_id in runtime.database.peek(directory.active):
            on_woken(AssignmentWoken(assignment_id))
        await context.rest()
