"""How long purges take on a large profile, and how long a write waits for one.

A whole host runs in this process. The profile has the traffic of `large`. Before that it can be
padded with Session events of nobody's, and after it one bot works on and on.
"""

import os
import time
from collections.abc import Awaitable, Callable
from contextlib import closing
from functools import partial
from math import inf
from pathlib import Path
from random import Random
from typing import Annotated
from unittest.mock import patch

import trio

from actors.host import upkeep
from actors.store.database import Database
from benchmarks.contestants.botharness import MODEL
from benchmarks.kit.corpus import shared_corpus
from benchmarks.kit.options import Count, Options
from benchmarks.kit.result import Result
from benchmarks.large.profile import commit
from benchmarks.large.traffic import Team, Traffic, bot_name, found, group_name
from harness.audiences.records import Audience
from harness.bots import registry as bots
from harness.home import Home
from harness.ids import SourceEventId
from harness.messaging import posting
from harness.messaging.records import Notice
from harness.quoting import quoted
from harness.roleplay.library import assets, entries
from harness.roleplay.library.records import Book, Card, LoreEntry
from harness.roleplay.stories import creating, notes, projection
from harness.roleplay.stories.profile import StoryProfile, StoryResources
from harness.roleplay.stories.records import StoryPart
from harness.roleplay.stories.state.records import (
    StateChange,
    StateDefined,
    StateDefinition,
    StateUpdated,
)
from harness.sessions import log, ownership, packing, packs, stored
from harness.sessions.events import (
    Event,
    Outcome,
    Replaced,
    Response,
    Text,
    ToolCall,
    ToolResult,
    TurnEnded,
    TurnStarted,
)
from harness.sessions.records import Role
from harness.store.transaction import Tx
from harness.store.writer import Writer
from harness.times import DAY_SECONDS
from tests.kit import waiting
from tests.kit.world import open_world

TABLE = "Purges"

_TEAM = Team(bots=20, groups=10)
_MESSAGES_A_DAY = 2500
_WORKER = bot_name(2)
_SECRET = "The spare key of the vault lies under the third step of the cellar stairs."


class Plan(Options, frozen=True, kw_only=True):
    messages: Annotated[Count, "How many the profile has."] = 10_000
    megabytes: Annotated[int, "Of padding."] = 1500
    later: Annotated[int, "Megabytes that one bot logs after the traffic."] = 20
    turns: Annotated[Count, "Of the story, and the entries of its card's book."] = 5000


async def measure(plan: Plan, folder: Path) -> Result:
    short, long = _build(plan, home := Home(folder / "home"))
    result = Result.timed_in(folder, plan)
    result.notes.append(f"The database has {home.database_bytes() / 1e9:.2f} GB.")
    with patch.object(upkeep, "SOON_SECONDS", inf), patch.object(waiting, "PATIENCE_SECONDS", 900):
        async with open_world(home.root, empty=True) as world:

            async def purge(**selection: object) -> None:
                report = await world.call("purge.report", selection=selection)
                confirmation = report["confirmation"]
                await world.call("purge.run", selection=selection, confirmation=confirmation)

            for name in ("main", MODEL):
                await world.add_model(name)
            await world.add_bot("Ada")
            for text in ("Hello.", "To start a worker.", _SECRET):
                await world.wait(newest := await world.send(text))
                if text.startswith("To start"):
                    await purge(channel_id="Ada", message_ids=[newest])
            page = await world.call("channel.timeline", channel_id=bot_name(1), after_revision=0)
            old = page["messages"][0]["message_id"]
            (story,) = (await world.call("story.list"))["stories"]

            async def purge_story(**which: object) -> None:
                which["story_id"] = story["story_id"]
                report = await world.call("story.purge_report", **which)
                await world.call("story.purge", confirmation=report["confirmation"], **which)

            cases: dict[str, Callable[[], Awaitable[object]]] = {
                "No purge": partial(trio.sleep, 1),
                "The newest message": partial(purge, channel_id="Ada", message_ids=[newest]),
                "One of the oldest": partial(purge, channel_id=bot_name(1), message_ids=[old]),
                "A line before a long log": partial(purge, source_event_ids=[short]),
                "10 KB before a long log": partial(purge, source_event_ids=[long]),
                "A whole group": partial(purge, channel_id=group_name(5), whole_channel=True),
                "The busiest bot": partial(
                    world.call, "bot.delete", bot_id=bot_name(0), purge=True
                ),
                "A story's first message": partial(purge_story, message_id="said0"),
                "Its card and book": partial(
                    world.call, "library.purge", asset_id=story["card_id"]
                ),
                "The story": purge_story,
            }
            for label, case in cases.items():
                result.row(TABLE, label).update(await _beside_writes(world.runtime.database, case))
    waits = [row["Longest wait (ms)"] for row in result.tables[TABLE].values()]
    longest = max(each for each in waits if isinstance(each, float))
    result.target("Longest wait of a write (ms)", longest, "at most", 100)
    return result


