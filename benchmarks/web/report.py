"""The results of a run in the browser, and their targets."""

from rich import box
from rich.console import Group
from rich.table import Column, Table

from benchmarks.report import percentiles, setting, verdict_table
from benchmarks.targets import Verdict, verdict
from benchmarks.web.run import Results


def judge(results: Results) -> list[Verdict]:
    openings, scrolling = results.openings, results.scrolling
    growth = scrolling.nodes_at_last / scrolling.nodes_halfway
    return [
        verdict("Click to paint: p50 (ms)", openings.click.p50_ms, "under", 200),
        verdict("The same on a host just started", openings.first_click.p50_ms, "under", 200),
        verdict("DOM nodes at last / halfway", growth, "at most", 1.3),
    ]


def as_tables(results: Results) -> Group:
    openings, scrolling, profile = results.openings, results.scrolling, results.plan.profile
    table = Table("Until painted", Column("p50 / p99 (ms)", justify="right"), box=box.SIMPLE_HEAD)
    table.add_row("Click on the Channel", percentiles(openings.click))
    table.add_row("The same on a host just started", percentiles(openings.first_click))
    table.add_row("Load its URL", percentiles(openings.load))
    table.add_row("The same with an empty browser cache", percentiles(openings.cold_load))
    table.add_row("Scroll back a page", percentiles(scrolling.page))
    return Group(
        table,
        f"Scrolling back {scrolling.messages:,} messages: {scrolling.elements_at_first:,} elements "
        f"in the timeline at first and {scrolling.most_elements:,} at most; "
        f"{scrolling.nodes_halfway:,} nodes in the tab halfway and {scrolling.nodes_at_last:,} "
        "at last",
        f"Profile: {profile.messages:,} messages in the Channel, {profile.bots} bots",
        *setting(results.machine, isolated=results.isolated),
        verdict_table(judge(results)),
    )
