"""A real host whose bot calls one tool after another, as its scripted model is told to."""

import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import trio

from benchmarks.kit.latency import Latency
from benchmarks.kit.result import Result
from benchmarks.kit.stage import SETTLE_SECONDS
from tests.kit.fake_model import call
from tests.kit.real_world import open_real_world
from tests.kit.world import Puppet, reply, results

TABLE = "p50 (ms)"


class ToolFailed(Exception):
    """The time of a refusal would say nothing about the tool."""


class Bench:
    def __init__(self, world: Any, model: Puppet, folder: Path, runs: int, result: Result) -> None:
        self.world = world
        self.folder = folder  # The bot may read and write it.
        self.runs = runs
        self._result = result
        self._model = model

    async def tool(self, name: str, /, **arguments: object) -> float:
        """The seconds from the model's response with this call until the host's next request."""
        message_id = await self.world.send(f"Use {name}.")
        request = await self._model.next()
        await trio.sleep(SETTLE_SECONDS)
        answered_at = time.perf_counter()
        request.answer(call(name, **arguments))
        request = await self._model.step(reply("Done."))
        await self.world.wait(message_id)
        (result,) = results(request)
        if isinstance(result, dict) and ("code" in result or result.get("exit_status")):
            raise ToolFailed(result)
        return float(request.arrived_at - answered_at)

    async def compare(
        self,
        label: str,
        tool: Callable[[], Awaitable[float]],
        beside: str,
        bare: Callable[[], object],
        *,
        runs: int | None = None,
    ) -> None:
        """Add a row. `tool` calls `Bench.tool`. They run by turns, after one untimed run each."""
        ours, theirs = [], []
        for _ in range(1 + min(runs or self.runs, self.runs)):
            ours.append(await tool())
            await trio.sleep(SETTLE_SECONDS)
            began = time.perf_counter()
            bare()
            theirs.append(time.perf_counter() - began)
        tool_ms, bare_ms = (Latency.of(each[1:]).p50_ms for each in (ours, theirs))
        self._result.row(TABLE, label).update({"Tool": tool_ms, "Beside": beside, "Bare": bare_ms})


@asynccontextmanager
async def open_bench(folder: Path, runs: int, result: Result) -> AsyncIterator[Bench]:
    project, model = folder / "project", Puppet()
    project.mkdir(parents=True)
    async with open_real_world(folder / "profile", model) as world:
        world.fake.strict = False  # Checking each request would be charged to the host.
        # A window that no scenario fills, so that no compaction comes between the calls.
        await world.add_model("roomy", context_tokens=2_000_000)
        await world.call("bot.update", bot_id="Ada", model="roomy")
        await world.call("settings.set", daily_tokens=10**12)
        await world.call(
            "workspace.grant", bot_id="Ada", path=str(project), orchestrator_writes=True
        )
        yield Bench(world, model, project, runs, result)
