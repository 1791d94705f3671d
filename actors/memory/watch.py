"""Looking after the Memory of an active bot, in its lulls."""

from math import inf
from typing import Any, NoReturn

import trio

from actors.kernel.actor import Ref
from actors.kernel.pulse import Pulse
from actors.memory import skills
from actors.memory.keeper import tolerating
from actors.runtime import Runtime
from harness.ids import BotId

LULL_SECONDS = 1
INTERVAL_SECONDS = 30
NOTE_SECONDS = 600  # Between changes of the list of skills, each of which costs the cache.


class Watch:
    """A task beside the PersonaBot, not a child, so it never keeps that from passivating."""

    def __init__(self, runtime: Runtime, bot_id: BotId, orchestrator: Ref[Any]) -> None:
        self._runtime = runtime
        self._bot_id = bot_id
        self._orchestrator = orchestrator
        self._wakes = 0
        self._stirred = Pulse()
        self._noted_at = -inf

    def stir(self) -> None:
        """All that a wake pays."""
        self._wakes += 1
        self._stirred.fire()

    async def run(self) -> NoReturn:
        while True:
            with trio.move_on_after(INTERVAL_SECONDS):
                await self._lull()
            wakes = self._wakes
            async with self._runtime.memories.background:
                await self._look()
            if self._wakes == wakes:
                with trio.move_on_after(INTERVAL_SECONDS):
                    await self._stirred.next()

    async def _lull(self) -> None:
        while True:
            wakes = self._wakes
            await trio.sleep(LULL_SECONDS)
            if self._wakes == wakes and self._orchestrator.idle:
                return

    async def _look(self) -> None:
        memories = self._runtime.memories
        with tolerating(self._bot_id):
            if memories.exists(self._bot_id):
                await memories.scan(self._bot_id, gently=True)
        with tolerating(self._bot_id):
            rested = trio.current_time() >= self._noted_at + NOTE_SECONDS
            if rested and await skills.refresh_note(self._runtime, self._bot_id):
                self._noted_at = trio.current_time()
