"""The answer to an ask."""

from collections.abc import Callable
from typing import Generic, TypeVar

import outcome
import trio

T = TypeVar("T")


class ActorGone(Exception):
    """The actor crashed, was parked or stopped before it answered."""


class Reply(Generic[T]):
    """Settles once; later attempts are ignored. Settling never waits."""

    __slots__ = ("_callbacks", "_outcome")

    def __init__(self) -> None:
        self._outcome: outcome.Maybe[T] | None = None
        self._callbacks: list[Callable[[], object]] = []

    @property
    def settled(self) -> bool:
        return self._outcome is not None

    def set(self, value: T) -> None:
        self.settle(outcome.Value(value))

    def fail(self, error: Exception) -> None:
        self.settle(outcome.Error(error))

    def when_settled(self, callback: Callable[[], object]) -> None:
        """Call `callback`, which must not raise, in the task that settles this reply."""
        if self._outcome is None:
            self._callbacks.append(callback)
        else:
            callback()

    def result(self) -> T:
        """The value of a settled reply; raises its error instead if it failed."""
        assert self._outcome is not None, "the reply is not settled yet"
        if isinstance(self._outcome, outcome.Error):
            raise self._outcome.error
        return self._outcome.value

    async def wait(self) -> T:
        """Cancelling this abandons the answer, not the request: the actor may still act on it."""
        if self._outcome is None:
            settled = trio.Event()
            self._callbacks.append(settled.set)
            await settled.wait()
        else:
            await trio.lowlevel.checkpoint()
        return self.result()

    def settle(self, result: outcome.Maybe[T]) -> None:
        if self._outcome is None:
            self._outcome = result
            for callback in self._callbacks:
                callback()
            self._callbacks.clear()
