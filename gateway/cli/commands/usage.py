from enum import StrEnum
from typing import Annotated

import typer

from gateway.cli.invocation import Invocation
from gateway.cli.registry import Commands, OnlyBot
from gateway.cli.showing.names import Names
from gateway.cli.terminal.output import Table, counted
from gateway.cli.topics import Topic
from gateway.client import Client
from harness.usage.records import Dimension, UsageReport, UsageRow

commands = Commands(topic=Topic.MODELS)

By = StrEnum("By", [each.name for each in Dimension])  # type: ignore[misc]
Day = Annotated[str | None, typer.Option(metavar="DATE", help="Like 2027-03-14; included.")]


@commands.add("usage")
async def usage(
    cli: Invocation,
    client: Client,
    by: Annotated[list[By] | None, typer.Option(help="Repeatable. By default day and bot.")] = None,
    bot: OnlyBot = None,
    since: Day = None,
    until: Day = None,
) -> None:
    """Show the tokens that were spent, by default in the last seven days."""
    columns = [Dimension[each.name] for each in dict.fromkeys(by or [])]
    columns = columns or [Dimension.DAY, Dimension.BOT]
    report = await client.call(
        "usage.get", UsageReport, since=since, until=until, bot_id=bot, by=columns
    )
    names = await Names.load(client, report)
    rows = [(*(_label(names, c, row.key[c]) for c in columns), *_sums(row)) for row in report.rows]
    if len(rows) > 1:
        rows.append(("Total", *[""] * (len(columns) - 1), *_sums(report.total)))
    headers = [*(column.name.title() for column in columns), "Calls", "Input", "Output", "Cached"]
    empty = f"No model was called from {report.since} to {report.until}."
    notes = ["There are more rows. Ask for fewer days, or for one bot."] * report.truncated
    total = report.total.spending
    if unknown := total.unreported_calls:
        notes.append(f"The tokens of {counted(unknown, 'call')} are unknown: none were reported.")
    if total.estimated_tokens:
        notes.append(f"Budgets count an estimate of {total.estimated_tokens:,} unreported tokens.")
    if total.failed_calls:
        failed = counted(total.failed_calls, "attempt")
        notes.append(f"{failed} failed. Those that a server had begun to answer are included.")
    cli.show(report, Table(rows, headers, empty), *notes)


def _label(names: Names, column: Dimension, key: str) -> str:
    if column is Dimension.AUDIENCE:
        return names.audience(key)
    return names.bot(key) or "(stories)"


def _sums(row: UsageRow) -> tuple[str, ...]:
    spent = row.spending
    known = spent.calls > spent.unreported_calls
    return (
        f"{spent.calls:,}",
        *(
            f"{tokens:,}" if known else "unknown"
            for tokens in (spent.input_tokens, spent.output_tokens)
        ),
        "unknown" if row.cache_share is None else f"{row.cache_share:.0%}",
    )
