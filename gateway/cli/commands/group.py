from typing import Annotated

import typer

from gateway.cli.invocation import Invocation
from gateway.cli.registry import BotName, BotNames, ChannelName, Commands, GroupName, Yes
from gateway.cli.showing import tallies
from gateway.cli.showing.channel_view import ChannelView
from gateway.cli.showing.names import Names, title
from gateway.cli.terminal.output import Table, listed
from gateway.cli.topics import Topic
from gateway.client import Client
from gateway.protocol import Done
from harness.groups.records import GroupRequest, RequestKind, RequestState
from harness.messaging.records import AuthorKind, ChannelKind
from harness.overview.records import GroupStatistics

commands = Commands("group", "Put several bots in a room with you.", topic=Topic.BOTS)

NewName = Annotated[str, typer.Argument(metavar="NAME")]


@commands.add("create")
async def create(cli: Invocation, client: Client, name: NewName, bots: BotNames) -> None:
    """Create a group with these bots. Nobody is woken."""
    created = await client.create_group(name, bots)
    handle = (await Names.load(client, created)).handle(created.channel_id)
    cli.show(created, f"Created #{name}. Talk there with `{cli.command('chat', handle)}`.")


@commands.add("list")
async def list_(cli: Invocation, client: Client) -> None:
    """List the groups and their bots."""
    staffed = sorted(await client.groups(), key=lambda each: each.channel.name.casefold())
    groups = [each.channel for each in staffed]
    rows = [
        (each.channel.name, each.channel.channel_id, listed(each.bot_names, total=each.bot_count))
        for each in staffed
    ]
    example = cli.command("group", "create", "NAME", "BOT...")
    empty = f"There are no groups yet. Create one with `{example}`."
    cli.show({"channels": groups}, Table(rows, ["Name", "Id", "Bots"], empty))


@commands.add("stats")
async def stats(cli: Invocation, client: Client, group: GroupName) -> None:
    """Show who has written how much in a group."""
    channel_id = (await _load(client, group)).channel_id
    found = await client.call("group.statistics", GroupStatistics, channel_id=channel_id)
    names = await Names.load(client, found)
    people = {AuthorKind.HUMAN: "You", AuthorKind.BRIDGED: "People on platforms"}
    rows = [
        (people.get(a.author.kind) or names.bot(a.author.id), f"{a.recent:,}", f"{a.total:,}")
        for a in found.authors
    ]
    if len(rows) > 1:
        rows.append(("Total", *tallies.cells(found.messages)))
    cli.show(found, Table(rows, ["Author", *tallies.HEADERS], "Nothing was said there yet."))


@commands.add("show")
async def show(cli: Invocation, client: Client, group: GroupName) -> None:
    """Show a group, its members and who waits to join."""
    view = await _load(client, group)
    channel, names = view.detail.channel, view.names
    waiting = {RequestKind.INVITE: "is invited", RequestKind.JOIN: "asks to join"}
    fields = [
        ("Name", channel.name),
        ("Id", channel.channel_id),
        ("Created by", names.bot(channel.owner_bot_id) if channel.owner_bot_id else None),
        ("Limit", view.detail.loop_limit and f"{view.detail.loop_limit} bot messages in a chain"),
        ("Unread", view.unread or None),
        *(
            (
                "You are" if each.kind is AuthorKind.HUMAN else "Bot",
                _member(each.name, each.can_send),
            )
            for each in view.detail.members
        ),
        *(("Waiting", f"{names.bot(r.bot_id)} {waiting[r.kind]}") for r in view.detail.requests),
    ]
    cli.show(view.detail, Table(fields))


