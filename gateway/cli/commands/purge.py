from typing import Annotated

from msgspec import structs
from typer import Argument, Option

from gateway.cli.invocation import Invocation
from gateway.cli.registry import Commands
from gateway.cli.terminal.asking import confirm
from gateway.cli.topics import Topic
from gateway.client import Client
from gateway.protocol import Done
from harness.errors import require
from harness.ids import SourceEventId
from harness.purge.records import (
    Forgotten,
    Match,
    Published,
    Purged,
    PurgeReport,
    Repeat,
    Selection,
)

commands = Commands(topic=Topic.DATA)

# What `records` counts, and where a `Match` is.
_PLACES = {
    "approval_rules": "approval rules",
    "approvals": "approvals",
    "assignments": "Assignments",
    "bots": "the persona",
    "cards": "questions",
    "device_audit": "the audit trail of a browser or a desktop",
    "device_waiters": "requests to sign in",
    "messages": "bots' messages",
    "publications": "a published persona",
    "outbox_intents": "the Outbox",
    "outbox_parts": "parts of Outbox messages",
    "reports": "long reports",
    "schedules": "schedules",
    "session_inputs": "queued inputs",
    "sessions": "a Session",
    "source_events": "messages, notices and reports",
    "spilled_output": "saved tool output",
}
_PUBLISHED = {
    "files": "What it wrote into a file",
    "messages": "A message",
    "notes": "A note",
    "outbox_intents": "A message on another platform",
    "reports": "A report or a reminder",
    "schedules": "A schedule",
    "scratch": "An Assignment's folder",
}
_NOT_SEARCHED = [
    "Bots that could not read it were searched only in part, and may have the same words.",
    "Add --thorough to search them all. After the purge, nobody can look for the text.",
]


@commands.add("purge")
async def purge(
    cli: Invocation,
    client: Client,
    channel: Annotated[str | None, Argument(help="A Channel, or a bot for its DM.")] = None,
    messages: Annotated[list[str] | None, Argument(help="The messages' ids.")] = None,
    whole: Annotated[bool, Option("--all", help="Every message of the Channel.")] = False,
    since: Annotated[str | None, Option(metavar="TIME", help="Its messages from then on.")] = None,
    until: Annotated[str | None, Option(metavar="TIME", help="Its messages up to then.")] = None,
    event: Annotated[list[int] | None, Option(help="A Source Event, by its id.")] = None,
    forget: Annotated[
        str | None,
        Option(
            metavar="WHO",
            help="All that is kept of one guest or member: an id from `audience list`, or "
            "ACCOUNT/CONVERSATION.",
        ),
    ] = None,
    repeats: Annotated[bool, Option("--repeats", help="Also messages that repeat it.")] = False,
    also: Annotated[
        list[str] | None, Option(metavar="KEY", help="Also a match that the report lists.")
    ] = None,
    keep: Annotated[
        list[str] | None, Option(metavar="KEY", help="Spare something that came of it.")
    ] = None,
    keep_all: Annotated[
        bool, Option("--keep-all", help="Spare all that came of it, but for literal copies.")
    ] = False,
    everywhere: Annotated[
        bool, Option("--everywhere", help="Ask about each thing that the report lists.")
    ] = False,
    thorough: Annotated[
        bool, Option("--thorough", help="Search all later logs and messages, however many.")
    ] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Only show the report.")] = False,
    yes: Annotated[bool, Option("--yes", help="Do not ask. Covers no match or file.")] = False,
) -> None:
    """Remove messages' text and files for good, after a report of their copies."""
    require(cli.interactive or not everywhere, "--everywhere asks, so it needs a terminal.")
    require(not (forget and repeats), "--repeats cannot go with --forget. Purge those by --event.")
    event_ids = tuple(map(SourceEventId, event or ()))
    selection = Selection(
        channel, tuple(messages or ()), whole, event_ids, since, until, forget, thorough
    )
    report = await _report(cli, client, selection)
    added = report.repeats if repeats else []
    if added:
        event_ids += tuple(each.source_event_id for each in added)
        selection = structs.replace(selection, source_event_ids=event_ids)
        report = await _report(cli, client, selection)
    listed = [each.key for each in report.published]
    kept = listed if keep_all else list(keep or ())
    unknown = set(kept) - set(listed)
    require(not unknown, f"The report lists nothing to keep as {min(unknown, default='')!r}.")
    if dry_run:
        return cli.show(report, _describe(report, added, kept, keep_all))
    cli.tell(_describe(report, added, kept, keep_all))
    taken = list(also or ())
    unknown = set(taken) - {each.key for each in report.matches}
    require(not unknown, f"The report lists no match {min(unknown, default='')!r}.")
    cli.require_consent("A purge cannot be undone.", "Purge?", yes=yes)
    for each in report.published if everywhere else ():
        if each.key not in kept and not confirm(f"{_came(report, each)}. Purge?", default=True):
            kept.append(each.key)
    for match in report.matches if everywhere else ():
        question = f"Take the text out of {_place(report, match)}: {match.excerpt!r}?"
        if match.key not in taken and confirm(question, default=False):
            taken.append(match.key)
    for file in report.files if everywhere else ():
        if confirm(f"Take the text out of {file.path}: {file.excerpt!r}?", default=False):
            await client.call("purge.file", Done, selection=selection, path=file.path)
    with cli.progress_bar("Purging"):
        purged = await client.call(
            "purge.run",
            Purged,
            selection=selection,
            confirmation=report.confirmation,
            also=taken,
            keep=kept,
            keep_all=keep_all,
        )
    partly = " Bots that could not read it were searched only in part."
    return cli.show(purged, "Purged." + partly * (not report.searched_all_logs))


