"""Wakes while the host does something heavy, beside wakes while it does nothing else."""

import time
import uuid
from collections.abc import Awaitable, Callable
from pathlib import Path

import trio
from msgspec import Struct

from benchmarks.contestants.botharness import HostDriver
from benchmarks.contestants.socket_client import open_socket_client
from benchmarks.kit.latency import Latency
from benchmarks.kit.model import AS_TOOL_CALL
from benchmarks.kit.result import Result
from benchmarks.kit.stage import Stage
from benchmarks.large.traffic import HUGE_GROUP
from tests.kit.fake_model import Answer, Request, call, open_fake_model

_NOISY = "noisy"
_TURNS_A_CONVERSATION = 150


class DisturbancePlan(Struct, frozen=True):
    seconds: float = 10  # Each is repeated for at least this long.
    output_bytes: int = 100_000_000


class NoOutput(Exception):
    """The command did not print all that it should, so it disturbed nothing."""


async def measure_disturbances(
    stage: Stage, folder: Path, plan: DisturbancePlan, result: Result
) -> None:
    host = stage.driver
    assert isinstance(host, HostDriver)

    printing: Answer = call("shell", command=f"yes | head -c {plan.output_bytes}")

    def print_and_reply(request: Request) -> Answer:
        if request.last.role != "tool":
            return printing
        if f"{plan.output_bytes:,}" not in request.last.text:
            raise NoOutput(request.last.text[:500])
        return AS_TOOL_CALL

    async with (
        open_fake_model(print_and_reply, strict=False) as fake,
        open_socket_client(host.process.url, host.process.token) as other,
    ):
        await other.call("model.add", name=_NOISY, api="openai", base_url=fake.base_url, model="m")
        await other.call("bot.create", name=_NOISY, model=_NOISY)

        async def backup() -> None:
            await other.call("backup.export", path=str(file := folder / "profile.backup"))
            await trio.Path(file).unlink()

        async def search() -> None:
            await other.call("channel.search", text='"the to and a"', channel_id=HUGE_GROUP)

        async def noisy_tool() -> None:
            message = {"channel_id": _NOISY, "message_id": uuid.uuid4().hex}
            await other.call("bot.reset", bot_id=_NOISY)
            await other.call("channel.send", text="Print.", **message)
            await other.call("channel.wait", **message)

        async def nothing() -> None:
            await trio.sleep(plan.seconds / 2)

        quiet, during = [], {}
        for name, work in {
            "a search": search,
            "a noisy tool": noisy_tool,
            "a backup": backup,
        }.items():
            quiet += await _wakes_during(stage, nothing, 0)
            during[name] = Latency.of(await _wakes_during(stage, work, plan.seconds))
    calm = Latency.of(quiet)
    for name, wake in {"nothing else": calm, **during}.items():
        row = result.row("Wakes, one straight after another", f"During {name}")
        row.update({"Samples": wake.samples, "p50 / p99 (ms)": wake})
    for name, wake in during.items():
        ratio = wake.p99_ms / calm.p99_ms
        result.target(f"Wake p99 during {name} / when quiet", ratio, "at most", 3)


async def _wakes_during(
    stage: Stage, work: Callable[[], Awaitable[None]], seconds: float
) -> list[float]:
    conversation, done = await stage.conversation_after(1), trio.Event()
    wakes: list[float] = []

    async def repeat() -> None:
        until = time.perf_counter() + seconds
        await work()
        while time.perf_counter() < until:
            await work()
        done.set()

    async with trio.open_nursery() as nursery:
        nursery.start_soon(repeat)
        while not (wakes and done.is_set()):
            wakes.append((await stage.turn(conversation)).wake_seconds)
            if len(wakes) % _TURNS_A_CONVERSATION == 0:
                conversation = await stage.conversation_after(1)
    return wakes
