"""The results of a run on the large profile, and their targets."""

from rich import box
from rich.console import Group
from rich.table import Column, Table

from benchmarks.large.run import Results
from benchmarks.report import percentiles, setting, verdict_table
from benchmarks.targets import Verdict, verdict

_BOUNDED = ("Timeline", "Search", "Unread counts", "Human Inbox")


def judge(results: Results) -> list[Verdict]:
    wakes, disturbed = results.wakes, results.disturbed
    slowest = {
        topic: max(read.latency.p50_ms for read in results.reads if read.topic == topic)
        for topic in _BOUNDED
    }
    return [
        *(verdict(f"{topic}: slowest p50 (ms)", ms, "under", 20) for topic, ms in slowest.items()),
        verdict("Wake here / when empty", wakes.large.p50_ms / wakes.empty.p50_ms, "at most", 1.3),
        *(
            verdict(
                f"p99 during {what} / quiet", wake.p99_ms / disturbed.quiet.p99_ms, "at most", 3
            )
            for what, wake in disturbed.during.items()
        ),
    ]


def as_tables(results: Results) -> Group:
    figures = (Column(title, justify="right") for title in ("Rows", "p50 / p99 (ms)"))
    table = Table("", "", *figures, box=box.SIMPLE_HEAD)
    for read in results.reads:
        table.add_row(read.topic, read.label, str(read.rows), percentiles(read.latency))
    table.add_row("Wake", "a new bot on an empty profile", "", percentiles(results.wakes.empty))
    table.add_row("Wake", "a new bot here", "", percentiles(results.wakes.large))
    table.add_row("Wake", "a lurker here, in its DM", "", percentiles(results.wakes.backlog))
    for what, wake in {"nothing else": results.disturbed.quiet, **results.disturbed.during}.items():
        table.add_row("Wake", f"during {what}", str(wake.samples), percentiles(wake))
    profile = results.plan.profile
    return Group(
        table,
        f"Profile: {profile.messages:,} messages, {profile.team.bots} bots, "
        f"{profile.team.groups} groups, {results.database_bytes / 1e9:.2f} GB",
        *setting(results.machine, isolated=results.isolated),
        verdict_table(judge(results)),
    )
