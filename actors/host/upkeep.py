"""The Upkeep: compresses logs and removes what has expired, in steps that no wake notices."""

import logging
from collections.abc import Collection
from enum import Enum, auto
from functools import partial
from math import inf

import trio

from actors.kernel.actor import Context, Policy, Supervisor
from actors.runtime import Runtime
from harness.ids import ChannelId, SessionId
from harness.sessions import packing, packs
from harness.sessions.log import HistoryReplaced
from harness.settings import values as settings
from harness.times import DAY_SECONDS

logger = logging.getLogger(__name__)

SOON_SECONDS = 5
ROUND_SECONDS = 3600  # The least time between two looks at everything.
_BETWEEN_COUNTS_SECONDS = 0.002  # A wake gets through meanwhile.


class _Level(Enum):
    LOOK = auto()


class Upkeep:
    """It looks after work, and then daily until all that the work left has expired."""

    def __init__(self, supervisor: Supervisor, runtime: Runtime) -> None:
        self._runtime = runtime
        self._compacted: set[SessionId] = set()
        self._round_at = -inf
        self._worked_at = runtime.now()
        self._days = (0, 0)  # The settings of the last round.
        self._is_called = True
        self._ref = supervisor.spawn("upkeep", self._run, Policy(essential=True))

    def on_replaced(self, replaced: HistoryReplaced) -> None:
        self._compacted.add(replaced.session_id)
        self.on_change(replaced)

    def on_change(self, _: object) -> None:
        self._worked_at = self._runtime.now()
        if not self._is_called:
            self._is_called = True
            self._ref.signal_after(SOON_SECONDS, _Level.LOOK)

    async def _run(self, context: Context[_Level]) -> None:
        context.after(SOON_SECONDS, _Level.LOOK)
        async for _ in context:
            now, compacted = self._runtime.now(), self._compacted
            self._compacted, self._is_called = set(), False
            rules = self._runtime.database.peek(settings.current)
            days = rules.expiry_days, rules.scratch_days
            if now - self._worked_at < (max(days) + 1) * DAY_SECONDS:
                context.after(DAY_SECONDS, _Level.LOOK)
            if days != self._days or not 0 <= now - self._round_at < ROUND_SECONDS:
                self._round_at, self._days = now, days
                await do_round(self._runtime)
            elif compacted:
                await compress_logs(self._runtime, now - packing.WAIT_SECONDS, compacted)


async def do_round(runtime: Runtime) -> None:
    from actors.host import clearing  # A launch does not wait for these.
    from harness.messaging import counts

    await compress_logs(runtime, runtime.now() - packing.WAIT_SECONDS)
    await count_messages(runtime)
    for group in await runtime.database.query(counts.groups_far_behind):
        await count_messages(runtime, group)
    try:
        await clearing.expire(runtime)
    except OSError as error:
        logger.warning("old files could not be removed: %s", error)


async def count_messages(runtime: Runtime, group: ChannelId | None = None) -> None:
    """Those of a group, or else those of every bot."""
    from harness.messaging import counts

    database, scope = runtime.database, group or counts.BOTS
    if database.peek(lambda db: counts.is_behind(db, scope)):
        while await database.write(lambda tx: counts.catch_up(tx, scope), synced=False):  # noqa: ASYNC110
            await trio.sleep(_BETWEEN_COUNTS_SECONDS)


async def compress_logs(
    runtime: Runtime, before: float, among: Collection[SessionId] | None = None
) -> None:
    database = runtime.database
    for log in await database.query(partial(packing.packable, before=before, among=among)):
        while events := await database.query(partial(packing.gather, log=log, before=before)):
            compressed = await trio.to_thread.run_sync(packs.compress, events)
            await database.lull()
            step = partial(packing.replace, events=events, compressed=compressed)
            await database.write(step, synced=False)
