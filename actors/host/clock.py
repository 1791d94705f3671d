"""The Clock: the one actor that waits for durable deadlines."""

from enum import Enum, auto
from functools import partial

from actors.kernel.actor import Context
from actors.runtime import Runtime
from harness.deadlines import timetable

# Trio's clock stops while a laptop sleeps, so no wait for wall time is longer than this.
_RECHECK_SECONDS = 20


class Level(Enum):
    LOOK = auto()


async def clock(runtime: Runtime, context: Context[Level]) -> None:
    """With no deadline set, it has no timer and uses no CPU."""
    context.after(0, Level.LOOK)
    async for _ in context:
        if runtime.database.peek(partial(timetable.is_ahead, now=runtime.now())):
            await runtime.database.write(timetable.rewind)
        due_at = runtime.database.peek(timetable.next_due)
        if due_at is None:
            continue
        wait = due_at - runtime.now()
        if wait <= 0:
            await runtime.database.write(timetable.fire_due)
        context.after(min(wait, _RECHECK_SECONDS), Level.LOOK)
