from typing import Annotated

import typer

from gateway.cli.invocation import Invocation
from gateway.cli.registry import ChannelName, Commands
from gateway.cli.showing.names import Names
from gateway.cli.terminal.output import Table, counted, excerpt, when
from gateway.cli.topics import Topic
from gateway.client import Client
from gateway.protocol import Done
from harness.errors import Refusal
from harness.messaging.records import ChannelKind
from harness.roster.records import Entry, Roster, Section

commands = Commands(
    "roster", "List and arrange your Channels.", lists_by_default=True, topic=Topic.MESSAGES
)
sections = commands.nest("section", "Add, rename and remove the roster's sections.")

SectionName = Annotated[str, typer.Argument(metavar="SECTION", help="A section's name.")]
Position = Annotated[int | None, typer.Option(min=1, metavar="N", help="1 puts it first.")]

_KINDS = {ChannelKind.DM: "DM", ChannelKind.GROUP: "group", ChannelKind.BOT_DM: "bot DM"}


@commands.add("list")
async def list_(
    cli: Invocation,
    client: Client,
    everything: Annotated[
        bool, typer.Option("--all", "-a", help="Also hidden Channels, such as bots' own DMs.")
    ] = False,
) -> None:
    """Show your Channels with what is unread. `list` may be left out."""
    roster, names = await client.roster(), await Names.of_all(client)
    shown = [entry for entry in roster.entries if everything or not entry.hidden]
    headings = {section.section_id: section.name for section in roster.sections}
    rows = [
        ["Pinned" if each.pinned else headings.get(each.section_id or ""), *_cells(names, each)]
        for each in shown
    ]
    headers = ["Section", "Channel", "Kind", "Unread", "Time", "Latest"]
    if not any(row[0] for row in rows):
        headers, rows = headers[1:], [row[1:] for row in rows]
    notes = []
    if hidden := len(roster.entries) - len(shown):
        notes.append(f"{counted(hidden, 'Channel')} hidden: {cli.command('roster', '--all')}")
    cli.show(
        Roster(roster.sections, shown), Table(rows, headers, "There is no Channel to show."), *notes
    )


@commands.add("pin")
async def pin(cli: Invocation, client: Client, channel: ChannelName) -> None:
    """Keep a Channel at the top."""
    cli.show(await _arrange(client, channel, pinned=True), f"Pinned {channel}.")


@commands.add("unpin")
async def unpin(cli: Invocation, client: Client, channel: ChannelName) -> None:
    """Put a pinned Channel back in its section."""
    cli.show(await _arrange(client, channel, pinned=False), f"Unpinned {channel}.")


@commands.add("hide")
async def hide(cli: Invocation, client: Client, channel: ChannelName) -> None:
    """Leave a Channel out of the roster and of what counts as unread."""
    done = await _arrange(client, channel, hidden=True)
    cli.show(done, f"{channel} is hidden until you run `{cli.command('roster', 'show', channel)}`.")


@commands.add("show")
async def show(
    cli: Invocation,
    client: Client,
    channel: Annotated[str | None, typer.Argument(metavar="CHANNEL")] = None,
) -> None:
    """Bring a hidden Channel back. Without one, show the roster."""
    if channel is None:
        await list_(cli, client)
    else:
        cli.show(await _arrange(client, channel, hidden=False), f"{channel} is in the roster.")


@commands.add("move")
async def move(
    cli: Invocation,
    client: Client,
    channel: ChannelName,
    section: Annotated[str, typer.Argument(metavar="SECTION", help="By default, none.")] = "",
) -> None:
    """Put a Channel in a section, or in none."""
    done = await _arrange(client, channel, section_id=section)
    cli.show(done, f"{channel} is now in {section or 'no section'}.")


@commands.add("order")
async def order(
    cli: Invocation,
    client: Client,
    channels: Annotated[list[str] | None, typer.Argument(metavar="CHANNEL...")] = None,
    reset: Annotated[
        bool, typer.Option("--reset", help="Go by the latest message again, everywhere.")
    ] = False,
) -> None:
    """Put these Channels first in their section, in this order."""
    if bool(channels) == reset:
        raise Refusal("invalid-params", "Give either the Channels in their order, or --reset.")
    await client.call("roster.order", Done, channel_ids=channels or ())
    await list_(cli, client)


@sections.add("add")
async def add_section(
    cli: Invocation, client: Client, name: SectionName, position: Position = None
) -> None:
    """Add a section, by default as the last."""
    section = await client.call("roster.add_section", Section, name=name, position=_index(position))
    fill = cli.command("roster", "move", "CHANNEL", name)
    cli.show(section, f"Added the section {name}. Fill it with `{fill}`.")


@sections.add("rename")
async def rename_section(
    cli: Invocation,
    client: Client,
    section: SectionName,
    name: Annotated[str, typer.Argument(metavar="NAME")],
) -> None:
    """Rename a section."""
    renamed = await client.call("roster.update_section", Section, section_id=section, name=name)
    cli.show(renamed, f"The section {section} is now {name}.")


@sections.add("move")
async def move_section(
    cli: Invocation,
    client: Client,
    section: SectionName,
    position: Annotated[int, typer.Argument(min=1, metavar="POSITION", help="1 puts it first.")],
) -> None:
    """Move a section up or down."""
    moved = await client.call(
        "roster.update_section", Section, section_id=section, position=_index(position)
    )
    cli.show(moved, f"Moved the section {moved.name}.")


@sections.add("remove")
async def remove_section(cli: Invocation, client: Client, section: SectionName) -> None:
    """Remove a section. Its Channels stay."""
    done = await client.call("roster.remove_section", Done, section_id=section)
    cli.show(done, f"Removed the section {section}. Its Channels stay.")


async def _arrange(client: Client, channel: str, **changes: object) -> Done:
    return await client.call("roster.arrange", Done, channel_id=channel, **changes)


def _index(position: int | None) -> int | None:
    return None if position is None else position - 1


def _cells(names: Names, entry: Entry) -> list[object]:
    handle, latest = names.handle(entry.channel_id), entry.latest
    mentions = f" ({entry.unread_mentions:,} for you)" if entry.unread_mentions else ""
    return [
        entry.name if handle == entry.name else f"{entry.name} ({handle})",
        f"{_KINDS[entry.kind]}{', hidden' if entry.hidden else ''}",
        f"{entry.unread:,}{mentions}" if entry.unread else None,
        when(latest.sent_at) if latest else None,
        excerpt(f"{names.author(latest.author)}: {latest.excerpt}", 50) if latest else None,
    ]
