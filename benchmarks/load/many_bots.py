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
from benchmarks.kit.stage import PATIENCE_SECONDS, SETTLE_SECONDS, uncollected
from benchmarks.load.wire import open_wire
from tests.kit.fake_model import Answer, FakeModel, Request, open_fake_model


class ManyBotsPlan(Struct, frozen=True):
    bots: int = 1000
    starts: int = 5
    calm_seconds: float = 5  # For the indexer, and the look at each Memory that follows a wake.
    idle_seconds: float = 35  # Longer than any interval at which the host looks at something.
    awaits_passivation: bool = False


class ManyBots(Struct, frozen=True):
    tenth_at_once: Latency  # Until the last request, on a host that has just started.
    all_at_once: Latency
    launch_with_one: Latency  # Until the first model request.
    launch_with_all: Latency
    mib_at_start: float
    mib_after_a_turn_each: float  # Taken one after another,
    mib_after_all_at_once: float  # and all at the same time.
    resting_cpu_share: float  # Of one core, just after a turn each,
    passivated_cpu_share: float | None  # and once no bot is left in memory.


async def measure_many_bots(folder: Path, plan: ManyBotsPlan) -> ManyBots:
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
            after_each, resting = resident_mib(host.pid), await _cpu_share(host, plan)
            passivated = None
            if plan.awaits_passivation:
                await trio.sleep(PASSIVATE_SECONDS)
                passivated = await _cpu_share(host, plan)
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
    with_one, with_all = map(Latency.of, zip(*launches, strict=True))
    at_once = Latency.of(tenths), Latency.of(alls)
    return ManyBots(
        *at_once, with_one, with_all, at_start, after_each, after_all, resting, passivated
    )


async def _cpu_share(host: HostDriver, plan: ManyBotsPlan) -> float:
    before = cpu_seconds(host.pid)
    await trio.sleep(plan.idle_seconds)
    return (cpu_seconds(host.pid) - before) / plan.idle_seconds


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
