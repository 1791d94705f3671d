"""`python -m benchmarks.large`"""

from functools import partial
from typing import Annotated

import rich
import trio
import typer
from typer import Option

from benchmarks.kit.isolation import isolate
from benchmarks.kit.options import DEFAULT_FOLDER, Folder, JsonFile, scratch_in
from benchmarks.large.profile import ProfilePlan, prepare
from benchmarks.large.report import as_tables, judge
from benchmarks.large.run import Plan, run
from benchmarks.report import as_json
from harness.home import Home

DEFAULT = Plan()

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


@app.command()
def main(
    days: Annotated[int, Option(min=2, help="Days of traffic.")] = DEFAULT.profile.days,
    repeats: Annotated[int, Option(min=1, help="How often each read is timed.")] = DEFAULT.repeats,
    folder: Folder = DEFAULT_FOLDER,
    json: JsonFile = None,
) -> None:
    """Time reads and wakes on a profile of a million messages."""
    isolated = isolate()
    plan = Plan(ProfilePlan(days=days), repeats)
    with scratch_in(folder) as scratch:
        home = Home(scratch / "large")
        prepare(plan.profile, folder, home)
        results = trio.run(partial(run, plan, home, scratch, isolated=isolated))
    rich.print(as_tables(results))
    if json:
        json.write_bytes(as_json(results, judge(results)))


if __name__ == "__main__":
    app(prog_name="python -m benchmarks.large")
