import re
from typing import Annotated

import typer

from gateway.cli.invocation import Invocation
from gateway.cli.registry import ChannelName, Commands, Cursor, Limit, OnlyBot, OnlyChannel
from gateway.cli.showing.channel_view import ChannelView
from gateway.cli.showing.names import Names
from gateway.cli.terminal.output import Table, counted, excerpt, open_console, remark, when
from gateway.cli.topics import Topic
from gateway.client import Client
from harness.messaging.records import AuthorKind, Message

_CHARACTERS = 100
_LEAD = 30

commands = Commands(topic=Topic.MESSAGES)

Count = Annotated[int, typer.Option("--limit", "-n", min=1, help="How many to show.")]
Moment = Annotated[
    str | None, typer.Option(metavar="TIME", help="Such as 2027-03-14 or 2027-03-14T09:30.")
]


@commands.add("history")
async def history(
    cli: Invocation,
    client: Client,
    channel: ChannelName,
    limit: Count = 20,
    around: Annotated[
        str | None, typer.Option(metavar="ID", help="Show what surrounds this message.")
    ] = None,
) -> None:
    """Print a Channel's latest messages, with ids and receipts.

    They are marked read, except with --json or --around.
    """
    view = await ChannelView.load(client, channel)
    if around:
        messages = (await client.timeline(view.channel_id, limit=limit, around=around)).messages
    else:
        messages = await client.history(view.channel_id, limit)
    await _show(cli, client, view, messages, "There are no messages yet.")
    if cli.json or around or not messages:
        return
    if (unseen := messages[0].revision - view.detail.read_revision - 1) > 0:
        read = cli.command("read", view.handle)
        remark(f"{counted(unseen, 'unread message')} came before these. See `{read}`.")
    else:
        await client.mark_read(view.channel_id, messages[-1].revision)


@commands.add("read")
async def read(cli: Invocation, client: Client, channel: ChannelName, limit: Count = 200) -> None:
    """Print what is unread in a Channel, and mark it all read."""
    view = await ChannelView.load(client, channel)
    messages: list[Message] = []
    if view.unread:
        messages = await client.history(view.channel_id, min(view.unread, limit))
    await _show(cli, client, view, messages, f"Nothing is unread in {view.title}.")
    if messages:
        await client.mark_read(view.channel_id, messages[-1].revision)
        if skipped := messages[0].revision - view.detail.read_revision - 1:
            remark(f"Also marked read: {counted(skipped, 'earlier message')}.")


@commands.add("search")
async def search(
    cli: Invocation,
    client: Client,
    words: Annotated[
        list[str] | None,
        typer.Argument(metavar="WORD...", help="Words, a prefix*, or '\"a phrase\"'."),
    ] = None,
    channel: OnlyChannel = None,
    bot: OnlyBot = None,
    mine: Annotated[bool, typer.Option("--mine", help="Only your own.")] = False,
    since: Moment = None,
    until: Moment = None,
    limit: Limit = 20,
    cursor: Cursor = None,
) -> None:
    """Find messages in all your Channels, newest first."""
    text = " ".join(words or ())
    page = await client.search(
        text,
        channel=channel,
        author_kind=AuthorKind.HUMAN if mine else None,
        author_bot=bot,
        since=since,
        until=until,
        limit=limit,
        cursor=cursor,
    )
    names = await Names.load(client, page)
    rows = [
        (
            hit.message.message_id,
            when(hit.message.sent_at),
            names.handle(hit.channel_id),
            names.speaker(hit.message),
            snippet(hit.message.text, text),
        )
        for hit in page.hits
    ]
    headers = ["Message", "Time", "Channel", "From", "Text"]
    cli.show(page, Table(rows, headers, "No message matches.", page.cursor))


async def _show(
    cli: Invocation, client: Client, view: ChannelView, messages: list[Message], if_empty: str
) -> None:
    receipts = await client.receipts(view.channel_id, [each.message_id for each in messages])
    if cli.json or not messages:
        cli.show({"messages": messages, "receipts": receipts}, if_empty)
        return
    from gateway.cli.showing.transcript import message_block

    view = ChannelView(view.detail, await Names.load(client, view.detail, messages, receipts))
    console = open_console()
    for message, its_receipts in zip(messages, receipts, strict=True):
        console.print(message_block(cli, view, message, its_receipts))


def snippet(text: str, query: str) -> str:
    """From just before the first searched word, if that is there as it was typed."""
    line = " ".join(text.split())
    found = re.search("|".join(re.findall(r"\w+", query)), line, re.IGNORECASE)
    if found is None or found.end() < _CHARACTERS:
        return excerpt(line, _CHARACTERS)
    return excerpt(f"…{line[max(found.start() - _LEAD, 0) :]}", _CHARACTERS)