async def _beside_writes(
    database: Database, case: Callable[[], Awaitable[object]]
) -> dict[str, float]:
    """A command is due every 2 ms. The loop's own CPU time says what a busy machine hides."""
    waits, work = [0.0], [0.0]

    async def write_on() -> None:
        while True:
            began, used = time.perf_counter(), time.thread_time()
            await trio.sleep(0.002)
            await database.commit(lambda tx: None)
            waits.append(time.perf_counter() - began - 0.002)
            work.append(time.thread_time() - used)

    began = time.perf_counter()
    async with trio.open_nursery() as nursery:
        nursery.start_soon(write_on)
        await case()
        nursery.cancel_scope.cancel()
    return {
        "With its report (s)": time.perf_counter() - began,
        "Longest wait (ms)": 1000 * max(waits),
        "Most CPU in one wait (ms)": 1000 * max(work),
    }


def _build(plan: Plan, home: Home) -> list[SourceEventId]:
    """Returns a short and a long message in the DM of the bot that works on."""
    home.create()
    counts = [_MESSAGES_A_DAY] * (plan.messages // _MESSAGES_A_DAY) or [plan.messages]
    first = time.time() - (len(counts) + 1) * DAY_SECONDS
    with closing(Writer.open(home.database)) as writer:
        for _ in range(plan.megabytes // 50):
            commit(writer, [_pad], first)
        commit(writer, [partial(found, _TEAM)], first)
        (traffic,) = commit(writer, [partial(Traffic, team=_TEAM)], first)
        for day, count in enumerate(counts):
            start = first + day * DAY_SECONDS
            commit(writer, traffic.commands(count, start, start + DAY_SECONDS), start)
        texts = (_SECRET.replace("vault", "shed"), _prose(Random("said")))
        said = commit(writer, [partial(_notify, each) for each in texts], time.time())
        for number in range(2 * plan.later):
            commit(writer, [partial(_work, Random(number))], time.time())
        commit(writer, [partial(_play, plan.turns)], time.time())
    os.sync()
    return said


def _prose(random: Random) -> str:
    """About 10 KB."""
    return "\n".join(shared_corpus().text(random) for _ in range(90))


def _notify(text: str, tx: Tx) -> SourceEventId:
    return posting.notify(tx, bots.get(tx, _WORKER).dm_channel_id, Notice("benchmark"), text)


def _work(random: Random, tx: Tx) -> None:
    """One pack of results, as the Upkeep leaves it."""
    audience = Audience(bots.get(tx, _WORKER).bot_id)
    session_id = ownership.create(tx, audience, Role.SUBAGENT).session_id
    events: list[Event] = [TurnStarted(1)]
    for _ in range(50):
        events.append(Response(MODEL, (ToolCall("call", "read_file", "{}"),)))
        events.append(ToolResult("call", quoted({"content": _prose(random)})))
    log.append(tx, log.load(tx, session_id), *events, TurnEnded(1, Outcome.COMPLETED))
    rows = stored.rows(tx, session_id, range(1, len(events) + 1))
    packing.replace(tx, rows, packs.compress(rows))


def _play(turns: int, tx: Tx) -> None:
    """Each turn's context has an entry of its own, and each reply changes the state."""
    text = partial(shared_corpus().text, Random(0))
    card_id = assets.create(tx, Card("Mira", description=text())).asset_id
    book_id = assets.create(tx, Book("World", card_id=card_id)).asset_id
    story_id = creating.create(
        tx, StoryProfile(resources=StoryResources(card=card_id))
    ).story.story_id
    transcript = log.load(tx, story_id)
    defined = StateDefined("story", StateDefinition(), {"hour": 0})
    projection.write_in(tx, transcript, notes.Stepped(defined))
    for turn in range(turns):
        entries.add(tx, book_id, LoreEntry(content=(lore := text() * 4), keys=(f"key{turn}",)))
        part = StoryPart(None, "lore", 0, f"passage{turn}", book_id)
        said = notes.Said(f"said{turn}", text()), notes.Passage(part.passage, quoted(lore))
        projection.write_in(tx, transcript, *said, notes.Assembled(MODEL, "", [part], 0, 0, 0))
        answer = Response(MODEL, (Text(reply := text()),))
        log.append(tx, transcript, Replaced("story", (), turn), TurnStarted(turn + 1), answer)
        step = StateUpdated("story", (StateChange("increment", "/hour", "Time passes.", by=1),))
        projection.write_in(tx, transcript, notes.Committed(f"reply{turn}", reply, steps=(step,)))
        log.append(tx, transcript, TurnEnded(turn + 1, Outcome.COMPLETED))


def _pad(tx: Tx) -> None:
    """With 50 MB."""
    tx.run(
        """WITH RECURSIVE numbers (seq) AS (
               SELECT 1 UNION ALL SELECT seq + 1 FROM numbers LIMIT 6100)
           INSERT INTO session_events (session_id, seq, turn, at, event)
           SELECT ?, seq, 1, ?, json_object('type', 'noted', 'note', hex(randomblob(3950)))
           FROM numbers""",
        ownership.create(tx, None, Role.SUBAGENT).session_id,
        tx.now,
    )
