"""A bot's virtual desktop: the time of an observation, beside that of a bare screenshot.

Both are asked of the driver, in turns, so neither has a tool's audit entry or its log.
"""

import time
from pathlib import Path
from typing import Annotated

from actors.computer import launching, messages
from actors.computer.desktop import Desktop, open_desktop
from actors.kernel.actor import open_supervisor
from actors.processes.sandbox import Sandbox
from actors.processes.workers import Workers
from benchmarks.kit.latency import Latency
from benchmarks.kit.options import Count, Options
from benchmarks.kit.result import Result
from harness.home import Home
from harness.ids import BotId
from harness.sandbox.limits import Limits

TABLE = "Window"

_LIMITS = Limits(memory_mb=4096, processes=500, disk_mb=10_000)
# What brings each about, and a text that it then shows.
_SCENES: dict[str, tuple[messages.Action, str]] = {
    "GTK editor": (messages.Start("seq 40 > a.txt; l3afpad a.txt"), "= 1\n2"),
    "GTK file dialog": (messages.PressKey("Control+o"), "Cancel"),
    "Qt editor": (messages.Start("featherpad a.txt"), "= 1\n2"),
    "Qt file dialog": (messages.PressKey("Control+o"), "Cancel"),
    "Qt file dialog, 150 files": (messages.Start("touch $(seq -f %g.txt 149)"), "100.txt"),
}


class Plan(Options, frozen=True, kw_only=True):
    runs: Annotated[Count, "The calls timed for one figure."] = 40


async def measure(plan: Plan, folder: Path) -> Result:
    result, home = Result.timed_in(folder, plan), Home(folder)
    async with open_supervisor() as processes:
        workers = Workers(home, processes)
        sandbox, own = Sandbox(list, workers, processes), home.desktop(BotId("bench"))
        async with open_desktop(
            launching.in_sandbox(workers, sandbox, own, _LIMITS, ())
        ) as desktop:
            for name, (action, wanted) in _SCENES.items():
                await desktop.ask(action)
                shown = await desktop.ask(messages.Wait(wanted, gone=False, seconds=30))
                if shown.note or not shown.outline:
                    raise RuntimeError(f"The {name} did not open.")
                observe, screenshot = await _timed(desktop, plan.runs)
                result.row(TABLE, name).update(
                    {
                        "Bytes": len(shown.outline.text.encode()),
                        "Observe (ms)": observe.p50_ms,
                        "Screenshot (ms)": screenshot.p50_ms,
                    }
                )
    if len(result.tables.get(TABLE, ())) < len(_SCENES):
        raise RuntimeError("The desktop ended early.")
    return result


async def _timed(desktop: Desktop, runs: int) -> tuple[Latency, Latency]:
    durations: tuple[list[float], list[float]] = [], []
    both: list[messages.Action] = [messages.Observe(), messages.Screenshot()]
    for _ in range(runs):
        for action, taken in zip(both, durations, strict=True):
            began = time.perf_counter()
            await desktop.ask(action)
            taken.append(time.perf_counter() - began)
    return Latency.of(durations[0]), Latency.of(durations[1])
