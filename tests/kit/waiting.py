"""Waiting for what a test expects, and moving a mock clock on purpose.

Patience is counted in real time, so a jump of the clock does not use it up, and a clock that
stands still does not make it endless. It only ever decides how soon a broken test fails.
"""

import threading
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from functools import partial
from math import inf

import trio
from trio.testing import MockClock, active_thread_count, wait_all_tasks_blocked

from actors.kernel.threads import in_thread

PATIENCE_SECONDS = 60  # A browser may take 45 to start.
_POLL_SECONDS = 0.003
_POLL_SHARE = 0.05
_LULL_SECONDS = 0.001  # Shorter than a poll, so that a test can be polling and still be quiet.
_PAUSE_SECONDS = 0.005  # Work in batches, such as indexing, pauses for less between two.
_SHORTEST_LIMIT_SECONDS = 0.45


@contextmanager
def _move_on_after_real(seconds: float) -> Iterator[trio.CancelScope]:
    if not isinstance(trio.lowlevel.current_clock(), MockClock):
        with trio.move_on_after(seconds) as scope:
            yield scope
        return
    scope, left, token = trio.CancelScope(), threading.Event(), trio.lowlevel.current_trio_token()

    def count_down() -> None:
        if not left.wait(seconds):
            with suppress(trio.RunFinishedError):
                token.run_sync_soon(scope.cancel)

    trio.lowlevel.start_thread_soon(count_down, lambda _: None)
    try:
        with scope:
            yield scope
    finally:
        left.set()


@contextmanager
def patiently() -> Iterator[None]:
    """Fail if the block does not end."""
    with _move_on_after_real(PATIENCE_SECONDS) as scope:
        yield
    if scope.cancelled_caught:
        raise trio.TooSlowError(f"still waiting after {PATIENCE_SECONDS} s")


async def between_polls(since: float = inf) -> None:
    """The longer a wait has lasted, by `time.monotonic`, the less it takes from what it awaits."""
    with _move_on_after_real(max(_POLL_SECONDS, (time.monotonic() - since) * _POLL_SHARE)):
        await trio.sleep_forever()


async def until(condition: Callable[[], object]) -> None:
    """For a condition whose changes nothing announces."""
    with patiently():
        while not condition():
            await between_polls()


async def eventually(
    look: Callable[[], Awaitable[object]],
    expected: object,
    meanwhile: Callable[[], Awaitable[None]] | None = None,
) -> None:
    """Await `look()` again and again until it gives `expected`."""
    meanwhile = meanwhile or partial(between_polls, time.monotonic())
    with _move_on_after_real(PATIENCE_SECONDS):
        while await look() != expected:
            await meanwhile()
        return
    assert await look() == expected


async def quiet() -> None:
    """Wait until nothing in this process can happen without time, another process or the test.

    So what has not happened by then will not. Loopback traffic has arrived, and threads have ended.
    """
    with patiently():
        await _lull()


async def pass_time(clock: MockClock, seconds: float) -> None:
    """Let all timers be set, move the mock clock, and let all that is due be done."""
    assert trio.lowlevel.current_clock() is clock, "the test itself must ask for `clock`"
    await quiet()
    clock.jump(seconds)
    await quiet()
    while _to_next_timer() <= _PAUSE_SECONDS:
        await skip_a_wait(clock)
        await quiet()


async def skip_a_wait(clock: MockClock, shorter_than: float = inf) -> None:
    """Move the mock clock to the next timer, once nothing else is going on."""
    await _lull()
    if 0 < (seconds := _to_next_timer()) < shorter_than:
        clock.jump(seconds)


async def hurry(clock: MockClock, look: Callable[[], Awaitable[object]], expected: object) -> None:
    """`eventually`, through any backoff."""
    await eventually(look, expected, partial(skip_a_wait, clock))


async def skip_waits(clock: MockClock, shorter_than: float = inf) -> None:
    while True:
        await skip_a_wait(clock, shorter_than)


async def skip_polls(clock: MockClock) -> None:
    """For a host that polls another process. Its pauses pass, and its time limits do not."""
    while True:
        with _move_on_after_real(10 * _POLL_SECONDS):
            await trio.sleep_forever()
        if 0 < (seconds := _to_next_timer()) < _SHORTEST_LIMIT_SECONDS:
            clock.jump(seconds)


@asynccontextmanager
async def hurrying(clock: MockClock) -> AsyncIterator[None]:
    """Skip every wait during the block. It is not for waiting on another process."""
    async with trio.open_nursery() as nursery:
        nursery.start_soon(skip_waits, clock)
        yield
        nursery.cancel_scope.cancel()


def release_clock() -> None:
    """When a test is over. What it leaves behind may need time to stop, even if cancelled."""
    if isinstance(clock := trio.lowlevel.current_clock(), MockClock):
        clock.rate = 1


def _to_next_timer() -> float:
    return trio.lowlevel.current_statistics().seconds_to_next_deadline


async def _lull() -> None:
    await wait_all_tasks_blocked(_LULL_SECONDS)
    while active_thread_count() or _is_in_thread(trio.lowlevel.current_root_task()):
        await wait_all_tasks_blocked(_LULL_SECONDS)


def _is_in_thread(task: trio.lowlevel.Task | None) -> bool:
    """Whether it or a task below it waits for one of the kernel's threads, which Trio overlooks."""
    assert task
    return any(frame.f_code is in_thread.__code__ for frame, _ in task.iter_await_frames()) or any(
        _is_in_thread(child) for nursery in task.child_nurseries for child in nursery.child_tasks
    )
