"""Durable sends a second into a group of five bots, beside calls that cause no work."""

import itertools
import statistics
import time
from pathlib import Path
from random import Random

import trio
from msgspec import Struct

from benchmarks.contestants.botharness import start_host
from benchmarks.kit.corpus import shared_corpus
from benchmarks.kit.model import IGNORING
from benchmarks.kit.result import Result
from benchmarks.kit.stage import uncollected
from benchmarks.load.wire import Wire, open_wire
from tests.kit.fake_model import Answer, Request, open_fake_model

_BOTS = 5


class SendsPlan(Struct, frozen=True):
    calls: int = 5000
    rounds: int = 5
    model_seconds: float = 0.25  # About the least that a real model takes.


async def measure_sends(folder: Path, plan: SendsPlan, result: Result) -> None:
    corpus, random, numbers = shared_corpus(), Random(0), itertools.count()
    model_seconds = 0.0

    async def script(_: Request) -> Answer:
        await trio.sleep(model_seconds)
        return IGNORING

    def messages(group: str) -> list[dict[str, object]]:
        return [
            {"channel_id": group, "message_id": f"m{next(numbers)}", "text": corpus.text(random)}
            for _ in range(plan.calls)
        ]

    async with (
        open_fake_model(script, strict=False) as fake,
        start_host(folder, fake.base_url) as host,
        open_wire(host.process.url, host.process.token) as wire,
    ):
        rounds = []
        for _ in range(plan.rounds):
            rates = [await _rate(wire, "activity.unsubscribe", [{}] * plan.calls)]
            for model_seconds in (plan.model_seconds, 0):  # noqa: B007 (the script reads it)
                bots, name = [await host.new_bot() for _ in range(_BOTS)], f"g{next(numbers)}"
                group = await host.client.call("group.create", name=name, bot_ids=bots)
                rates.append(await _rate(wire, "channel.send", messages(group["channel_id"])))
                for bot in bots:  # Or they would work off their backlog in the next round.
                    await host.client.call("bot.archive", bot_id=bot)
            rounds.append(rates)
    empty, sends, read_along = map(statistics.median, zip(*rounds, strict=True))
    rates_by_label = {
        "Calls of a method that does nothing": empty,
        f"Durable sends to five bots, whose model takes {1000 * plan.model_seconds:g} ms": sends,
        "The same, with a model that answers at once, so that all five read along": read_along,
    }
    result.column(f"{plan.calls:,} pipelined frames on one connection", rates_by_label, "A second")


async def _rate(wire: Wire, method: str, params: list[dict[str, object]]) -> float:
    requests = wire.encode(method, params)
    with uncollected():
        began = time.perf_counter()
        await wire.exchange(requests, len(params))
        return len(params) / (time.perf_counter() - began)