@commands.add("limit")
async def limit(
    cli: Invocation,
    client: Client,
    group: GroupName,
    messages: Annotated[
        int | None, typer.Argument(metavar="[MESSAGES]", help="Without it, the settings apply.")
    ] = None,
) -> None:
    """Say how many messages its bots may send in a chain before they wait for you."""
    view = await _load(client, group)
    done = await client.call("group.set_limit", Done, channel_id=view.channel_id, messages=messages)
    has = f"allows {messages} bot messages in a chain" if messages else "follows the settings"
    cli.show(done, f"{view.title} {has}.")


@commands.add("rename")
async def rename(cli: Invocation, client: Client, group: GroupName, name: NewName) -> None:
    """Rename a group."""
    view = await _load(client, group)
    done = await client.call("group.rename", Done, channel_id=view.channel_id, name=name)
    cli.show(done, f"{view.title} is now #{name}.")


@commands.add("invite")
async def invite(cli: Invocation, client: Client, group: GroupName, bots: BotNames) -> None:
    """Invite bots. They join at once unless auto_accept_invites is false."""
    view, requests = await _load(client, group), []
    for bot in [await client.bot(name) for name in bots]:
        request = await client.call(
            "group.invite", GroupRequest, channel_id=view.channel_id, bot_id=bot.bot_id
        )
        requests.append(request)
        verb = "joined" if request.state is RequestState.ACCEPTED else "is invited to"
        cli.tell(f"{bot.name} {verb} {view.title}.")
    cli.show({"requests": requests})


@commands.add("remove")
async def remove(cli: Invocation, client: Client, group: GroupName, bot: BotName) -> None:
    """Remove a bot. What it had not read there is dropped."""
    view = await _load(client, group)
    done = await client.call("group.remove", Done, channel_id=view.channel_id, bot_id=bot)
    cli.show(done, f"{bot} is no longer in {view.title}.")


@commands.add("mute")
async def mute(cli: Invocation, client: Client, group: GroupName, bot: BotName) -> None:
    """Let a bot read a group, but not write in it."""
    await _allow_sending(cli, client, group, bot, allowed=False)


@commands.add("unmute")
async def unmute(cli: Invocation, client: Client, group: GroupName, bot: BotName) -> None:
    """Let a muted bot write again."""
    await _allow_sending(cli, client, group, bot, allowed=True)


@commands.add("delete")
async def delete(cli: Invocation, client: Client, group: GroupName, yes: Yes = False) -> None:
    """Close a group for everyone, for good."""
    view = await _load(client, group)
    warning = f"Nobody will be able to read {view.title} again, and this cannot be undone."
    cli.require_consent(warning, "Delete it?", yes=yes)
    done = await client.call("group.delete", Done, channel_id=view.channel_id)
    cli.show(done, f"Deleted {view.title}.")


@commands.add("nickname")
async def nickname(
    cli: Invocation,
    client: Client,
    channel: ChannelName,
    name: Annotated[
        str | None, typer.Argument(metavar="NAME", help="Leave it out for your usual name.")
    ] = None,
) -> None:
    """Set what the bots call you in one group or DM."""
    await client.call("channel.set_nickname", Done, channel_id=channel, nickname=name)
    detail = await client.channel(channel)
    [you] = (each for each in detail.members if each.kind is AuthorKind.HUMAN)
    cli.show(you, f"In {title(detail.channel)}, you go by {you.name}.")


async def _load(client: Client, group: str) -> ChannelView:
    """Here a name means the group, even where a bot has it too."""
    view = await ChannelView.load(client, group)
    return view if view.kind is ChannelKind.GROUP else await ChannelView.load(client, f"#{group}")


async def _allow_sending(
    cli: Invocation, client: Client, group: str, bot: str, *, allowed: bool
) -> None:
    view = await _load(client, group)
    done = await client.call(
        "group.allow_sending", Done, channel_id=view.channel_id, bot_id=bot, allowed=allowed
    )
    may = "may write in" if allowed else "may read but not write in"
    cli.show(done, f"{bot} {may} {view.title}.")


def _member(name: str, can_send: bool) -> str:
    return name if can_send else f"{name} (muted)"
