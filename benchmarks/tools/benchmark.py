"""Each tool, from the model's response to the next request, beside the bare operation."""

from pathlib import Path
from typing import Annotated, Literal

from benchmarks.kit.options import Count, Options
from benchmarks.kit.result import Result
from benchmarks.tools import files, search, shell
from benchmarks.tools.bench import open_bench

Name = Literal["files", "search", "shell"]
SCENARIOS = {"files": files.measure, "search": search.measure, "shell": shell.measure}


class Plan(Options, frozen=True, kw_only=True):
    only: Annotated[tuple[Name, ...], "Time `files`, `search` or `shell`. Repeatable."] = ()
    runs: Annotated[Count, "The most calls timed for one row."] = 15


async def measure(plan: Plan, folder: Path) -> Result:
    result = Result.timed_in(folder, plan)
    for name, scenario in SCENARIOS.items():
        if name in (plan.only or SCENARIOS):
            async with open_bench(folder / name, plan.runs, result) as bench:
                await scenario(bench)
    return result
