"""A run's results, for people and for programs."""

from collections.abc import Iterator, Mapping, Sequence

import msgspec
from rich import box
from rich.console import Group
from rich.table import Column, Table

from benchmarks.groups.attention import AttentionPlan
from benchmarks.groups.fan_out import FanOut, FanOutPlan
from benchmarks.kit.latency import Latency
from benchmarks.kit.machine import Machine
from benchmarks.run import Results, Score
from benchmarks.targets import Verdict, judge
from harness.attention.records import Mode
from harness.usage.records import Spending


def as_json(results: msgspec.Struct, verdicts: Sequence[Verdict]) -> bytes:
    document = {**msgspec.structs.asdict(results), "targets": verdicts}
    return msgspec.json.format(msgspec.json.encode(document)) + b"\n"


def as_tables(results: Results) -> Group:
    parts: list[Table | str] = [_scores(results), *_growth(results)]
    if results.groups and results.plan.groups:
        parts += _attention(results.groups.attention, results.plan.groups.attention)
        parts.append(_fan_out(results.groups.fan_out, results.plan.groups.fan_out))
    parts += setting(results.machine, isolated=results.isolated)
    if verdicts := judge(results):
        parts.append(verdict_table(verdicts))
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
        "Wake p50 / p99 (ms)": percentiles(score.wake.latency),
        "  turns timed": number(score.wake.latency.samples),
        "  model calls per reply": number(score.wake.calls_per_reply),
        "  first request (bytes)": number(score.wake.first_request_bytes),
        "Harvest p50 / p99 (ms)": percentiles(score.harvest.latency),
        f"  bursts of {waiting} timed": number(score.harvest.latency.samples),
        "  model calls per burst": number(score.harvest.calls_per_burst),
    }


def _growth(results: Results) -> Iterator[str]:
    plan = results.plan.growth
    for name, score in results.scores.items():
        if score.growth:
            yield (
                f"{name} wake p50: {score.growth.early.p50_ms:.2f} ms around turn "
                f"{plan.early_turn}, {score.growth.late.p50_ms:.2f} ms around turn {plan.late_turn}"
            )


def _attention(spent: Mapping[Mode, Spending], plan: AttentionPlan) -> tuple[Table, str]:
    titles = ("Model calls", "Uncached in", "Cached in", "Tokens out")
    columns = (Column(title, justify="right") for title in titles)
    table = Table(f"{plan.messages:,} group messages", *columns, box=box.SIMPLE_HEAD)
    for mode, each in spent.items():
        uncached = each.input_tokens - each.cache_read_tokens
        counts = (each.calls, uncached, each.cache_read_tokens, each.output_tokens)
        table.add_row(mode, *(f"{count:,}" for count in counts))
    return table, (
        f"Messages are {plan.pace_seconds * 1000:g} ms apart, 1 in {plan.mention_every} mentions "
        f"the bot, and the model waits {plan.model_seconds * 1000:g} ms"
    )


def _fan_out(fan_out: FanOut, plan: FanOutPlan) -> Table:
    columns = (Column(f"{which} request p50 / p99", justify="right") for which in ("First", "Last"))
    table = Table(f"Waking {plan.bots} bots (ms)", *columns, box=box.SIMPLE_HEAD)
    for label, spread in {"cold": fan_out.cold, "warm": fan_out.warm}.items():
        table.add_row(label, percentiles(spread.first), percentiles(spread.last))
    return table


def setting(machine: Machine, *, isolated: bool) -> Iterator[str]:
    disk = machine.filesystem or "this disk"
    yield f"One fsynced commit on {disk}, p50 / p99: {percentiles(machine.fsync)} ms"
    yield f"Machine: {machine.processor}, {machine.cores} cores"
    yield f"Software: {machine.system}, Python {machine.python}"
    if isolated:
        yield "Network: a namespace with only loopback"
    else:
        yield "Network: not isolated, because `unshare` or `ip` is missing or not permitted"


def verdict_table(verdicts: Sequence[Verdict]) -> Table:
    table = Table("", Column("Measured", justify="right"), "Target", "", box=box.SIMPLE_HEAD)
    for verdict in verdicts:
        table.add_row(
            verdict.measure,
            number(verdict.value),
            f"{verdict.bound} {number(verdict.target)}",
            "[green]met" if verdict.met else "[red]missed",
        )
    return table


def percentiles(latency: Latency) -> str:
    return f"{latency.p50_ms:.2f} / {latency.p99_ms:.2f}"


def number(value: float) -> str:
    return f"{round(value, 2):,g}"
