from typing import Annotated

import typer

from gateway.cli.invocation import Invocation
from gateway.cli.registry import Commands, Yes
from gateway.cli.showing.names import Names
from gateway.cli.terminal.output import Table, counted, excerpt, when
from gateway.cli.topics import Topic
from gateway.client import Client
from harness.errors import require
from harness.quoting import in_bytes
from harness.space.records import EXPIRING, RESULTS, TITLES, Storage, StorageCleared, StorageKind

commands = Commands(
    "storage", "See what takes the space, and clear it.", lists_by_default=True, topic=Topic.DATA
)

OlderThan = Annotated[
    int, typer.Option(metavar="DAYS", min=0, max=36_500, help="Only what is this many days old.")
]
_KINDS = (*EXPIRING, *RESULTS)


@commands.add("list")
async def list_(cli: Invocation, client: Client, older_than: OlderThan = 0) -> None:
    """Show what takes the space of the profile, and how much of it can be cleared."""
    found = await client.call("storage.get", Storage, older_than_days=older_than)
    parts = [
        (
            TITLES[each.kind],
            in_bytes(each.bytes),
            in_bytes(each.clearable) if each.clearable else "",
            each.kind if each.clearable else "",
        )
        for each in found.parts
        if each.bytes
    ]
    views: list[str | Table] = [
        f"The profile takes {in_bytes(found.bytes)}, and {in_bytes(found.free_bytes)} is free.",
        Table(parts, ["What", "Size", "Can go", "Kind"]),
    ]
    if found.bots[1:]:
        views += ["", Table([(b.name, in_bytes(b.bytes)) for b in found.bots], ["Bot", "Folders"])]
    if found.scratch:
        views += ["", await _folders(client, found)]
    if found.clearable(_KINDS):
        views += ["", f"To clear, run `{cli.command('storage', 'clear', 'KIND')}`."]
    cli.show(found, *views)


@commands.add("clear")
async def clear(
    cli: Invocation,
    client: Client,
    kinds: Annotated[
        list[str] | None,
        typer.Argument(metavar="KIND...", help=f"Any of {', '.join(_KINDS)}."),
    ] = None,
    older_than: OlderThan = 0,
    yes: Yes = False,
) -> None:
    """Remove what can be made again, or the kinds that you name.

    `scratch` and `saved` may hold someone's result, so it asks first.
    """
    require(set(kinds or ()) <= set(_KINDS), f"The kinds are: {', '.join(_KINDS)}.")
    found = await client.call("storage.get", Storage, older_than_days=older_than)
    if size := found.clearable([each for each in RESULTS if each in (kinds or ())]):
        if found.scratch and StorageKind.SCRATCH in (kinds or ()) and not cli.json:
            (await _folders(client, found)).print()
        warning = f"This deletes {in_bytes(size)} for good, which may hold someone's result."
        cli.require_consent(warning, "Delete it?", yes=yes)
    cleared = await client.call("storage.clear", StorageCleared, kinds=kinds, before=found.before)
    cli.show(cleared, f"Freed {in_bytes(cleared.bytes)}.")


@commands.add("clear-scratch")
async def clear_scratch(
    cli: Invocation,
    client: Client,
    assignment: Annotated[str, typer.Argument(metavar="ASSIGNMENT", help="Its id.")],
    yes: Yes = False,
) -> None:
    """Remove the scratch folder of one finished Assignment."""
    cli.require_consent("This deletes all in that folder for good.", "Delete it?", yes=yes)
    cleared = await client.call("storage.clear_scratch", StorageCleared, assignment_id=assignment)
    cli.show(cleared, f"Freed {in_bytes(cleared.bytes)}.")


async def _folders(client: Client, found: Storage) -> Table:
    names = await Names.load(client, found)
    rows: list[tuple[str, ...]] = [
        (
            each.assignment_id,
            names.bot(each.bot_id),
            when(each.finished_at),
            in_bytes(each.bytes),
            excerpt(each.purpose),
        )
        for each in found.scratch
    ]
    if more := found.scratch_count - len(rows):
        rows.append((f"and {counted(more, 'smaller one')}", "", "", "", ""))
    return Table(rows, ["Scratch folder", "Bot", "Finished", "Size", "Purpose"])
