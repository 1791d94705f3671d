"""`python -m benchmarks.tools`"""

import importlib
import pkgutil
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Annotated

import msgspec
import rich
import trio
import typer
from rich import box
from rich.table import Column, Table
from typer import Option

from benchmarks import tools
from benchmarks.kit.options import DEFAULT_FOLDER, Folder, JsonFile, scratch_in
from benchmarks.tools.bench import Bench, Row, open_bench

Scenario = Callable[[Bench], Awaitable[None]]

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


@app.command()
def main(
    only: Annotated[list[str] | None, Option(help="Run this scenario. Repeatable.")] = None,
    runs: Annotated[int, Option(min=1, help="The most calls timed for one row.")] = 30,
    folder: Folder = DEFAULT_FOLDER,
    json: JsonFile = None,
) -> None:
    """Time each tool, from the model's response to the next request, beside the bare operation."""
    known = scenarios()
    if set(only or ()) - set(known):
        raise typer.BadParameter(f"Choose from {', '.join(known)}.", param_hint="--only")
    rows = []
    for name in only or known:
        with scratch_in(folder) as scratch:
            rows += trio.run(run, known[name], scratch, runs)
    rich.print(as_table(rows))
    if json:
        json.write_bytes(msgspec.json.format(msgspec.json.encode(rows)) + b"\n")


def scenarios() -> dict[str, Scenario]:
    names = [each.name for each in pkgutil.iter_modules(tools.__path__) if each.name[0] != "_"]
    modules = {name: importlib.import_module(f"{tools.__name__}.{name}") for name in names}
    return {name: each.measure for name, each in modules.items() if hasattr(each, "measure")}


async def run(scenario: Scenario, folder: Path, runs: int) -> list[Row]:
    async with open_bench(folder, runs) as bench:
        await scenario(bench)
    return bench.rows


def as_table(rows: list[Row]) -> Table:
    ours, bare, overhead = (Column(name, justify="right") for name in ("Tool", "Bare", "Overhead"))
    table = Table("p50 in ms", ours, "Beside", bare, overhead, box=box.SIMPLE_HEAD)
    for row in rows:
        tool_ms, bare_ms = row.tool.p50_ms, row.bare.p50_ms
        table.add_row(
            row.label, f"{tool_ms:.2f}", row.beside, f"{bare_ms:.2f}", f"{tool_ms - bare_ms:+.2f}"
        )
    return table


if __name__ == "__main__":
    app(prog_name="python -m benchmarks.tools")
