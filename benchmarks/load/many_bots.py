"""Many bots: waking them all at once, what they cost afterwards, and starting a host with them."""

import time
import uuid
from collections.abc import Sequence
from pathlib import Path

import trio
from msgspec import Struct

from actors.host.workforce import PASSIVATE_SECONDS
from benchmarks.contestants.botharness import HostDriver, start_host
from benchmarks.kit.footprint import cpu_seconds, resident_mib
from benchmarks.kit.latency import Latency
from benchmarks.kit.model import AS_TOOL_CALL
from benchmarks.kit.result import Result
from benchmarks.kit.stage import PATIENCE_SECONDS, SETTLE_SECONDS, uncollected
from benchmarks.load.wire import open_wire
from tests.kit.fake_model import Answer, FakeModel, Request, open_fake_model

_MOST_MIB = 88  # Half of what nanobot needs for one bot.


class ManyBotsPlan(Struct, frozen=True):
    bots: int = 1000
    starts: int = 5
    calm_seconds: float = 5  # For the indexer, and the look at each Memory that follows a wake.
    idle_seconds: float = 35  # Longer than any interval at which the host looks at something.


async def measure_many_bots(
    folder: Path, plan: ManyBotsPlan, result: Result, *, passivation: bool
) -> None:
    lone, crowded = folder / "lone", folder / "crowded"
    async with open_fake_model(lambda _: AS_TOOL_CALL, strict=False) as fake:
        async with start_host(lone, fake.base_url) as host:
            await host.new_bot()
        async with start_host(crowded, fake.base_url) as host:
            bots = [await host.new_bot() for _ in range(plan.bots)]
            at_start = resident_mib(host.pid)
            for bot in bots:
                await _wake(host, fake, [bot])
            await trio.sleep(plan.calm_seconds)
            after_each = resident_mib(host.pid)
            cpu = {"CPU at rest after that (% of a core)": await _cpu_percent(host, plan)}
            if passivation:
                await trio.sleep(PASSIVATE_SECONDS)
                cpu["The same, once all have passivated"] = await _cpu_percent(host, plan)
        tenths, alls, launches, after_all = [], [], [], 0.0
        for _ in range(plan.starts):
            launches.append([await _launch(home, fake, bots[0]) for home in (lone, crowded)])
            async with start_host(crowded, fake.base_url) as host:
                await _wake(host, fake, bots[-1:])
                tenths.append(await _wake(host, fake, bots[: plan.bots // 10]))
            async with start_host(crowded, fake.base_url) as host:
                await _wake(host, fake, bots[-1:])
                alls.append(await _wake(host, fake, bots))
                if not after_all:
                    await trio.sleep(plan.calm_seconds)
                    after_all = resident_mib(host.pid)
    with_one, with_all = (Latency.of(each).p50_ms for each in zip(*launches, strict=True))
    tenth, everyone = Latency.of(tenths).p50_ms, Latency.of(alls).p50_ms
    figures = {
        f"{plan.bots // 10:,} passivated bots at once, until the last request (ms)": tenth,
        f"{plan.bots:,} at once (ms)": everyone,
        "Launch to first request, with one bot (ms)": with_one,
        f"The same, with {plan.bots:,} (ms)": with_all,
        "Memory before any turn (MiB)": at_start,
        "After a turn each, all at once (MiB)": after_all,
        "After a turn each, one after another (MiB)": after_each,
    }
    result.column("Many bots", figures | cpu, "Measured")
    each = everyone / tenth / 10
    result.target("Time a bot: all at once / a tenth at once", each, "at most", 1.3)
    result.target(f"Launch with {plan.bots:,} bots / with one", with_all / with_one, "at most", 1.5)
    for how, mib in {"one after another": after_each, "all at once": after_all}.items():
        result.target(f"Memory after a turn each, {how} (MiB)", mib, "at most", _MOST_MIB)


async def _cpu_percent(host: HostDriver, plan: ManyBotsPlan) -> float:
    before = cpu_seconds(host.pid)
    await trio.sleep(plan.idle_seconds)
    return 100 * (cpu_seconds(host.pid) - before) / plan.idle_seconds


async def _launch(home: Path, fake: FakeModel, bot: str) -> float:
    began = time.perf_counter()
    async with start_host(home, fake.base_url) as host:
        await _wake(host, fake, [bot])
    return float(fake.requests[-1].arrived_at - began)


async def _wake(host: HostDriver, fake: FakeModel, bots: Sequence[str]) -> float:
    """A message to each DM. Like a real model, this one answers none before the last is in."""
    fake.requests.clear()
    all_in, message_id = trio.Event(), uuid.uuid4().hex

    async def script(_: Request) -> Answer:
        await all_in.wait()
        return AS_TOOL_CALL

    fake.script = script
    places: list[dict[str, object]] = [{"channel_id": b, "message_id": message_id} for b in bots]
    async with open_wire(host.process.url, host.process.token) as wire:
        requests = wire.encode("channel.send", ({**place, "text": "Morning."} for place in places))
        await trio.sleep(SETTLE_SECONDS)
        with trio.fail_after(PATIENCE_SECONDS), uncollected():
            sent_at = time.perf_counter()
            await wire.exchange(requests, len(bots))
            last = await fake.wait_for_requests(len(bots))
            all_in.set()
            for place in places:
                await host.client.call("channel.wait", **place)
    return float(last.arrived_at - sent_at)
