"""Durable sends a second into a group of five bots, beside calls that do nothing."""

import itertools
import statistics
import time
from pathlib import Path
from random import Random

from msgspec import Struct

from benchmarks.contestants.botharness import start_host
from benchmarks.corpus import Corpus
from benchmarks.load.wire import Wire, open_wire
from benchmarks.model import IGNORING
from benchmarks.stage import uncollected
from tests.kit.fake_model import open_fake_model

_BOTS = 5


class SendsPlan(Struct, frozen=True):
    calls: int = 3000
    rounds: int = 5


class Sends(Struct, frozen=True):
    echoes_a_second: float
    sends_a_second: float
    model_calls: int  # While the sends were being timed.


async def measure_sends(folder: Path, plan: SendsPlan) -> Sends:
    """Each round has a new group with new bots, whose attention is the default."""
    corpus, random, numbers = Corpus(), Random(0), itertools.count()
    echoes, sends, model_calls = [], [], 0
    async with (
        open_fake_model(lambda _: IGNORING, strict=False) as fake,
        start_host(folder, fake.base_url) as host,
        open_wire(host.process.url, host.process.token) as wire,
    ):
        for round_number in range(plan.rounds):
            bots, group = [await host.new_bot() for _ in range(_BOTS)], f"group{round_number}"
            await host.client.call("group.create", name=group, bot_ids=bots)
            texts = [corpus.text(random) for _ in range(plan.calls)]
            echoes.append(await _rate(wire, "activity.unsubscribe", [{}] * plan.calls))
            messages: list[dict[str, object]] = [
                {"channel_id": group, "message_id": f"m{next(numbers)}", "text": text}
                for text in texts
            ]
            before = len(fake.requests)
            sends.append(await _rate(wire, "channel.send", messages))
            model_calls += len(fake.requests) - before
            for bot in bots:
                await host.client.call("bot.archive", bot_id=bot)
    return Sends(statistics.median(echoes), statistics.median(sends), model_calls)


async def _rate(wire: Wire, method: str, params: list[dict[str, object]]) -> float:
    requests = wire.encode(method, params)
    with uncollected():
        began = time.perf_counter()
        await wire.exchange(requests, len(params))
        return len(params) / (time.perf_counter() - began)
