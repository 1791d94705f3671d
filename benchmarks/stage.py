"""One running contestant with its model, and the timed turn that scenarios are made of."""

import gc
import itertools
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from pathlib import Path

import trio

from benchmarks.contestant import Contestant, Conversation, Driver
from benchmarks.model import ScriptedModel
from tests.kit.fake_model import open_fake_model

# A reply can arrive before its turn's bookkeeping ends. The next message must find the bot idle.
SETTLE_SECONDS = 0.005
PATIENCE_SECONDS = 60


@dataclass(frozen=True)
class Turn:
    wake_seconds: float
    request_bytes: int


class Stage:
    def __init__(self, driver: Driver, model: ScriptedModel) -> None:
        self.driver = driver
        self.model = model
        self._numbers = itertools.count(1)

    def new_text(self) -> str:
        """A message unlike any other, which JSON does not escape, so a search of bytes finds it."""
        return f"This is message {next(self._numbers):06} of the benchmark."

    async def turn(self, conversation: Conversation, padding: str = "") -> Turn:
        """Wake an idle conversation with one message, and wait for the reply."""
        text = self.new_text()
        await trio.sleep(SETTLE_SECONDS)
        with trio.fail_after(PATIENCE_SECONDS):
            sent_at = await conversation.send(text + padding)
            await conversation.reply()
            request = await self.model.request_holding([text])
        return Turn(request.arrived_at - sent_at, len(request.raw))

    async def conversation_after(self, turns: int) -> Conversation:
        """A new conversation with that many turns behind it."""
        conversation = await self.driver.new_conversation()
        for _ in range(turns):
            await self.turn(conversation)
        return conversation


@asynccontextmanager
async def open_stage(contestant: Contestant, folder: Path) -> AsyncIterator[Stage]:
    """Start a contestant with its files in `folder`."""
    await trio.Path(folder).mkdir(exist_ok=True)
    model = ScriptedModel(contestant.answer)
    async with (
        open_fake_model(model.script, strict=False) as fake,
        contestant.start(folder, fake.base_url) as driver,
    ):
        with uncollected():
            yield Stage(driver, model)


@contextmanager
def uncollected() -> Iterator[None]:
    """A garbage collection in this process would be charged to the contestant."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
