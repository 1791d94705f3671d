"""A purge is accepted by writing it into the ledger, and carried out from its entry there.

    ledger ─► rounds, until one finds nothing ─► what goes whole ─► log emptied ─► noted as applied

A running host takes the steps between its other writes. After a crash or a full disk, either
nothing was accepted or `replay` finishes the purge before anything is read.
"""

import logging
from collections.abc import Callable, Iterable
from functools import partial
from typing import TypeVar, TypeVarTuple

from msgspec import structs

from harness.bots import registry as bots
from harness.home import Home
from harness.purge import closing, content, forgetting, ledger, steps, stories
from harness.purge.steps import PurgePlan, Saved, Step
from harness.store import rewriting, schema
from harness.store.faults import DatabaseUnavailable
from harness.store.reader import read_once
from harness.store.transaction import Db, Tx

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

logger = logging.getLogger(__name__)

MOST_ROUNDS = 10
READERS_SECONDS = 120  # An export reads from one snapshot to its end.


def on_snapshot(
    home: Home, search: Callable[[Db, Home, *Arguments], T], *arguments: *Arguments
) -> T:
    """For a worker process, since a search may read every log."""
    return read_once(home.database, lambda db: search(db, home, *arguments))


def plan(db: Db, home: Home, entry: ledger.Entry, saved: Saved | None) -> PurgePlan:
    """The next round, for what others may still be reading or copying."""
    if entry.events:
        return content.plan(db, home, entry, saved)
    return stories.plan(db, home, entry, saved) if entry.story or entry.assets else PurgePlan()


def plan_whole(db: Db, home: Home, entry: ledger.Entry) -> list[Step]:
    """After the last round, for what has been stopped and goes whole."""
    planned: list[Step] = []
    if entry.conversation:
        planned += forgetting.erase(db, home, entry.conversation)
    if entry.bot_id:
        planned += closing.erase(db, home, entry.bot_id)
    if entry.memory_of and bots.names(db, {entry.memory_of}):  # Else it may be any path.
        planned += steps.chores(steps.removals(home.all_of_memory(entry.memory_of)))
    return planned


def finish_alone(home: Home, entry: ledger.Entry, saved: Saved | None, now: float) -> list[str]:
    """The remaining rounds, while no host has the database open. Returns the files that stay."""
    left: list[str] = []
    with rewriting.explaining():
        for _ in range(MOST_ROUNDS):  # Nobody reads it anew, so two or three are enough.
            planned = on_snapshot(home, plan, entry, saved)
            left += carry_out(home, planned.steps, now)
            left += map(str, (*planned.unlisted, *planned.unreached))
            if planned.is_last:
                break
            saved = planned.after
    return left


def replay(home: Home, now: float) -> list[str]:
    """Bring the database level with the ledger, while no host has it open.

    Returns the files that may still hold something, such as those of a restored profile's Grants.
    """
    left: list[str] = []
    with rewriting.transaction(home.database, now) as tx:
        applied = set(tx.column("SELECT purge_id FROM applied_purges"))
    due = [entry for entry in ledger.entries(home) if entry.purge_id not in applied]
    with rewriting.explaining():
        # One by one, since who saw one entry's text says nothing about another's.
        for entry in due:
            # Without its logs, a backup does not show who passed the text on.
            left += finish_alone(home, structs.replace(entry, thorough=True), None, now)
            left += carry_out(home, on_snapshot(home, plan_whole, entry), now)
        if due:
            schema.discard_superseded(home.database)
            if not rewriting.empty_log(home.database, READERS_SECONDS):
                raise DatabaseUnavailable("another program keeps reading it")
            carry_out(home, steps.commands(partial(note_applied, entry=e) for e in due), now)
    if left := sorted(set(left)):
        logger.warning("a purge could not change these, so see to them: %s", "; ".join(left))
    return left


def note_applied(tx: Tx, entry: ledger.Entry) -> None:
    tx.run("INSERT OR IGNORE INTO applied_purges (purge_id) VALUES (?)", entry.purge_id)


def carry_out(home: Home, planned: Iterable[Step], now: float) -> list[str]:
    """On a connection of its own. Returns the files that could not be changed."""
    left = []
    for step in planned:
        if step.is_chores:
            left += steps.do_chores(step)
        else:
            with rewriting.transaction(home.database, now) as tx:
                for command in step.commands():
                    command(tx)
    return left
