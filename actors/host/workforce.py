"""The actors that need the database. They run only while it is open."""

from functools import partial

import trio

from actors import attachments
from actors.host import clock, superseded
from actors.host.indexer import Indexer
from actors.host.upkeep import Upkeep
from actors.kernel.actor import Context, Policy
from actors.kernel.pool import Pool
from actors.memory.publisher import WritingEnded
from actors.memory.watch import MemoryWatch
from actors.providers.link import BurstArriving
from actors.providers.supervising import provider_accounts
from actors.roleplay.activation import attending_stories
from actors.roles import assignment, personabot
from actors.roles.orchestrator import Rested
from actors.roles.slots import Slots
from actors.runtime import Runtime
from actors.store.database import DatabaseLost
from harness.assignments import directory
from harness.assignments.requests import AssignmentWoken
from harness.attachments import catalog
from harness.attention.moves import Woken
from harness.audiences.records import Audience
from harness.browser import access as browser
from harness.deadlines.timetable import DeadlineSet
from harness.ids import BotId
from harness.machines import registry as machines
from harness.messaging.posting import MessagePosted
from harness.orchestration import access_changes, lifecycle
from harness.orchestration.pauses import BotResumed
from harness.plugins import registry as plugins
from harness.roleplay.stories import forking
from harness.sessions.log import HistoryReplaced
from harness.sessions.ownership import Unattended
from harness.settings.values import SettingsChanged
from harness.store import schema
from harness.store.transaction import Fact, Tx

PASSIVATE_SECONDS = 300
MOST_RESTING_BOTS = 128  # So that memory follows the bots at work, not all there are.
# Of guests and members, of whom there may be any number.
VISITORS_PASSIVATE_SECONDS = 60
MOST_RESTING_VISITORS = 16


class WorkStopped(Fact, frozen=True):
    """Every actor that needs the database has ended."""


async def workforce(runtime: Runtime, context: Context[None]) -> None:
    """Leaving recovery mode is the same as starting: the database says what there is to do."""
    database = runtime.database
    while True:
        await database.changed.until(database.is_lasting)
        with (
            trio.CancelScope() as scope,
            runtime.facts.listen(DatabaseLost, lambda _: scope.cancel()),
        ):
            await _run_actors(runtime, context)
        await context.stop_children()
        runtime.facts.publish(WorkStopped())


async def stop_actors_of(runtime: Runtime, bot_id: BotId) -> None:
    """End a deleted bot's actors. They outlive its last turn, and would go on reading its rows."""
    assignment_ids = await runtime.database.query(partial(directory.ids, bot_id=bot_id))
    parent = runtime.supervisor.children["workforce"]
    visitors = (each for each in parent.child_names() if each.startswith(f"audience {bot_id}/"))
    for name in (f"bot {bot_id}", *visitors, *(f"assignment {each}" for each in assignment_ids)):
        if actor := parent.child(name):
            await actor.stop()


async def stop_visitors(runtime: Runtime, audience: Audience) -> None:
    """End the actors of a closed audience, whose rows are about to go."""
    if actor := runtime.supervisor.children["workforce"].child(f"audience {audience}"):
        await actor.stop()


def _settle(tx: Tx) -> None:
    access_changes.leave_home(tx)
    browser.end_tab_shares(tx)


async def _run_actors(runtime: Runtime, context: Context[None]) -> None:
    await runtime.database.commit(_settle)  # Before any wake.
    ticker = context.spawn("clock", partial(clock.clock, runtime), Policy(essential=True))
    if schema.superseded(runtime.home.database):
        context.spawn("superseded", partial(superseded.remove_once_served, runtime), Policy())
    indexer = Indexer(context, runtime.database)
    upkeep = Upkeep(context, runtime)
    slots = Slots(
        start=lambda audience: visitors.activate(audience).signal(Woken(audience)),
        is_running=lambda audience: visitors.find(audience) is not None,
    )
    behaviour = partial(personabot.personabot, runtime, slots)
    parked = partial(personabot.report_parked, runtime)
    bots = Pool(
        context,
        "bot",
        behaviour,
        Policy(passivate_after=PASSIVATE_SECONDS),
        parked,
        MOST_RESTING_BOTS,
    )
    brief = Policy(passivate_after=VISITORS_PASSIVATE_SECONDS)
    visitors: Pool[Audience, Woken] = Pool(
        context, "audience", behaviour, brief, parked, MOST_RESTING_VISITORS
    )
    watch = MemoryWatch(runtime.memories, context, bots)
    assignments = Pool(
        context,
        "assignment",
        partial(assignment.assignment, runtime),
        Policy(),
        partial(assignment.report_parked, runtime),
    )

    def wake_bot(woken: Woken) -> None:
        audience = woken.audience
        runtime.activity.note_wake(audience, runtime.database.commit_began)
        if audience.is_home:
            bots.activate(audience).signal(woken)
        elif actor := visitors.find(audience):
            actor.revive()  # Nobody resumes a guest, so each wake gives a parked one a chance.
            actor.signal(woken)
        else:
            slots.start_in_turn(audience)
        watch.note_wake(audience.bot_id)

    def note_rest(rested: Rested) -> None:
        if rested.audience.is_home:
            bots.rested(rested.audience)
        else:
            visitors.rested(rested.audience)
            slots.leave_line(rested.audience)

    def wake_assignment(woken: AssignmentWoken) -> None:
        actor = assignments.activate(woken.assignment_id)
        actor.revive()
        actor.signal(woken)

    listen = runtime.facts.listen
    with (
        listen(Woken, wake_bot),
        listen(Rested, note_rest),
        listen(BurstArriving, slots.give_way),
        listen(WritingEnded, lambda ended: watch.note_wake(ended.bot_id)),
        listen(MessagePosted, indexer.on_posted),
        listen(HistoryReplaced, upkeep.on_replaced),
        listen(Unattended, upkeep.on_change),
        listen(SettingsChanged, upkeep.on_change),
        listen(AssignmentWoken, wake_assignment),
        listen(BotResumed, lambda resumed: bots.activate(Audience(resumed.bot_id)).revive()),
        listen(catalog.FileDiscarded, partial(attachments.sweep, runtime, context)),
        listen(DeadlineSet, lambda _: ticker.signal(clock.Level.LOOK)),
        attending_stories(runtime, context),
    ):
        await runtime.database.commit(forking.discard_unfinished, synced=False)
        for audience in await runtime.database.commit(lifecycle.recover):
            wake_bot(Woken(audience))
        for assignment_id in runtime.database.peek(directory.active):
            wake_assignment(AssignmentWoken(assignment_id))
        for machine in runtime.database.peek(machines.every):
            if machine.is_enclosed:  # A killed host may have left containers or Pods.
                runtime.machines.sweep(machine)
        if enabled := sorted(runtime.database.peek(plugins.users)):  # They may have been upgraded.
            context.spawn("plugins", lambda _: runtime.plugins.refresh(enabled))
        context.spawn(
            "providers", partial(provider_accounts, runtime.providers), Policy(essential=True)
        )
        await context.rest()
