"""Compares what the clients were promised with what a host has made of it."""

import re
from collections import Counter
from contextlib import closing, suppress
from dataclasses import dataclass, field

import apsw
import httpx2
import trio

from harness.home import Home
from tests.survival.script import EFFECTS
from tests.survival.traffic import BOTS, http


@dataclass
class Verdict:
    counts: Counter = field(default_factory=Counter)
    faults: dict[str, list[str]] = field(default_factory=dict)  # The cases of each kind.

    def note(self, kind, case):
        self.faults.setdefault(kind, []).append(str(case))

    def __str__(self):
        kinds = ("lost", "doubled", "orphans", "damage", "errors")
        counts = dict(sorted(self.counts.items()))
        counts |= {kind: len(self.faults.get(kind, ())) for kind in kinds}
        lines = [f"{count:>9,}  {name}" for name, count in counts.items()]
        lines += [f"{kind}: {case}" for kind, cases in self.faults.items() for case in cases[:5]]
        return "\n".join(lines)


async def audit(traffic, rpc, host, verdict, patience):
    """Let the host finish, and stop it. `patience` is how long it may seem to do nothing."""
    await rpc.call("schedule.pause", schedule_id="pulse", bot_id="Di", paused=True)
    async with trio.open_nursery() as nursery:
        nursery.start_soon(traffic.attend, rpc)
        await _finish(traffic, rpc, patience)
        nursery.cancel_scope.cancel()
    timelines = {each: await _timeline(rpc, each) for each in traffic.channels}
    traffic.take(rpc)
    for channel_id, timeline in timelines.items():
        _compare_stream(traffic.streamed[channel_id], timeline, verdict)
    messages = [(channel_id, m) for channel_id, timeline in timelines.items() for m in timeline]
    verdict.counts["messages streamed"] += len(messages)
    (pulse,) = (await rpc.call("schedule.list", bot_id="Di"))["schedules"]
    _compare_orders(traffic, messages, pulse["fired"], verdict)
    await _compare_files(traffic, messages, host, verdict)
    _compare_effects(traffic, Home(host.home), verdict)
    for complaint in traffic.fake.script.complaints + traffic.fake.rejections:
        verdict.note("errors", complaint)
    verdict.counts["model requests"] += traffic.fake.script.requests
    verdict.counts["compactions"] += traffic.fake.script.summaries
    verdict.counts.update({f"{kind}, settled": n for kind, n in traffic.decisions.items()})
    if status := await host.terminate():
        verdict.note("errors", f"the host stopped with status {status}")
    check_output(host, verdict)
    check_database(Home(host.home), verdict)


def check_output(host, verdict):
    """Actors that lose the database end with a traceback, which is no fault of theirs."""
    for record in re.split(r"\n(?=\S*\d{4}-\d\d-\d\d)", host.output()):
        if "Traceback" in record and "DatabaseUnavailable" not in record:
            verdict.note("errors", record[:3000])


def check_database(home, verdict):
    with closing(apsw.Connection(str(home.database))) as database:
        if (found := database.pragma("integrity_check")) != "ok":
            verdict.note("damage", found)
        if found := database.pragma("foreign_key_check"):
            verdict.note("damage", f"references to nothing: {found}")


async def _finish(traffic, rpc, patience):
    """Work moves between Inboxes, Assignments and the Outbox, so it must be quiet twice over."""
    quiet, progress = 0, None
    with trio.CancelScope() as waiting:
        while quiet < 2:
            if progress != (progress := traffic.fake.script.requests):
                waiting.relative_deadline = patience
            await trio.sleep(0.1)
            answered = traffic.answers + _posted(traffic)
            owed = [o for o in traffic.orders.values() if o.promised and not o.dropped]
            busy = any(answered[o.number] < o.bots for o in owed) or await _has_work(rpc)
            quiet = 0 if busy or progress != traffic.fake.script.requests else quiet + 1


async def _has_work(rpc):
    work = (await rpc.call("assignment.list", activity="running"))["assignments"]
    work += [each for each in (await rpc.call("schedule.list"))["schedules"] if each["next_at"]]
    for bot in BOTS:
        for state in ("observed", "retryable", "needs-repair"):
            work += (await rpc.call("inbox.list", bot_id=bot, state=state))["items"]
    return bool(work)


async def _timeline(rpc, channel_id):
    pages, cursor = [], None
    while True:
        page = await rpc.call("channel.timeline", channel_id=channel_id, limit=200, cursor=cursor)
        pages.append(page["messages"])
        if not (cursor := page["older_cursor"]):
            return [message for page in reversed(pages) for message in page]


def _compare_stream(streamed, timeline, verdict):
    got, stored = ([(m["revision"], m["text"]) for m in each] for each in (streamed, timeline))
    for message in Counter(stored) - Counter(got):
        verdict.note("lost", f"a subscriber never got {message}")
    for message in Counter(got) - Counter(stored):
        kind = "doubled" if message in stored else "lost"
        verdict.note(kind, f"a subscriber got {message}, which is not stored that often")
    if got != sorted(got):
        verdict.note("errors", "a subscriber got messages out of order")


def _posted(traffic):
    texts = [each.text for platform in traffic.platforms.values() for each in platform.posted]
    return Counter(int(text.split()[1]) for text in texts)


def _compare_orders(traffic, messages, firings, verdict):
    asked, answered = {}, _posted(traffic)
    for _, message in messages:
        if message["author"]["kind"] == "human":
            asked.setdefault(int(message["text"].split()[1]), []).append(message["revision"])
        elif message["text"].startswith("answer "):
            answered[int(message["text"].split()[1])] += 1

    def expect(least, most, found, what):
        if not least <= found <= most:
            verdict.note("lost" if found < least else "doubled", f"{what} {found} times")

    verdict.counts["firings of a repeating schedule"] += firings
    expect(firings, firings, answered[0], f"a schedule fired {firings} times and was answered")
    for order in traffic.orders.values():
        stored = asked.get(order.number, [])
        verdict.counts[f"orders: {order.kind}"] += 1
        verdict.counts["orders that were never acknowledged"] += not order.promised
        expect(0, 1, len(stored), f"{order} is stored")
        if order.revision:
            expect(1, 1, stored.count(order.revision), f"{order} is at its revision")
        owed = (order.promised or bool(stored)) and not order.dropped
        expect(owed * order.bots, order.bots, answered[order.number], f"{order} was answered")


async def _compare_files(traffic, messages, host, verdict):
    for channel_id, message in messages:
        kind, _, number = message["text"].partition(" ")
        order = traffic.orders.get(int(number)) if kind == "answer" else None
        if order and order.kind == "file":
            where, found = {"channel_id": channel_id, "message_id": message["message_id"]}, []
            for file in message.get("attachments", ()):
                with suppress(httpx2.HTTPStatusError):
                    found.append(
                        (await http(host, "GET", f"/files/{file['file_id']}", where)).content
                    )
            if found != [order.content]:
                verdict.note("lost", f"the file of {order}")


def _compare_effects(traffic, home, verdict):
    path = home.memory(traffic.bots["Ed"]["bot_id"]) / EFFECTS
    ran = Counter(map(int, path.read_text().split() if path.exists() else ()))
    for order in traffic.orders.values():
        if ran[order.number] > 1:
            verdict.note("doubled", f"the command of {order} ran {ran[order.number]} times")
        elif order.kind == "run" and traffic.answers[order.number] and not ran[order.number]:
            verdict.note("lost", f"the command of {order} was reported, and never ran")
