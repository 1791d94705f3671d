"""One running contestant with its model, and the timed turn that scenarios are made of."""

import gc
import itertools
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from dataclasses import dataclass
from pathlib import Path

import trio

from benchmarks.kit import footprint
from benchmarks.kit.contestant import Contestant, Conversation, Driver
from benchmarks.kit.disk import QUICK, Disk
from benchmarks.kit.model import Hold, ScriptedModel
from tests.kit.fake_model import FakeModel, open_fake_model

# A reply can arrive before its turn's bookkeeping ends. The next message must find the bot idle.
SETTLE_SECONDS = 0.005
# Turns that follow each other closely find the processor's caches warm, as a person's never do.
IDLE_SECONDS = 0.1
PATIENCE_SECONDS = 60

_numbers = itertools.count(1)


@dataclass(frozen=True)
class Turn:
    wake_seconds: float
    request_bytes: int


@dataclass(frozen=True)
class Backlog:
    """A conversation whose turn waits for the model, and the messages acknowledged since."""

    conversation: Conversation
    hold: Hold
    texts: list[str]


class Stage:
    def __init__(self, venue: "Venue", driver: Driver, model: ScriptedModel) -> None:
        self.venue = venue
        self.driver = driver
        self.model = model

    def new_text(self) -> str:
        """A message unlike any other, which JSON does not escape, so a search of bytes finds it."""
        return f"This is message {next(_numbers):06} of the benchmark."

    async def turn(self, conversation: Conversation, padding: str = "") -> Turn:
        """Wake an idle conversation with one message, and wait for the reply."""
        text = self.new_text()
        await trio.sleep(SETTLE_SECONDS)
        with trio.fail_after(PATIENCE_SECONDS):
            sent_at = await conversation.send(text + padding)
            await conversation.reply()
            request = await self.model.request_holding([text])
        return Turn(request.arrived_at - sent_at, len(request.raw))

    async def wake(self, conversation: Conversation) -> float:
        """The seconds from a message until its model request, when nothing has run for a while."""
        await trio.sleep(IDLE_SECONDS)
        return (await self.turn(conversation)).wake_seconds

    async def conversation_after(self, turns: int) -> Conversation:
        """A new conversation with that many turns behind it."""
        conversation = await self.driver.new_conversation()
        for _ in range(turns):
            await self.turn(conversation)
        return conversation

    async def backlog(self, waiting: int) -> Backlog:
        conversation = await self.driver.new_conversation()
        hold = self.model.hold_next()
        opener = self.new_text()
        await conversation.send(opener)
        await self.model.request_holding([opener])
        texts = [self.new_text() for _ in range(waiting)]
        for text in texts:
            await conversation.send(text)
        return Backlog(conversation, hold, texts)

    def resident_mib(self) -> float:
        return footprint.resident_mib(self.driver.pid)


@dataclass(frozen=True)
class Venue:
    """A folder and a model server, which both stay the same while a contestant restarts."""

    contestant: Contestant
    folder: Path
    server: FakeModel
    disk: Disk

    @asynccontextmanager
    async def launch(self) -> AsyncIterator[Stage]:
        model = ScriptedModel(self.contestant.answer)
        self.server.script = model.script
        variables = self.disk.variables(self.folder)
        async with self.contestant.start(self.folder, self.server.base_url, variables) as driver:
            with uncollected():
                yield Stage(self, driver, model)


@asynccontextmanager
async def open_venue(
    contestant: Contestant, folder: Path, disk: Disk = QUICK
) -> AsyncIterator[Venue]:
    await trio.Path(folder).mkdir(exist_ok=True)
    async with open_fake_model(None, strict=False) as server:
        yield Venue(contestant, folder, server, disk)


@asynccontextmanager
async def open_stage(
    contestant: Contestant, folder: Path, disk: Disk = QUICK
) -> AsyncIterator[Stage]:
    """Start a contestant with its files in `folder`."""
    async with open_venue(contestant, folder, disk) as venue, venue.launch() as stage:
        yield stage


@asynccontextmanager
async def open_stages(
    contestants: Sequence[Contestant], disks: Sequence[Disk], folder: Path, warm_up: int
) -> AsyncIterator[list[Stage]]:
    """Each contestant on each disk, warmed up by that many turns, so that they can take turns."""
    async with AsyncExitStack() as running:
        stages: list[Stage] = []
        for disk, contestant in itertools.product(disks, contestants):
            opening = open_stage(contestant, folder / str(len(stages)), disk)
            stages.append(await running.enter_async_context(opening))
            await stages[-1].conversation_after(warm_up)
        yield stages
        for venue in (stage.venue for stage in stages):
            if venue.disk is not QUICK and not venue.disk.delayed(venue.folder):
                raise RuntimeError(f"The slow disk delayed no flush of {venue.contestant.name}.")


@contextmanager
def uncollected() -> Iterator[None]:
    """A garbage collection in this process would be charged to the contestant."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
