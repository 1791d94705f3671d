"""What a story's turn costs with a large world book, early and late."""

import random
import time
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import trio
from msgspec import Meta

from actors.tools.stories import declared
from benchmarks.kit.latency import Latency
from benchmarks.kit.options import Count, Options
from benchmarks.kit.result import Result
from benchmarks.kit.stage import IDLE_SECONDS
from harness.ids import SessionId
from harness.models import registry as models
from harness.roleplay.library import assets, entries
from harness.roleplay.library.records import Book, Card, LoreEntry
from harness.roleplay.stories.context import assembly
from harness.roleplay.stories.context.history import RecentMessages
from harness.store.reader import Reader
from harness.store.transaction import Db, Tx
from harness.store.writer import Writer
from tests.kit.fake_model import call, calls
from tests.kit.real_world import open_real_world

TABLE = "A story, p50 / p99 (ms)"

Timings = defaultdict[tuple[str, int], list[float]]


class Plan(Options, frozen=True, kw_only=True):
    turns: Annotated[int, Meta(gt=20), "The length of the long story."] = 2000
    lore: Annotated[Count, "Entries in the world book."] = 5000
    runs: Annotated[Count, "Turns timed at each length."] = 100
    early_turn: int = 20
    restarts: int = 3


class Words:
    """Seeded prose. Two places are named in each message, and one in every tenth entry."""

    def __init__(self, places: int) -> None:
        self._random = random.Random(10)
        self.places = [f"{self._word().title()}{number}" for number in range(places)]

    def text(self, words: int, places: int) -> str:
        named = self._random.choices(self.places, k=places)
        return " ".join([*(self._word() for _ in range(words)), *named]) + "."

    def _word(self) -> str:
        return "".join(self._random.choices("etaoinshrdlu", k=self._random.randint(2, 8)))


class Player:
    def __init__(self, world: Any, words: Words, story_id: SessionId) -> None:
        self.world, self.story_id = world, story_id
        self._words = words
        self._said = 0

    async def do(self, verb: str, **params: object) -> Any:
        return await self.world.call(f"story.{verb}", story_id=self.story_id, **params)

    async def turn(self) -> float:
        """The seconds from the send to the first request."""
        requests, text = self.world.fake.requests, self._words.text(25, 2)
        requests.clear()
        self._said += 1
        began = time.perf_counter()
        await self.do("send", message_id=f"m{self._said}", text=text)
        story = await self.do("wait")
        assert story["status"] == "idle", story
        return float(requests[0].arrived_at - began)

    async def take_back(self, messages: int) -> None:
        first, *_ = (await self.do("timeline", limit=messages))["messages"]
        await self.do("delete_message", message_id=first["message_id"])


async def measure(plan: Plan, folder: Path) -> Result:
    """Play two stories through a real host, then time the same turn of each, by turns."""
    result = Result.timed_in(folder, plan)
    timings: Timings = defaultdict(list)
    sizes: dict[tuple[str, int], int] = {}
    async with open_players(folder / "host", plan.lore) as (young, old):
        players, world = {plan.early_turn: young, plan.turns: old}, young.world
        for length, player in players.items():
            for _ in range(length - 1):
                await player.turn()
        with closing(Reader(world.home.database)) as reader:
            for length, player in players.items():
                sql = "SELECT sum(octet_length(event)) FROM session_events WHERE session_id = ?"
                logged = reader.read(partial(_value, sql, player.story_id))
                sizes["Bytes of log a turn", length] = logged // length
            recalls = {
                length: RecentMessages(player.story_id) for length, player in players.items()
            }
            for _ in range(plan.runs):
                for length, player in players.items():
                    await trio.sleep(IDLE_SECONDS)
                    timings["Send to model request", length].append(await player.turn())
                    await player.take_back(1)
                    assemble = partial(_assemble, player.story_id, recalls[length])
                    timings["Context assembly", length].append(reader.read(assemble))
                    await player.take_back(1)
        for length, player in players.items():
            context = await player.do("context")
            sizes["Tokens in the context", length] = context["tokens"]
            sizes["Lore entries in it", length] = len(context["fired"])
            for _ in range(plan.restarts):
                await _time_cold(player, length, timings)
    latencies = {key: Latency.of(seconds) for key, seconds in timings.items()}
    for (label, length), cell in (latencies | sizes).items():
        result.row(TABLE, label)[f"Turn {length:,}"] = cell
    slower = max(latencies["Context assembly", length].p50_ms for length in players)
    result.target("Assembly of a story's context (ms)", slower, "under", 10)
    return result


async def _time_cold(player: Player, length: int, timings: Timings) -> None:
    await player.world.restart()
    began = time.perf_counter()
    await player.do("get")
    page = await player.do("timeline")
    await player.world.call("story_state.get", story_id=player.story_id)
    timings["Open after a restart", length].append(time.perf_counter() - began)
    timings["First send after a restart", length].append(await player.turn())
    await player.take_back(2)
    began = time.perf_counter()
    await player.do("fork", message_id=page["messages"][-1]["message_id"])
    timings["Fork", length].append(time.perf_counter() - began)


@asynccontextmanager
async def open_players(folder: Path, lore: int) -> AsyncIterator[list[Player]]:
    words = Words(lore)

    def script(request: Any) -> Any:
        *_, after = request.raw.rpartition(b'\\"revision\\":')
        if b"rp_commit_turn" not in request.raw:
            return calls(text=words.text(300, 0))
        tick = {"op": "increment", "path": "/hour", "by": 1, "reason": "Time passes."}
        effect = {"kind": "state.update", "namespace": "story", "payload": {"changes": [tick]}}
        effects = [{**effect, "expected_revision": int(after.partition(b",")[0])}]
        return calls(call("rp_commit_turn", effects=effects), text=words.text(100, 2))

    async with open_real_world(folder, script) as world:
        world.fake.strict = False
        await world.crash()
        with closing(Writer.open(world.home.database)) as writer:
            card, _ = writer.run(partial(_furnish, words), time.time(), synced=True)
        await world.start()
        profile, players = {"resources": {"card": card}}, []
        for _ in range(2):
            story_id = (await world.call("story.create", profile=profile))["story"]["story_id"]
            await world.call("story_state.define", story_id=story_id, initial_value={"hour": 0})
            players.append(Player(world, words, story_id))
        yield players


def _furnish(words: Words, tx: Tx) -> str:
    card = Card("Mira", description="{{char}} " + words.text(3400, 0), first_mes=words.text(80, 1))
    card_id = assets.create(tx, card).asset_id
    book_id = assets.create(tx, Book("World", card_id=card_id)).asset_id
    for number, place in enumerate(words.places):
        keys = (place, f"/\\bthe {place}s?\\b/i" if number % 50 == 0 else f"old {place}")
        content = words.text(60, number % 10 == 0)
        entry = LoreEntry(title=place, keys=keys, content=content, constant=number < 10)
        entries.add(tx, book_id, entry)
    return card_id


def _assemble(story_id: SessionId, recall: RecentMessages, db: Db) -> float:
    """From reading the story to the finished prompt, as the story's actor does it."""
    model, began = models.get(db, "main"), time.perf_counter()
    assembly.assemble(db, story_id, model, declared, recall, time.time()).frozen.render()
    return time.perf_counter() - began


def _value(sql: str, story_id: SessionId, db: Db) -> int:
    return int(db.value(sql, story_id))
