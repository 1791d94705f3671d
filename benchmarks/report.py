"""A run's results, for people and for programs."""

from collections.abc import Iterator, Sequence

import msgspec
from rich import box
from rich.console import Group
from rich.table import Column, Table

from benchmarks.latency import Latency
from benchmarks.run import Results, Score
from benchmarks.targets import Verdict, judge


def as_json(results: Results) -> bytes:
    document = {**msgspec.structs.asdict(results), "targets": judge(results)}
    return msgspec.json.format(msgspec.json.encode(document)) + b"\n"


def as_tables(results: Results) -> Group:
    parts: list[Table | str] = [_scores(results), *_notes(results)]
    if verdicts := judge(results):
        parts.append(_verdicts(verdicts))
    return Group(*parts)


def _scores(results: Results) -> Table:
    names = (Column(name, justify="right") for name in results.scores)
    table = Table("", *names, box=box.SIMPLE_HEAD)
    columns = [_cells(score, results.plan.harvest.waiting) for score in results.scores.values()]
    for label in columns[0]:
        table.add_row(label, *(column[label] for column in columns))
    return table


def _cells(score: Score, waiting: int) -> dict[str, str]:
    return {
        "Wake p50 / p99 (ms)": _percentiles(score.wake.latency),
        "  turns timed": _number(score.wake.latency.samples),
        "  model calls per reply": _number(score.wake.calls_per_reply),
        "  first request (bytes)": _number(score.wake.first_request_bytes),
        "Harvest p50 / p99 (ms)": _percentiles(score.harvest.latency),
        f"  bursts of {waiting} timed": _number(score.harvest.latency.samples),
        "  model calls per burst": _number(score.harvest.calls_per_burst),
    }


def _notes(results: Results) -> Iterator[str]:
    machine, plan = results.machine, results.plan.growth
    for name, score in results.scores.items():
        if score.growth:
            yield (
                f"{name} wake p50: {score.growth.early.p50_ms:.2f} ms around turn "
                f"{plan.early_turn}, {score.growth.late.p50_ms:.2f} ms around turn {plan.late_turn}"
            )
    disk = machine.filesystem or "this disk"
    yield f"One fsynced commit on {disk}, p50 / p99: {_percentiles(machine.fsync)} ms"
    yield f"Machine: {machine.processor}, {machine.cores} cores"
    yield f"Software: {machine.system}, Python {machine.python}"
    if results.isolated:
        yield "Network: a namespace with only loopback"
    else:
        yield "Network: not isolated, because `unshare` or `ip` is missing or not permitted"


def _verdicts(verdicts: Sequence[Verdict]) -> Table:
    table = Table("", Column("Measured", justify="right"), "Target", "", box=box.SIMPLE_HEAD)
    for verdict in verdicts:
        table.add_row(
            verdict.measure,
            _number(verdict.value),
            f"{verdict.bound} {_number(verdict.target)}",
            "[green]met" if verdict.met else "[red]missed",
        )
    return table


def _percentiles(latency: Latency) -> str:
    return f"{latency.p50_ms:.2f} / {latency.p99_ms:.2f}"


def _number(value: float) -> str:
    return f"{round(value, 2):,g}"
