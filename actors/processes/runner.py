"""Where a function that works on files is called: on a thread, in a worker, or on a Machine."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Protocol, TypeVar, TypeVarTuple

import trio

from actors.kernel.threads import in_thread
from actors.processes.workers import Workers
from harness.audiences.records import Audience
from harness.errors import Refusal
from harness.workspace import walking
from harness.workspace.reading import Effort, Heavy

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

# A walk stops by itself and keeps what it found. This ends whatever else takes too long.
MAX_SECONDS = walking.MAX_SECONDS + 10


class Runner(Protocol):
    async def in_thread(self, function: Callable[[*Arguments], T], *arguments: *Arguments) -> T: ...

    async def in_worker(self, function: Callable[[*Arguments], T], *arguments: *Arguments) -> T: ...

    async def lightly(
        self, function: Callable[[Effort, *Arguments], T], *arguments: *Arguments
    ) -> T:
        """On a thread, and again in a worker if it turns out to be heavy."""


@dataclass(slots=True)
class LocalRunner:
    workers: Workers
    audience: Audience | None = None  # Guests and members get only some of the workers.

    async def in_thread(self, function: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
        return await in_thread(partial(function, *arguments))

    async def in_worker(self, function: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
        with trio.move_on_after(MAX_SECONDS):
            if self.audience is None:
                return await self.workers.run(function, *arguments)
            return await self.workers.run_for(self.audience, function, *arguments)
        raise Refusal("timeout", f"This was stopped after {MAX_SECONDS} seconds. Ask for less.")

    async def lightly(
        self, function: Callable[[Effort, *Arguments], T], *arguments: *Arguments
    ) -> T:
        try:
            return await in_thread(lambda: function(Effort.LIGHT, *arguments))
        except Heavy:
            return await self.in_worker(function, Effort.FULL, *arguments)
