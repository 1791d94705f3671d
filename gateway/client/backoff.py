"""When to dial again, and when to give up."""

import math
import random

import trio

from harness.errors import Refusal

_PASSING = frozenset({"connection-lost", "host-not-running", "database-unavailable"})
_FIRST_SECONDS = 0.05
_LONGEST_SECONDS = 1.0
_STEADY_SECONDS = 5


class Backoff:
    def __init__(self, patience: float) -> None:
        self._patience = patience
        self._down_since = math.inf
        self._tried_at = -math.inf
        self._delay = _FIRST_SECONDS

    def reset(self) -> None:
        """The next failure begins a new outage. Links that keep dropping still slow the pace."""
        self._down_since = math.inf

    async def wait(self, cause: Refusal) -> bool:
        """Sleep until the next attempt is due. False if there should be none."""
        now = trio.current_time()
        self._down_since = min(self._down_since, now)
        if cause.code not in _PASSING or now - self._down_since >= self._patience:
            return False
        steady = now - self._tried_at > _STEADY_SECONDS
        self._delay = _FIRST_SECONDS if steady else min(2 * self._delay, _LONGEST_SECONDS)
        await trio.sleep(self._delay * random.uniform(0.5, 1))
        self._tried_at = trio.current_time()
        return True
