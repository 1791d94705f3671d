"""Reading and searching conversations on a platform, beside as many groups of the same sizes."""

import os
import resource
import statistics
import sys
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, closing
from functools import partial
from pathlib import Path
from random import Random
from time import time
from typing import Annotated, Any

import trio

from benchmarks.kit.corpus import shared_corpus
from benchmarks.kit.options import Count, Options, scratch_in
from benchmarks.kit.result import Result
from benchmarks.large.profile import commit
from benchmarks.sweep.meter import Meter
from harness.attention import inbox, moves
from harness.bots import registry as bots
from harness.groups import membership
from harness.messaging import posting, sources
from harness.messaging.records import HUMAN
from harness.providers import accounts, intake
from harness.providers.wire import Conversation, ConversationKind, Incoming, Sender
from harness.search import index
from harness.store.transaction import Tx
from harness.store.writer import Writer
from tests.kit.fake_model import call
from tests.kit.real_world import open_real_world
from tests.kit.world import Puppet
from tests.providers.fake import open_fake
from tests.providers.fakes.telegram import FakeTelegram
from tests.providers.rig import Rig

TABLE = "CPU time (ms)"

_PER_CONVERSATION = 50
_IN_THE_LARGEST = 0.3
_BATCH = 2000
_RARE = "xylophone"  # In the first message alone.
# With `{}` for the largest conversation or group.
_METHODS: dict[str, tuple[str, dict[str, Any]]] = {
    "`channel.get`": ("channel.get", {"channel_id": "{}"}),
    "`channel.timeline`": ("channel.timeline", {"channel_id": "{}"}),
    "… its oldest page": ("channel.timeline", {"channel_id": "{}", "before_revision": 51}),
    "`channel.search`, a common word": ("channel.search", {"channel_id": "{}", "text": "the"}),
    "… a rare word": ("channel.search", {"channel_id": "{}", "text": _RARE}),
}
_TOOLS: dict[str, tuple[str, dict[str, Any]]] = {
    "`channel_read`": ("channel_read", {"channel_id": "{}"}),
    "… a search there": ("channel_read", {"channel_id": "{}", "text": "the"}),
    "… a search of all": ("channel_read", {"text": "the"}),
    "`recall`": ("recall", {"query": _RARE}),
}
_COMMANDS = {
    "`botharness history`": ("history", "{}"),
    "`botharness search`": ("search", "the", "--channel", "{}"),
}


class Plan(Options, frozen=True, kw_only=True):
    small: Annotated[Count, "Messages of the small history."] = 1000
    large: Annotated[Count, "Messages of the large one."] = 100_000
    repeats: Annotated[Count, "How often a method or tool is timed."] = 5


async def measure(plan: Plan, folder: Path) -> Result:
    result = Result.timed_in(folder, plan)
    for messages in sorted({plan.small, plan.large}):
        with scratch_in(folder) as scratch:
            async with _serving(scratch, messages) as (world, telegram):
                bench = _Bench(world, plan.repeats)
                for side, cells in (await bench.run(telegram)).items():
                    result.column(TABLE, cells, f"{side}, {messages:,}")
    return result


