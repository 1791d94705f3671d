"""What a large Memory adds to a wake, and what its Git costs."""

import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import trio
from msgspec import Meta

from actors.memory.watch import LULL_SECONDS
from benchmarks.contestants.botharness import BOTHARNESS, HostDriver
from benchmarks.contestants.socket_client import SocketClient
from benchmarks.kit.contestant import Conversation
from benchmarks.kit.latency import Latency
from benchmarks.kit.options import Count, Options
from benchmarks.kit.result import Result
from benchmarks.kit.stage import Stage, open_stage

SMALL = 10
INTO_SCAN_SECONDS = 0.002  # The turn before, and the pause before a send, add some 10 ms.
SCAN_SECONDS = 0.3  # Enough for the scan that follows the timed wake to end.
WAKES, GIT = "Wake, p50 / p99 (ms)", "Over RPC, p50 / p99 (ms)"

Timings = defaultdict[tuple[str, str, str], list[float]]  # By table, row and column.


class Plan(Options, frozen=True, kw_only=True):
    files: Annotated[int, Meta(gt=SMALL), "Files in the large Memory."] = 10_000
    turns: Annotated[Count, "Wakes timed from idle."] = 60
    lulls: Annotated[Count, "Wakes timed during a scan."] = 12
    repeats: int = 20
    warm_up: int = 20


@dataclass(frozen=True)
class Host:
    stage: Stage
    client: SocketClient
    conversation: Conversation

    async def turn(self) -> float:
        return (await self.stage.turn(self.conversation)).wake_seconds

    async def call(self, method: str, bot: str = "bot1", **params: object) -> Any:
        return await self.client.call(f"memory.{method}", bot_id=bot, **params)

    async def fill(self, bot: str, files: int) -> Path:
        folder = Path((await self.call("status", bot))["folder"])
        for number in range(files):
            _write(folder / f"topic{number // 100}" / f"note{number}.md")
        await self.call("commit", bot, message="Fill")
        return folder / "topic0" / "note0.md"

    async def checkpoints(self) -> int:
        return int((await self.call("checkpoints"))["checkpoints"][0]["checkpoint_id"])


def _write(note: Path) -> None:
    note.parent.mkdir(exist_ok=True)
    note.write_text(f"# {note.name}\n\n{time.time()}\n" + "Something worth remembering.\n" * 20)


async def _ready(stage: Stage, warm_up: int) -> Host:
    assert isinstance(stage.driver, HostDriver)
    return Host(stage, stage.driver.client, await stage.conversation_after(warm_up))


async def _time_git(host: Host, bot: str, note: Path, column: str, timings: Timings) -> None:
    _write(note)
    steps: list[tuple[str, str, dict[str, Any]]] = [
        ("Status, one file changed", "status", {}),
        ("Diff, one file changed", "diff", {}),
        ("Commit, and the scan after it", "commit", {"message": "Edit"}),
        ("Scan, nothing changed", "scan", {}),
    ]
    for label, method, params in steps:
        began = time.perf_counter()
        await host.call(method, bot, **params)
        timings[GIT, label, column].append(time.perf_counter() - began)


async def measure(plan: Plan, folder: Path) -> Result:
    """Two hosts take turns, so that the machine's drift hits both."""
    result, large = Result.timed_in(folder, plan), f"{plan.files:,} files"
    timings: Timings = defaultdict(list)
    async with (
        open_stage(BOTHARNESS, folder / "without") as first,
        open_stage(BOTHARNESS, folder / "with") as second,
    ):
        without, having = [await _ready(stage, plan.warm_up) for stage in (first, second)]
        hosts = {"No Memory": without, large: having}
        note = await having.fill("bot1", plan.files)
        for _ in range(plan.turns):
            for column, host in hosts.items():
                seconds = await host.stage.wake(host.conversation)
                timings[WAKES, "From idle", column].append(seconds)

        # A bot scans once it has been quiet for a lull. Each timed wake comes just after that.
        before = await having.checkpoints()
        for _ in range(plan.lulls):
            for column, host in hosts.items():
                _write(note)
                await host.turn()
                await trio.sleep(LULL_SECONDS + INTO_SCAN_SECONDS)
                timings[WAKES, "Timed to land inside a scan", column].append(await host.turn())
                await trio.sleep(LULL_SECONDS + SCAN_SECONDS)
        scans = await having.checkpoints() - before
        result.notes.append(f"Of the scans in {plan.lulls} lulls, {scans} found a change.")

        await having.stage.driver.new_conversation()
        small_note = await having.fill("bot2", SMALL)
        for _ in range(plan.repeats):
            await _time_git(having, "bot2", small_note, f"{SMALL} files", timings)
            await _time_git(having, "bot1", note, large, timings)
    for (table, label, column), samples in timings.items():
        result.row(table, label)[column] = Latency.of(samples)
    return result
