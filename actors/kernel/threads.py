"""The cheapest way to wait for a blocking call."""

from collections.abc import Callable
from typing import TypeVar

import outcome
import trio

T = TypeVar("T")


async def in_thread(function: Callable[[], T]) -> T:
    """Start `function` at once on one of Trio's threads, and wait for it even if cancelled.

    `trio.to_thread` first passes two checkpoints, a limiter and a change of the thread's name,
    which together cost as much as a fast disk's flush.
    """
    task, token = trio.lowlevel.current_task(), trio.lowlevel.current_trio_token()

    def deliver(result: outcome.Outcome[T]) -> None:
        token.run_sync_soon(trio.lowlevel.reschedule, task, result)

    trio.lowlevel.start_thread_soon(function, deliver)
    value: T = await trio.lowlevel.wait_task_rescheduled(lambda _: trio.lowlevel.Abort.FAILED)
    return value
