"""`python -m benchmarks.peers`"""

import os
from functools import partial
from pathlib import Path
from typing import Annotated

import msgspec
import trio
import typer
from typer import Option

from benchmarks.contestants import CONTESTANTS, Name, prepare
from benchmarks.kit.options import DEFAULT_FOLDER, Folder, scratch_in
from benchmarks.peers.chart import as_svg
from benchmarks.peers.measures import judge
from benchmarks.peers.run import SHORT, Plan, Results, run
from benchmarks.peers.tables import as_markdown
from benchmarks.report import as_json

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
say = partial(typer.echo, err=True)


@app.command()
def main(
    only: Annotated[list[Name] | None, Option(help="Time this contestant. Repeatable.")] = None,
    short: Annotated[bool, Option("--short", help="Take only a few samples of each.")] = False,
    rounds: Annotated[int | None, Option(min=1, help="How often each takes its turn.")] = None,
    out: Annotated[
        Path, Option(file_okay=False, help="Where peers.json and peers.svg go.")
    ] = DEFAULT_FOLDER,
    redraw: Annotated[
        bool, Option("--redraw", help="Time nothing: use the peers.json that is there.")
    ] = False,
    folder: Folder = DEFAULT_FOLDER,
) -> None:
    """Time BotHarness beside the floor stub, LangGraph, DeepSeek Harness and nanobot."""
    figures, chart = out / "peers.json", out / "peers.svg"
    if not redraw:
        contestants = [each for name, each in CONTESTANTS.items() if not only or name in only]
        isolated = prepare(contestants)
        # The peers' bytecode is compiled, as any installed program's is. Ours must be too.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        plan = SHORT if short else Plan()
        plan = msgspec.structs.replace(plan, rounds=rounds or plan.rounds)
        out.mkdir(parents=True, exist_ok=True)
        with scratch_in(folder) as scratch:
            timed = partial(run, contestants, plan, scratch, isolated=isolated, announce=say)
            results = trio.run(timed)
        figures.write_bytes(as_json(results, judge(results)))
    elif not figures.exists():
        raise typer.BadParameter(f"There is no {figures} to redraw.")
    results = msgspec.json.decode(figures.read_bytes(), type=Results)
    chart.write_text(as_svg(results))
    typer.echo(as_markdown(results))
    say(f"\nThe results are in {figures}, and the chart in {chart}.")


if __name__ == "__main__":
    app(prog_name="python -m benchmarks.peers")
