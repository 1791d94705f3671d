"""`python -m benchmarks`"""

from functools import partial
from typing import Annotated

import rich
import trio
import typer
from typer import Option

from benchmarks.contestants import CONTESTANTS, QUICK, Name, prepare
from benchmarks.isolation import NO_NAMESPACE, can_isolate
from benchmarks.options import DEFAULT_FOLDER, Folder, JsonFile, scratch_in
from benchmarks.report import as_json, as_tables
from benchmarks.run import GroupsPlan, Plan, run
from benchmarks.scenarios.growth import GrowthPlan
from benchmarks.scenarios.harvest import HarvestPlan
from benchmarks.scenarios.wake import WakePlan
from benchmarks.targets import judge

DEFAULT = Plan()

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


@app.command()
def main(
    only: Annotated[list[Name] | None, Option(help="Time this contestant. Repeatable.")] = None,
    turns: Annotated[int, Option(min=1, help="Turns timed in a round.")] = DEFAULT.wake.turns,
    rounds: Annotated[int, Option(min=1, help="Rounds of wake latency.")] = DEFAULT.wake.rounds,
    warm_up: Annotated[int, Option(min=0, help="Untimed turns first.")] = DEFAULT.warm_up,
    bursts: Annotated[
        int, Option(min=1, help="The most bursts timed for harvest latency.")
    ] = DEFAULT.harvest.bursts,
    late_turn: Annotated[
        int, Option(min=DEFAULT.growth.early_turn, help="The turn compared with an early one.")
    ] = DEFAULT.growth.late_turn,
    groups: Annotated[bool, Option(help="Also measure attention modes and fan-out.")] = True,
    folder: Folder = DEFAULT_FOLDER,
    json: JsonFile = None,
) -> None:
    """Time BotHarness beside the floor stub and LangGraph."""
    contestants = [CONTESTANTS[name] for name in only] if only else QUICK
    if not only and not can_isolate():
        typer.echo(f"LangGraph is left out. {NO_NAMESPACE}", err=True)
        contestants = [each for each in contestants if not each.environment]
    isolated = prepare(contestants)

    plan = Plan(
        warm_up,
        WakePlan(turns, rounds),
        HarvestPlan(bursts=bursts),
        GrowthPlan(late_turn=late_turn),
        GroupsPlan() if groups else None,
    )
    with scratch_in(folder) as scratch:
        results = trio.run(partial(run, contestants, plan, scratch, isolated=isolated))
    rich.print(as_tables(results))
    if json:
        json.write_bytes(as_json(results, judge(results)))


if __name__ == "__main__":
    app(prog_name="python -m benchmarks")
