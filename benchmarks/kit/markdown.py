"""A result as Markdown, in the form that the docs show."""

from collections.abc import Iterator

from benchmarks.kit.latency import Latency
from benchmarks.kit.machine import Machine
from benchmarks.kit.result import Cell, Result, Table, Target


def as_markdown(result: Result) -> str:
    targets = {measure: _verdict(target) for measure, target in result.targets.items()}
    tables = {**result.tables, "Measure": targets}
    parts = ["\n".join(_lines(title, table)) for title, table in tables.items() if table]
    parts += result.notes
    parts += [f"**Failed:** {failure}" for failure in result.failures]
    if result.machine:
        parts.append(_setting(result.machine))
    return "\n\n".join(parts)


def figure(value: float) -> str:
    """Three significant digits, or the whole number if that has more."""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def _lines(title: str, table: Table) -> Iterator[str]:
    columns = list(dict.fromkeys(column for cells in table.values() for column in cells))
    yield _line(title, *columns)
    yield "|---|" + "--:|" * len(columns)
    for label, cells in table.items():
        yield _line(label, *(cells.get(column, "") for column in columns))


def _line(*cells: Cell) -> str:
    return "| " + " | ".join(_text(cell).replace("|", r"\|") for cell in cells) + " |"


def _text(cell: Cell) -> str:
    if isinstance(cell, Latency):
        return f"{figure(cell.p50_ms)} / {figure(cell.p99_ms)}"
    return cell if isinstance(cell, str) else figure(cell)


def _verdict(target: Target) -> dict[str, Cell]:
    return {
        "Measured": target.value,
        "Target": f"{target.bound} {figure(target.limit)}",
        "Verdict": "met" if target.met else "**missed**",
    }


def _setting(machine: Machine) -> str:
    return (
        f"Measured on {machine.cores} cores of {machine.processor}, with {machine.system} and "
        f"Python {machine.python}, at a load of {machine.load:.1f}. One fsynced commit on "
        f"{machine.filesystem or 'this disk'} takes {_text(machine.fsync)} ms (p50 / p99)."
    )
