"""`python -m benchmarks.load`"""

from functools import partial
from typing import Annotated

import rich
import trio
import typer
from typer import Option

from benchmarks.kit.isolation import isolate
from benchmarks.kit.options import DEFAULT_FOLDER, Folder, JsonFile, scratch_in
from benchmarks.load.many_bots import ManyBotsPlan
from benchmarks.load.report import as_tables, judge
from benchmarks.load.run import Plan, run
from benchmarks.report import as_json

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


@app.command()
def main(
    passivation: Annotated[
        bool, Option("--passivation", help="Wait five minutes more, for the CPU use after it.")
    ] = False,
    folder: Folder = DEFAULT_FOLDER,
    json: JsonFile = None,
) -> None:
    """Time the host with 1,000 bots, a full context, a fast sender and 500 subscribers."""
    isolated, plan = isolate(), Plan(ManyBotsPlan(awaits_passivation=passivation))
    with scratch_in(folder) as scratch:
        results = trio.run(partial(run, plan, scratch, isolated=isolated))
    rich.print(as_tables(results))
    if json:
        json.write_bytes(as_json(results, judge(results)))


if __name__ == "__main__":
    app(prog_name="python -m benchmarks.load")
