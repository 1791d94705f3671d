"""Changing the profile under a running host."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import trio

from actors.runtime import Runtime
from actors.workforce import WorkStopped
from harness.errors import Refusal

_STOP_SECONDS = 15


@asynccontextmanager
async def standstill(runtime: Runtime, why: str) -> AsyncIterator[None]:
    """All work stops as at a restart, and the database is closed for the block."""
    stopped = trio.Event()

    async def work_stops() -> None:
        with trio.move_on_after(_STOP_SECONDS):
            await stopped.wait()
        if not stopped.is_set():
            raise Refusal("still-stopping", "The bots did not stop, so nothing was changed.")

    with runtime.facts.listen(WorkStopped, lambda _: stopped.set()):
        async with runtime.database.closed(why, work_stops):
            yield
