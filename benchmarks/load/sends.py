"""Durable sends a second into a group of five bots, beside frames that cause no work."""

import itertools
import statistics
import time
from pathlib import Path
from random import Random

import trio
from msgspec import Struct

from benchmarks.contestants.botharness import start_host
from benchmarks.contestants.floor import serving
from benchmarks.kit.corpus import Corpus
from benchmarks.kit.model import IGNORING
from benchmarks.kit.stage import uncollected
from benchmarks.load.wire import Wire, open_wire
from tests.kit.fake_model import Answer, Request, open_fake_model

_BOTS = 5


class SendsPlan(Struct, frozen=True):
    calls: int = 5000
    rounds: int = 5
    model_seconds: float = 0.25  # About the least that a real model takes.


class Sends(Struct, frozen=True):
    """Each is a rate a second."""

    echoes: float  # From a bare handler on Quart and Hypercorn.
    empty_calls: float  # A method of the host's that does nothing.
    sends: float
    sends_with_instant_model: float  # The bots then read every message as it comes.


async def measure_sends(folder: Path, plan: SendsPlan) -> Sends:
    corpus, random, numbers = Corpus(), Random(0), itertools.count()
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
        serving("echo") as (_, echo_url),
        open_wire(echo_url, "unchecked") as echo,
    ):
        rounds = []
        for _ in range(plan.rounds):
            rates = [
                await _rate(echo, "channel.send", messages("echo")),
                await _rate(wire, "activity.unsubscribe", [{}] * plan.calls),
            ]
            for model_seconds in (plan.model_seconds, 0):  # noqa: B007 (the script reads it)
                bots, name = [await host.new_bot() for _ in range(_BOTS)], f"g{next(numbers)}"
                group = await host.client.call("group.create", name=name, bot_ids=bots)
                rates.append(await _rate(wire, "channel.send", messages(group["channel_id"])))
                for bot in bots:  # Or they would work off their backlog in the next round.
                    await host.client.call("bot.archive", bot_id=bot)
            rounds.append(rates)
    return Sends(*map(statistics.median, zip(*rounds, strict=True)))


async def _rate(wire: Wire, method: str, params: list[dict[str, object]]) -> float:
    requests = wire.encode(method, params)
    with uncollected():
        began = time.perf_counter()
        await wire.exchange(requests, len(params))
        return len(params) / (time.perf_counter() - began)