@asynccontextmanager
async def _serving(folder: Path, messages: int) -> AsyncIterator[tuple[Any, Any]]:
    """Ada has the conversations, each a guest. Bo is in the groups."""
    async with open_fake(FakeTelegram()) as telegram, open_real_world(folder) as world:
        await world.add_model("roomy", context_tokens=2_000_000)
        await world.call("settings.set", daily_tokens=10**12)
        await world.add_bot("Bo")
        for bot in ("Ada", "Bo"):
            await world.call("bot.update", bot_id=bot, model="roomy")
        await (await Rig(world, telegram).connect(granted=False)).grant("*")
        await world.crash()
        with closing(Writer.open(world.home.database)) as writer:
            history = _History(telegram.dm, 1 + messages // _PER_CONVERSATION)
            for start in range(0, messages, _BATCH):
                numbers = range(start, min(start + _BATCH, messages))
                commit(writer, [partial(history.add, numbers)], time())
        world.fake.script, world.fake.strict = Puppet(), False
        await world.start()
        yield world, telegram


class _History:
    def __init__(self, largest: str, conversations: int) -> None:
        self._names = [largest, *map(str, range(1, conversations))]
        self._groups: dict[str, str] = {}
        self._random = Random(0)

    def add(self, numbers: range, tx: Tx) -> None:
        """Each text goes to a conversation and to its group. No bot is left with work."""
        (account,), random = accounts.every(tx), self._random
        first = sources.last_id(tx)
        for number in numbers:
            is_in_largest = not number or random.random() < _IN_THE_LARGEST
            name = self._names[0] if is_in_largest else random.choice(self._names)
            text = shared_corpus().text(random) if number else _RARE
            event = Incoming(
                conversation=Conversation(name, ConversationKind.DM, name),
                message_id=f"old{number}",
                sender=Sender(name, "A customer"),
                text=text,
                sent_at=tx.now,
            )
            assert intake.accept(tx, account, event)
            if name not in self._groups:
                self._groups[name] = membership.create(tx, HUMAN, f"g{name}", ["Bo"]).channel_id
            posting.send(tx, HUMAN, sources.BY_HUMAN, self._groups[name], text)
        for bot in ("Ada", "Bo"):
            new = range(first + 1, sources.last_id(tx) + 1)
            moves.drop(tx, inbox.among(tx, bots.get(tx, bot).bot_id, new))
        while index.catch_up(tx):
            pass


class _Bench:
    def __init__(self, world: Any, repeats: int) -> None:
        self._world, self._repeats = world, repeats
        self._request: Any = None
        self._write: Callable[[], Awaitable[object]]  # What wakes the Session that is timed.

    async def run(self, telegram: Any) -> dict[str, dict[str, float]]:
        rpc = self._world.call
        hits = (await rpc("channel.search", text=_RARE))["hits"]
        group, place = (each["channel_id"] for each in hits)
        sides = {
            "Groups": await self._side(group, "group", "Bo"),
            "Platform": await self._side(place, "external", "Ada"),
        }
        platform = sides["Platform"]
        await self._wake()
        await self._call("load_toolset", {"name": "bridges"})
        platform["`channel_read` of all guests"] = await self._tool(
            "channel_read", {"text": "the", "author_kind": "bridged"}
        )
        platform["`bridge_conversations`"] = await self._tool("bridge_conversations", {})
        self._write = partial(telegram.say, telegram.dm, "Go on.")
        platform["A guest's `recall`"] = await self._tool("recall", {"query": "the"})
        platform["A guest's `bridge_context`"] = await self._tool(
            "bridge_context", {"source_event_id": hits[1]["source_event_id"]}
        )
        return sides

    async def _side(self, channel_id: str, kind: str, bot: str) -> dict[str, float]:
        def filled(given: dict[str, Any]) -> dict[str, Any]:
            return {name: channel_id if each == "{}" else each for name, each in given.items()}

        rpc = self._world.call
        cells = {"`channel.list`": await self._cpu(partial(rpc, "channel.list", kind=kind))}
        for label, (method, params) in _METHODS.items():
            cells[label] = await self._cpu(partial(rpc, method, **filled(params)))
        self._write = partial(self._world.send, "Go on.", to=bot)
        for label, (tool, arguments) in _TOOLS.items():
            cells[label] = await self._tool(tool, filled(arguments))
        for label, words in _COMMANDS.items():
            cells[label] = await self._command([each.format(channel_id) for each in words])
        return cells

    async def _cpu(self, work: Callable[[], Awaitable[object]]) -> float:
        """The host's, as a median."""
        meters = [Meter(self._world.endpoint.pid) for _ in range(self._repeats)]
        for meter in meters:
            with meter.running():
                await work()
        return 1000 * statistics.median(each.cpu_seconds for each in meters)

    async def _wake(self) -> None:
        """End the turn that is open, and hold the first request of another."""
        if self._request:
            self._request.answer(call("stay_silent"))
        await self._write()
        self._request = await self._world.fake.script.next()

    async def _tool(self, name: str, arguments: dict[str, Any]) -> float:
        """Its `limit` or `before` varies, since a bot that repeats a call is stopped."""
        await self._wake()
        sizes = iter(range(10, 10 + self._repeats))
        size = "before" if name == "bridge_context" else "limit"
        return await self._cpu(lambda: self._call(name, arguments | {size: next(sizes)}))

    async def _call(self, name: str, arguments: dict[str, Any]) -> None:
        self._request.answer(call(name, **arguments))
        self._request = await self._world.fake.script.next()
        told = next(each.text for each in reversed(self._request.messages) if each.role == "tool")
        assert not told.startswith('{"code"'), told
        self._world.fake.requests.clear()

    async def _command(self, words: list[str]) -> float:
        """The host's and the command's own, once."""
        meter, before = Meter(self._world.endpoint.pid), _childrens_seconds()
        env = {**os.environ, "BOTHARNESS_HOME": str(self._world.home.root)}
        with meter.running():
            await trio.run_process(
                [sys.executable, "-m", "gateway", *words], env=env, capture_stdout=True
            )
        return 1000 * (meter.cpu_seconds + _childrens_seconds() - before)


def _childrens_seconds() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime
