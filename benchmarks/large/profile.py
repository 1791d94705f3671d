"""The large profile: a history and belongings that are kept, and a copy with today's traffic."""

import os
import shutil
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TypeVar

import apsw
from msgspec import Struct
from rich.console import Console
from rich.progress import track

from benchmarks.kit.options import scratch_in
from benchmarks.large import belongings
from benchmarks.large.traffic import Team, Traffic, found
from harness import cursors, times
from harness.home import Home
from harness.store import schema
from harness.store.steps import sources
from harness.store.transaction import Db, Tx
from harness.store.writer import Writer

T = TypeVar("T")

_DAY_SECONDS = 86_400


class ProfilePlan(Struct, frozen=True):
    team: Team = Team()
    days: int = 400
    messages_a_day: int = 2500

    @property
    def messages(self) -> int:
        return self.days * self.messages_a_day


SMALL = ProfilePlan(Team(bots=5, groups=3), days=4, messages_a_day=300)


def prepare(plan: ProfilePlan, cache: Path, home: Home) -> None:
    """Make the profile in `home`. Its days before today come from `cache`, and are kept there."""
    now = time.time()
    midnight = times.midnight(now, times.zone(None))
    kept, marks = _kept(plan, cache, midnight), shutil.ignore_patterns("schema-*")
    shutil.copytree(kept.root, home.root, ignore=marks, dirs_exist_ok=True)
    with closing(Writer.open(home.database)) as writer:
        commit(writer, _traffic(writer, plan).commands(plan.messages_a_day, midnight, now), now)
    os.sync()  # Or the copy would be flushed while something is being timed.


def _kept(plan: ProfilePlan, cache: Path, end: float) -> Home:
    """It outlasts changes of the schema. Empty the cache to have it made anew."""
    kept = Home(cache / f"profile-{cursors.digest((plan, belongings.EDITION))}")
    fits = f"schema-{cursors.digest(sources(schema.generations()))}"
    if (kept.root / fits).exists():
        return kept
    with scratch_in(cache) as scratch:
        new = Home(scratch / "new")
        new.create()
        if kept.root.exists():
            _pour(kept.database, new.database)
            new.database.rename(kept.database)
        else:
            _pour(_history(plan, cache, end), new.database)
            with closing(Writer.open(new.database)) as writer:
                for step in _tracked(belongings.steps(plan.team, new), "Adding all else, once"):
                    commit(writer, [step, _traffic(writer, plan).catch_up], end - 1)
            new.root.rename(kept.root)
    for stale in kept.root.glob("schema-*"):
        stale.unlink()
    (kept.root / fits).touch()
    return kept


def _history(plan: ProfilePlan, cache: Path, end: float) -> Path:
    team = plan.team.busy
    history = cache / f"history-{team.bots}-{team.groups}-{plan.days}-{plan.messages_a_day}.db"
    if history.exists():
        return history
    starts = [end - days_ago * _DAY_SECONDS for days_ago in range(plan.days - 1, 0, -1)]
    with scratch_in(cache) as scratch:
        with closing(Writer.open(scratch / history.name)) as writer:
            commit(writer, [partial(found, team)], starts[0])
            traffic = _traffic(writer, plan)
            for start in _tracked(starts, "Building the history, once"):
                day = traffic.commands(plan.messages_a_day, start, start + _DAY_SECONDS)
                commit(writer, day, start)
        return (scratch / history.name).rename(history)


def _pour(source: Path, database: Path) -> None:
    """Copy every row into today's schema. A new column is left blank."""
    schema.upgrade(database, schema.generations())
    with closing(apsw.Connection(str(database))) as connection:
        connection.execute("PRAGMA journal_mode = off; PRAGMA cache_size = -500000").fetchall()
        connection.execute("ATTACH ? AS old", [str(source)])
        db = Db(connection)
        tables = """SELECT name FROM pragma_table_list WHERE type IN ('table', 'shadow')
                    AND name NOT LIKE 'sqlite%' AND name != 'schema_digest'
                    GROUP BY name HAVING count(*) = 2"""
        for table in db.column(tables):
            old = db.column("SELECT name FROM pragma_table_info(?, 'old')", table)
            new = db.rows(
                """SELECT name, coalesce(dflt_value, iif("notnull", '0', 'NULL'))
                   FROM pragma_table_info(?, 'main')""",
                table,
            )
            values = [name if name in old else blank for name, blank in new]
            # Only `*` lets SQLite copy the indexes too, rather than fill them row by row.
            rows = f"SELECT {'*' if values == old else ', '.join(values)} FROM old.{table}"
            db.rows(f"DELETE FROM main.{table}; INSERT INTO main.{table} {rows}")


def _tracked(steps: Sequence[T], title: str) -> Iterable[T]:
    return track(steps, title, console=Console(stderr=True))


def _traffic(writer: Writer, plan: ProfilePlan) -> Traffic:
    (traffic,) = commit(writer, [partial(Traffic, team=plan.team.busy)], time.time())
    return traffic


def commit(writer: Writer, commands: Sequence[Callable[[Tx], T]], now: float) -> list[T]:
    results, _ = writer.run(lambda tx: [each(tx) for each in commands], now, synced=True)
    writer.checkpoint()
    return results
