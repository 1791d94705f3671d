"""Reads: from the client's request until it has decoded the answer, on the large profile."""

import time
import uuid
from collections import defaultdict
from collections.abc import Iterator, Mapping
from datetime import date, timedelta
from random import Random
from typing import Any, NamedTuple

import trio

from actors.host.indexer import LULL_SECONDS
from benchmarks.contestants.socket_client import SocketClient
from benchmarks.kit.corpus import Corpus, shared_corpus
from benchmarks.kit.latency import Latency
from benchmarks.kit.result import Result
from benchmarks.large.profile import ProfilePlan
from benchmarks.large.traffic import HUGE_GROUP, LURKERS, bot_name, group_name
from harness.human_inbox.records import Category

TABLE = "Read"

_TAIL = 400
_BOUNDED = ("Timeline", "Search", "Unread counts", "Human Inbox")


class Read(NamedTuple):
    topic: str
    label: str
    method: str
    params: Mapping[str, object]


Timed = tuple[Read, list[tuple[float, Any]]]  # With the seconds and the answer of each try.


async def measure_reads(
    client: SocketClient, profile: ProfilePlan, repeats: int, result: Result
) -> None:
    corpus, slowest = shared_corpus(), defaultdict[str, float](float)
    timed = [
        (read, [await _once(client, read) for _ in range(repeats)])
        for read in await reads(client, profile, corpus)
    ]
    for read, tries in [*timed, await _time_with_tail(client, corpus, repeats)]:
        _, answer = tries[-1]
        rows = sum(len(value) for value in answer.values() if isinstance(value, list))
        ms = Latency.of(seconds for seconds, _ in tries).p50_ms
        result.row(TABLE, f"{read.topic}: {read.label}").update({"Rows": rows, "p50 (ms)": ms})
        slowest[read.topic] = max(ms, slowest[read.topic])
    for topic in _BOUNDED:
        result.target(f"{topic}: the slowest read (ms)", slowest[topic], "under", 20)


async def reads(client: SocketClient, profile: ProfilePlan, corpus: Corpus) -> list[Read]:
    long_ago = str(date.today() - timedelta(profile.days // 2))
    found = await client.call("channel.search", channel_id=HUGE_GROUP, until=long_ago, limit=1)
    old = found["hits"][0]["message"]["message_id"]
    page = await client.call("channel.timeline", channel_id=HUGE_GROUP, around=old)
    shown = [message["message_id"] for message in page["messages"]]
    return [
        *_timeline(old, page["older_cursor"]),
        *_search(profile, corpus, long_ago),
        Read("Unread counts", "roster", "roster.get", {}),
        Read("Unread counts", "badge", "human_inbox.counts", {}),
        *_human_inbox(profile),
        *_oversight(old, shown),
        *_profiles(),
    ]


def _timeline(old: str, cursor: str) -> Iterator[Read]:
    pages = {"latest": {}, "old page": {"cursor": cursor}, "around": {"around": old}}
    for label, params in pages.items():
        yield Read("Timeline", label, "channel.timeline", {"channel_id": HUGE_GROUP, **params})


def _search(profile: ProfilePlan, corpus: Corpus, long_ago: str) -> Iterator[Read]:
    quiet_bot, quiet_group = _quietest(profile)
    texts = {
        "common word": "the",
        "rare word": corpus.english.words[-1],
        "no hit": "xylophone",
        "common phrase": '"of the"',
        "rare phrase of common words": '"the to and a"',
        "short prefix": "t*",
        "prefix of a common word": "that*",
        "long prefix": "deploy*",
        "two Chinese characters": "北京",
        "one Chinese character": "的",
    }
    for label, text in texts.items():
        yield Read("Search", label, "channel.search", {"text": text})
        within = {"text": text, "channel_id": HUGE_GROUP}
        yield Read("Search", f"{label}, in the huge Channel", "channel.search", within)
    filters: dict[str, dict[str, object]] = {
        "in a quiet Channel": {"channel_id": quiet_group},
        "by a quiet bot": {"author_bot_id": quiet_bot},
        "by the Human": {"author_kind": "human"},
        "by the Human where they never wrote": {"author_kind": "human", "channel_id": HUGE_GROUP},
        "on a day long ago": {"since": long_ago, "until": long_ago},
    }
    for label, params in filters.items():
        yield Read("Search", f"common word {label}", "channel.search", {"text": "the", **params})


def _human_inbox(profile: ProfilePlan) -> Iterator[Read]:
    quiet_bot, quiet_group = _quietest(profile)
    filters = {
        "": {},
        ", of a quiet bot": {"bot_id": quiet_bot},
        ", in a quiet Channel": {"channel_id": quiet_group},
    }
    for category in Category:
        for label, params in filters.items():
            chosen = {"category": category, **params}
            yield Read("Human Inbox", f"{category}{label}", "human_inbox.list", chosen)


def _oversight(old: str, shown: list[str]) -> Iterator[Read]:
    lurker, _ = LURKERS
    page = {"channel_id": HUGE_GROUP, "message_ids": shown}
    yield Read("Other", "receipts of a page", "channel.receipts", page)
    yield Read("Other", "why", "message.why", {"message_id": old})
    yield Read("Other", "overview", "overview.get", {})
    inboxes = {
        "the busiest bot's Inbox": {"bot_id": bot_name(0)},
        "the busiest bot's Inbox, pending only": {"bot_id": bot_name(0), "state": "pending"},
        "a lurker's Inbox, pending only": {"bot_id": lurker, "state": "pending"},
    }
    for label, params in inboxes.items():
        yield Read("Other", label, "inbox.list", params)


def _profiles() -> Iterator[Read]:
    bot, (lurker, _) = {"bot_id": bot_name(0)}, LURKERS
    yield Read("Profile", "the busiest bot's activity", "bot.statistics", bot)
    yield Read("Profile", "the huge group's", "group.statistics", {"channel_id": HUGE_GROUP})
    yield Read("Profile", "a lurker's wakes", "bot.wakes", {"bot_id": lurker, "days": 90})
    yield Read("Profile", "usage by model", "usage.get", {**bot, "by": ["model"]})
    yield Read("Profile", "what it wrote to bots", "bot.sent_to_bots", bot)
    yield Read("Profile", "its folders", "assignment.folders", {**bot, "scope": "all"})
    yield Read("Other", "running Assignments", "assignment.list", {"activity": "running"})


def _quietest(profile: ProfilePlan) -> tuple[str, str]:
    busy = profile.team.busy
    return bot_name(busy.bots - 1), group_name(busy.groups - 1)


async def _time_with_tail(client: SocketClient, corpus: Corpus, repeats: int) -> Timed:
    """Each search comes straight after a burst, before the lull that the indexer waits for."""
    read = Read(
        "Search", f"no hit, just after {_TAIL} messages", "channel.search", {"text": "xylophone"}
    )
    group = (await client.call("group.create", name="notes", bot_ids=[]))["channel_id"]
    random, answers = Random(0), []
    for _ in range(repeats):
        for _ in range(_TAIL):
            message = {"message_id": uuid.uuid4().hex, "text": corpus.text(random)}
            await client.call("channel.send", channel_id=group, **message)
        answers.append(await _once(client, read))
        await trio.sleep(2 * LULL_SECONDS)
    return read, answers


async def _once(client: SocketClient, read: Read) -> tuple[float, Any]:
    began = time.perf_counter()
    answer = await client.call(read.method, **read.params)
    return time.perf_counter() - began, answer
