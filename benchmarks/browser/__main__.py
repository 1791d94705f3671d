"""`python -m benchmarks.browsing`"""

import tempfile
from pathlib import Path
from typing import Annotated

import msgspec
import rich
import trio
import typer
from rich import box
from rich.table import Column, Table

from benchmarks.browser import run
from benchmarks.browser.pages import PAGES
from tests.browser.sites import serve

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


@app.command()
def main(
    runs: Annotated[int, typer.Option(min=1, help="The calls timed for one figure.")] = 20,
    json: Annotated[
        Path | None, typer.Option(dir_okay=False, help="Also write the results to this file.")
    ] = None,
) -> None:
    """Time observing and clicking, and size the observation, beside Playwright's ARIA snapshot."""
    with serve() as site, tempfile.TemporaryDirectory() as folder:
        site.pages = {f"/{name}": html for name, html in PAGES.items()}
        scores = trio.run(run.ours, site.host, list(PAGES), Path(folder), runs)
        scores += run.playwright(site.host, list(PAGES), runs)
    figures = ("Bytes", "Observe", "Click and observe", "Click alone")
    columns = (Column(name, justify="right") for name in figures)
    table = Table("Page", "p50 in ms", *columns, box=box.SIMPLE_HEAD)
    for score in sorted(scores, key=lambda each: list(PAGES).index(each.page)):
        times = (score.observe, score.click_and_observe, score.click)
        shown = (f"{each.p50_ms:.1f}" for each in times)
        table.add_row(score.page, score.contestant, f"{score.size:,}", *shown)
    rich.print(table)
    if json:
        json.write_bytes(msgspec.json.format(msgspec.json.encode(scores)) + b"\n")


if __name__ == "__main__":
    app(prog_name="python -m benchmarks.browsing")
