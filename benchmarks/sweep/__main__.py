"""`python -m benchmarks.sweep`"""

from typing import Annotated

import msgspec
import rich
import trio
import typer
from typer import Option

from benchmarks.kit.options import DEFAULT_FOLDER, Folder, JsonFile, scratch_in
from benchmarks.large.profile import ProfilePlan, prepare
from benchmarks.sweep import report, script
from benchmarks.sweep.run import SMALL, sweep
from benchmarks.sweep.script import Part
from harness.home import Home
from tests.kit import rpc

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


@app.command()
def main(
    parts: Annotated[list[Part] | None, typer.Argument(help="By default, all.")] = None,
    days: Annotated[int, Option(min=2, help="Of the large profile.")] = ProfilePlan().days,
    repeats: Annotated[int, Option(min=1, help="How often a method or tool is timed.")] = 3,
    rows: Annotated[int, Option(min=1, help="How many each table shows.")] = 15,
    folder: Folder = DEFAULT_FOLDER,
    json: JsonFile = None,
) -> None:
    """Time every RPC method, model tool and command on a small profile and on the large one."""
    rpc.PATIENCE_SECONDS = 1800  # For a backup.
    sweeps = []
    for plan in (SMALL, ProfilePlan(days=days)):
        with scratch_in(folder) as scratch:
            prepare(plan, folder, home := Home(scratch / "profile"))
            sweeps.append(trio.run(sweep, home, scratch / "files", parts or list(Part), repeats))
    small, large = sweeps
    found, failures = report.rows(small, large), small.failures | large.failures
    rich.print(*report.as_tables(found, rows))
    if json:
        results = {"rows": found, "left_out": script.left_out(), "failures": failures}
        json.write_bytes(msgspec.json.format(msgspec.json.encode(results)))
    for case, why in failures.items():
        typer.echo(f"Failed: {case}: {why}", err=True)
    raise typer.Exit(bool(failures))


if __name__ == "__main__":
    app(prog_name="python -m benchmarks.sweep")
