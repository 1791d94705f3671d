"""The large profile: a history that is built once and kept, and a copy with today's traffic."""

import os
import shutil
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TypeVar, cast

from msgspec import Struct
from rich.console import Console
from rich.progress import track

from benchmarks.large.traffic import Team, Traffic, found
from harness import cursors, times
from harness.home import Home
from harness.store import schema
from harness.store.transaction import Tx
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


def prepare(plan: ProfilePlan, cache: Path, home: Home) -> None:
    """Make the profile in `home`. Its days before today come from `cache`, and are kept there."""
    now = time.time()
    midnight = times.midnight(now, times.zone(None))
    history = cache / f"history-{cursors.digest((plan, schema.generations()))}.db"
    home.create()
    if not history.exists():
        _build_history(plan, home.database, midnight)
        for stale in cache.glob("history-*.db"):
            stale.unlink()
        home.database.rename(history)
    shutil.copyfile(history, home.database)
    with closing(Writer.open(home.database)) as writer:
        commit(writer, _traffic(writer, plan).commands(plan.messages_a_day, midnight, now), now)
    os.sync()  # Or the copy would be flushed while something is being timed.


def _build_history(plan: ProfilePlan, database: Path, end: float) -> None:
    starts = [end - days_ago * _DAY_SECONDS for days_ago in range(plan.days - 1, 0, -1)]
    with closing(Writer.open(database)) as writer:
        commit(writer, [partial(found, plan.team)], starts[0])
        traffic = _traffic(writer, plan)
        for start in track(starts, "Building the profile, once", console=Console(stderr=True)):
            day = traffic.commands(plan.messages_a_day, start, start + _DAY_SECONDS)
            commit(writer, day, start)


def _traffic(writer: Writer, plan: ProfilePlan) -> Traffic:
    (traffic,) = commit(writer, [partial(Traffic, team=plan.team)], time.time())
    return traffic


def commit(writer: Writer, commands: Sequence[Callable[[Tx], T]], now: float) -> list[T]:
    results, _ = writer.stage(commands, now, synced=True)
    writer.commit()
    writer.checkpoint()
    return [cast(T, result.unwrap()) for result in results]
