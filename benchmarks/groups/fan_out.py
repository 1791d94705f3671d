"""Fan-out: from one message that mentions every bot of a group until their model requests."""

import time
import uuid
from pathlib import Path

import trio
from msgspec import Struct

from benchmarks.contestants.botharness import HostDriver, start_host
from benchmarks.kit.latency import Latency
from benchmarks.kit.model import IGNORING
from benchmarks.kit.result import Result
from benchmarks.kit.stage import IDLE_SECONDS, PATIENCE_SECONDS, uncollected
from tests.kit.fake_model import Answer, FakeModel, Request, open_fake_model

_GROUP = "everyone"


class FanOutPlan(Struct, frozen=True):
    bots: int = 100
    starts: int = 5  # Each gives one cold wake,
    warm_wakes: int = 4  # and then this many warm ones.


async def measure_fan_out(folder: Path, plan: FanOutPlan, result: Result) -> None:
    cold, warm = [], []
    async with open_fake_model(None, strict=False) as fake:
        async with start_host(folder, fake.base_url) as host:
            bots = [await host.new_bot() for _ in range(plan.bots)]
            await host.client.call("group.create", name=_GROUP, bot_ids=bots)
        for _ in range(plan.starts):
            async with start_host(folder, fake.base_url) as host:
                with uncollected():
                    cold.append(await _wake_all(host, fake, plan.bots))
                    warm += [await _wake_all(host, fake, plan.bots) for _ in range(plan.warm_wakes)]
    for label, wakes in {"Cold": cold, "Warm": warm}.items():
        row = result.row(f"Waking {plan.bots} bots, p50 / p99 (ms)", label)
        row["First request"] = Latency.of(map(min, wakes))
        row["Last request"] = Latency.of(map(max, wakes))


async def _wake_all(host: HostDriver, fake: FakeModel, bots: int) -> list[float]:
    """Like a real model, this one answers nobody before the last request is in."""
    before, all_in = len(fake.requests), trio.Event()

    async def script(_: Request) -> Answer:
        await all_in.wait()
        return IGNORING

    fake.script = script
    where = {"channel_id": _GROUP, "message_id": uuid.uuid4().hex}
    await trio.sleep(IDLE_SECONDS)
    with trio.fail_after(PATIENCE_SECONDS):
        sent_at = time.perf_counter()
        await host.client.call("channel.send", text="Morning.", mention_all_bots=True, **where)
        await fake.wait_for_requests(before + bots)
        all_in.set()
        await host.client.call("channel.wait", **where)
    return [request.arrived_at - sent_at for request in fake.requests[before:]]
