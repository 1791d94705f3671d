"""The figures of both profiles, the worst first."""

from collections.abc import Iterator

from msgspec import Struct
from rich.markup import escape
from rich.table import Column, Table

from benchmarks.sweep.run import Cost, Sweep
from benchmarks.sweep.script import Part


class Row(Struct, frozen=True):
    part: Part
    case: str
    small: Cost
    large: Cost


def rows(small: Sweep, large: Sweep) -> list[Row]:
    """The worst is the one to which the large profile adds the most time."""
    both = [
        Row(part, case, small.costs[part][case], cost)
        for part, costs in large.costs.items()
        for case, cost in costs.items()
        if case in small.costs[part]
    ]
    return sorted(both, key=lambda row: row.small.ms - row.large.ms)


def as_tables(found: list[Row], most: int) -> Iterator[Table]:
    for part in Part:
        if of_part := [row for row in found if row.part is part]:
            yield _table(f"{part.title()}: the most slowed of {len(of_part)}", of_part[:most])
    by_stall = sorted(found, key=lambda row: -row.large.stall_ms)
    yield _table("The longest stalls", by_stall[:most])


def _table(title: str, shown: list[Row]) -> Table:
    figures = ("Small ms", "Large ms", "Ratio", "CPU ms", "Loop ms", "Stall ms", "KB")
    table = Table("Case", *(Column(each, justify="right") for each in figures), title=title)
    for row in shown:
        small, large = row.small, row.large
        times = (small.ms, large.ms, large.ms / small.ms, large.cpu_ms, large.loop_ms)
        cells = (*times, large.stall_ms, large.answer_bytes / 1000)
        table.add_row(escape(row.case), *("" if each is None else f"{each:,.1f}" for each in cells))
    return table