async def _report(cli: Invocation, client: Client, selection: Selection) -> PurgeReport:
    with cli.progress_bar("Looking for copies"):
        return await client.call("purge.report", PurgeReport, selection=selection)


def _place(report: PurgeReport, match: Match) -> str:
    place = _PLACES.get(match.place, match.place)
    return f"{place} of {report.bot_names[match.bot_id]}" if match.bot_id else place


def _came(report: PurgeReport, each: Published) -> str:
    return f"{_PUBLISHED[each.place]}, by {report.bot_names[each.bot_id]}: {each.excerpt!r}"


def _forgotten(whole: Forgotten) -> list[str]:
    counts = {
        "Its Sessions, whole": whole.sessions,
        "Its Assignments": whole.assignments,
        "Its schedules": whole.schedules,
        "What bots sent there": whole.sends,
    }
    kept_by = f", and the notes and files that {', '.join(whole.bots)} kept for it"
    return [
        f"The names in {whole.name!r} on {whole.platform.title()}{kept_by * bool(whole.bots)}",
        *(f"{what}: {count}" for what, count in counts.items() if count),
    ]


def _describe(report: PurgeReport, added: list[Repeat], kept: list[str], keep_all: bool) -> str:
    removed = {
        "Messages": report.messages,
        "Attachments": report.attachments,
        "Sessions that saw them": len(report.sessions),
        **{f"Quotes in {_PLACES.get(name, name)}": n for name, n in report.records.items()},
    }
    gone = [f"{what}: {count}" for what, count in removed.items() if count]
    gone += [f"Whole, as a repeat: {each.excerpt!r}" for each in added]
    gone += _forgotten(report.forgotten) if report.forgotten else []
    left = [
        f"A message ({f'--event {each.source_event_id}' if report.forgotten else 'see --repeats'}):"
        f" {each.excerpt!r}"
        for each in report.repeats
    ]
    left += [
        f"In {_place(report, each)} (--also {each.key}): {each.excerpt!r}"
        for each in report.matches
    ]
    left += [
        f"A {each.place} file (see --everywhere): {each.path}: {each.excerpt!r}"
        for each in report.files
    ]
    left += [
        f"What those turns wrote, as it cannot be undone: {path}" for path in report.not_undone
    ]
    left += [f"An export: {path}" for path in report.exports]
    if report.shared_attachments:
        left.append(f"Attachments that are also elsewhere: {report.shared_attachments}")
    if not report.searched_all_files:
        left.append("Perhaps more files: some were too large, too many or unreadable.")
    came = [f"{_came(report, e)} (--keep {e.key})" for e in report.published if e.key not in kept]
    spared = [_came(report, each) for each in report.published if each.key in kept]
    if report.more_published:
        (spared if keep_all else came).append(f"And {report.more_published:,} more.")
    sections = {
        "To be purged:": gone,
        "Purged too, as it came of the turns that read them:": came,
        "Kept, but for literal copies:": spared,
        "Copies that stay:": left,
        "What the host cannot recall:": list(report.beyond_recall),
        "This search was not complete:": [] if report.searched_all_logs else _NOT_SEARCHED,
    }
    return "\n".join("\n  ".join([title, *lines]) for title, lines in sections.items() if lines)
