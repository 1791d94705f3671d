"""`python -m benchmarks.memory`: what a large Memory adds to a wake, and what its Git costs."""

import time
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import msgspec
import rich
import trio
import typer
from rich.table import Table
from typer import Option

from actors.memory.watch import LULL_SECONDS
from benchmarks.contestants.botharness import BOTHARNESS
from benchmarks.contestants.socket_client import SocketClient, open_socket_client
from benchmarks.kit.contestant import Conversation
from benchmarks.kit.latency import Latency
from benchmarks.kit.options import DEFAULT_FOLDER, Folder, scratch_in
from benchmarks.kit.stage import Stage, open_stage
from gateway.protocol import Endpoint
from harness.home import Home

SMALL = 10
REPEATS = 20
INTO_SCAN_SECONDS = 0.002  # The turn before, and the pause before a send, add some 10 ms.
SCAN_SECONDS = 0.3  # Enough for the scan that follows the timed wake to end.

Timings = defaultdict[tuple[str, str], list[float]]

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


@dataclass(frozen=True)
class Host:
    stage: Stage
    client: SocketClient
    conversation: Conversation

    async def wake(self) -> float:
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


@asynccontextmanager
async def _open(folder: Path) -> AsyncIterator[Host]:
    async with open_stage(BOTHARNESS, folder) as stage:
        endpoint = msgspec.json.decode(Home(folder).endpoint.read_bytes(), type=Endpoint)
        async with open_socket_client(endpoint.url, endpoint.token) as client:
            conversation = await stage.conversation_after(20)
            await client.call("bot.update", bot_id="bot1", daily_tokens=10**12)
            yield Host(stage, client, conversation)


async def _time_git(host: Host, bot: str, note: Path, column: str, timings: Timings) -> None:
    steps: list[tuple[str, str, dict[str, Any]]] = [
        ("status", "status", {}),
        ("diff", "diff", {}),
        ("commit, and the scan after it", "commit", {"message": "Edit"}),
    ]
    for _ in range(REPEATS):
        _write(note)
        for label, method, params in steps:
            began = time.perf_counter()
            await host.call(method, bot, **params)
            timings[f"{label}, one file changed", column].append(time.perf_counter() - began)
    for _ in range(REPEATS):
        began = time.perf_counter()
        await host.call("scan", bot)
        timings["scan, nothing changed", column].append(time.perf_counter() - began)


async def measure(folder: Path, files: int, turns: int, lulls: int) -> tuple[Timings, int]:
    """Two hosts take turns, so that the machine's drift hits both. Also counts the scans."""
    timings: Timings = defaultdict(list)
    large = f"{files:,} files"
    async with _open(folder / "without") as without, _open(folder / "with") as having:
        note = await having.fill("bot1", files)
        for _ in range(turns):
            for host, column in ((without, "No Memory"), (having, large)):
                timings["wake, turn after turn", column].append(await host.wake())

        # A bot scans once it has been quiet for a lull. Each timed wake comes just after that.
        before = await having.checkpoints()
        for _ in range(lulls):
            for host, column in ((without, "No Memory"), (having, large)):
                _write(note)
                await host.wake()
                await trio.sleep(LULL_SECONDS + INTO_SCAN_SECONDS)
                timings["wake, during a scan", column].append(await host.wake())
                await trio.sleep(LULL_SECONDS + SCAN_SECONDS)
        scans = await having.checkpoints() - before

        await having.stage.driver.new_conversation()
        await _time_git(having, "bot2", await having.fill("bot2", SMALL), f"{SMALL} files", timings)
        await _time_git(having, "bot1", note, large, timings)
    return timings, scans


@app.command()
def main(
    files: Annotated[int, Option(min=SMALL + 1, help="Files in the large Memory.")] = 10_000,
    turns: Annotated[int, Option(min=1, help="Wakes timed turn after turn.")] = 500,
    lulls: Annotated[int, Option(min=1, help="Wakes timed during a scan.")] = 100,
    folder: Folder = DEFAULT_FOLDER,
) -> None:
    """Time wakes with and without a large Memory, and Git on a small and a large one."""
    with scratch_in(folder) as scratch:
        timings, scans = trio.run(partial(measure, scratch, files, turns, lulls))
    table = Table("", "Memory", "p50 ms", "p99 ms", "Samples")
    table.caption = f"{scans} background scans found a change."
    for row, seconds in sorted(timings.items()):
        latency = Latency.of(seconds)
        table.add_row(*row, f"{latency.p50_ms:.1f}", f"{latency.p99_ms:.1f}", str(latency.samples))
    rich.print(table)


if __name__ == "__main__":
    app(prog_name="python -m benchmarks.memory")
