"""`python -m benchmarks.browser`"""

from functools import partial
from typing import Annotated

import rich
import trio
import typer
from typer import Option

from benchmarks.kit.isolation import isolate
from benchmarks.kit.options import DEFAULT_FOLDER, Folder, JsonFile, scratch_in
from benchmarks.report import as_json
from benchmarks.web.profile import ProfilePlan, prepare
from benchmarks.web.report import as_tables, judge
from benchmarks.web.run import Plan, run
from harness.home import Home
from tests.kit.site import find_chromium

DEFAULT = Plan()

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


@app.command()
def main(
    messages: Annotated[int, Option(min=1, help="In the Channel.")] = DEFAULT.profile.messages,
    bots: Annotated[int, Option(min=1, help="In the roster.")] = DEFAULT.profile.bots,
    repeats: Annotated[int, Option(min=1, help="Times to time each opening.")] = DEFAULT.repeats,
    pages: Annotated[int, Option(min=2, help="Pages to scroll back.")] = DEFAULT.pages,
    folder: Folder = DEFAULT_FOLDER,
    json: JsonFile = None,
) -> None:
    """Time opening a very long Channel in Chromium, and count DOM nodes while scrolling back."""
    if not find_chromium():
        raise SystemExit("This needs Chromium. Install it, or set CHROMIUM to its path.")
    isolated = isolate()
    plan = Plan(ProfilePlan(bots, messages), repeats, pages)
    with scratch_in(folder) as scratch:
        home = Home(scratch / "browser")
        prepare(plan.profile, folder, home)
        results = trio.run(partial(run, plan, home, scratch, isolated=isolated))
    rich.print(as_tables(results))
    if json:
        json.write_bytes(as_json(results, judge(results)))


if __name__ == "__main__":
    app(prog_name="python -m benchmarks.browser")
