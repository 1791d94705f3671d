"""The results of a load run, and their targets."""

from collections.abc import Iterator

from rich import box
from rich.console import Group
from rich.table import Column, Table

from benchmarks.load.run import Results
from benchmarks.report import setting, verdict_table
from benchmarks.targets import Verdict, verdict

_MOST_MIB = 88  # Half of what nanobot needs for one bot.


def judge(results: Results) -> list[Verdict]:
    many, full, sends = results.many_bots, results.full_context, results.sends
    each = many.all_at_once.p50_ms / many.tenth_at_once.p50_ms / 10
    launch = many.launch_with_all.p50_ms / many.launch_with_one.p50_ms
    clients = results.plan.listeners.clients
    return [
        verdict("Time a bot, all at once / a tenth at once", each, "at most", 1.3),
        verdict("Launch with all bots / with one", launch, "at most", 1.5),
        verdict("MiB after a turn each", many.mib_after_a_turn_each, "at most", _MOST_MIB),
        verdict("Passivated wake / warm", full.passivated.p50_ms / full.warm.p50_ms, "at most", 5),
        verdict("Echoes / durable sends", sends.echoes / sends.sends, "at most", 3),
        verdict("Clients that missed nothing", results.listeners.complete, "at least", clients),
    ]


def as_tables(results: Results) -> Group:
    table = Table("", Column("", justify="right"), "", box=box.SIMPLE_HEAD, show_header=False)
    for label, value, unit in _rows(results):
        table.add_row(label, f"{value:,.0f}" if value >= 100 else f"{value:.3g}", unit)
    return Group(
        table, *setting(results.machine, isolated=results.isolated), verdict_table(judge(results))
    )


def _rows(results: Results) -> Iterator[tuple[str, float, str]]:
    many, bots = results.many_bots, results.plan.many_bots.bots
    yield f"{bots // 10:,} passivated bots at once", many.tenth_at_once.p50_ms, "ms"
    yield f"{bots:,} passivated bots at once", many.all_at_once.p50_ms, "ms"
    yield "Launch to first request, with one bot", many.launch_with_one.p50_ms, "ms"
    yield f"The same, with {bots:,}", many.launch_with_all.p50_ms, "ms"
    yield "Memory before any turn", many.mib_at_start, "MiB"
    yield "After a turn each, one after another", many.mib_after_a_turn_each, "MiB"
    yield "After a turn each, all at once", many.mib_after_all_at_once, "MiB"
    yield "CPU while bots rest in memory", 100 * many.resting_cpu_share, "% of a core"
    if many.passivated_cpu_share is not None:
        yield "CPU once they have passivated", 100 * many.passivated_cpu_share, "% of a core"
    full = results.full_context
    history = f"{full.turns} turns, {full.request_bytes // 1000} KB"
    yield f"Wake of a passivated bot with {history}", full.passivated.p50_ms, "ms"
    yield "Its next wake", full.warm.p50_ms, "ms"
    yield "Wake of a warm bot with a short history", full.new_bot.p50_ms, "ms"
    sends = results.sends
    yield "Bare echoes", sends.echoes, "a second"
    yield "Calls that do nothing", sends.empty_calls, "a second"
    yield "Durable sends to five bots", sends.sends, "a second"
    yield "The same, with a model that answers at once", sends.sends_with_instant_model, "a second"
    listeners = results.listeners
    yield "Frames to subscribers", listeners.frames_a_second, "a second"
    yield "Memory with all of them connected", listeners.mib_before, "MiB"
    yield "At its peak, with one stalled", listeners.mib_peak, "MiB"
