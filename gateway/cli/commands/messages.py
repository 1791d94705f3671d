from dataclasses import dataclass
from typing import Annotated

import typer

from gateway.cli import chat, replies
from gateway.cli.invocation import Invocation
from gateway.cli.registry import ChannelName, Commands, Yes
from gateway.cli.showing import wakes
from gateway.cli.showing.channel_view import ChannelView
from gateway.cli.terminal.asking import STDIN, confirm, read_text
from gateway.cli.terminal.output import remark
from gateway.cli.topics import Topic
from gateway.client import Client
from harness.errors import Refusal

commands = Commands(topic=Topic.FIRST)

_HOW_TO_MENTION = "add --mention BOT or --all-bots"


@dataclass(frozen=True)
class Pointers:
    mention: Annotated[
        list[str] | None,
        typer.Option("--mention", "-m", metavar="BOT", help="Address a bot. May be repeated."),
    ] = None
    all_bots: Annotated[
        bool, typer.Option("--all-bots", help="Address every bot in the group, after a preview.")
    ] = False
    ref: Annotated[
        list[str] | None,
        typer.Option(metavar="GROUP", help="Point the bots to a group. May be repeated."),
    ] = None
    reply_to: Annotated[str | None, typer.Option(metavar="ID", help="A message to quote.")] = None


@commands.add("chat", json=False)
async def chat_(cli: Invocation, channel: ChannelName) -> None:
    """Talk to a bot or a group. From a pipe, each line is a message."""
    await chat.talk(cli, channel)


@commands.add("send")
async def send(
    cli: Invocation,
    client: Client,
    channel: ChannelName,
    text: Annotated[str, typer.Argument(metavar="TEXT", help="The message, or - for stdin.")],
    pointers: Pointers,
    wait: Annotated[
        bool,
        typer.Option("--wait", help="Wait for the work that it causes, and print the replies."),
    ] = False,
    seconds: Annotated[
        float | None,
        typer.Option(
            "--timeout",
            min=0,
            max=86_400,
            metavar="SECONDS",
            help=f"How long to wait; {replies.DEFAULT_SECONDS} by default. Implies --wait.",
        ),
    ] = None,
    message_id: Annotated[
        str | None, typer.Option("--id", help="Your id for it, so that a repeat is stored once.")
    ] = None,
    yes: Yes = False,
) -> None:
    """Send one message to a bot or a group.

    A name in the text mentions nobody: use --mention.
    """
    if text == "-":
        text = read_text(STDIN).removesuffix("\n")
    view = await ChannelView.load(client, channel)
    if pointers.all_bots:
        remark(f"This mentions {wakes.recipients(await client.recipients(view.channel_id))}.")
        if cli.interactive and not yes and not confirm("Send it?"):
            raise Refusal("cancelled", "Nothing was sent.")
    sent = await client.send(
        view.channel_id,
        text,
        message_id=message_id,
        reply_to=pointers.reply_to,
        mention_bot_ids=pointers.mention or (),
        mention_all_bots=pointers.all_bots,
        reference_channel_ids=pointers.ref or (),
    )
    if wait or seconds is not None:
        seconds = replies.DEFAULT_SECONDS if seconds is None else seconds
        await replies.show(cli, client, view, sent, _HOW_TO_MENTION, seconds)
        return
    cli.show(sent, f"Sent as {sent.message_id}.")
    if unheard := await wakes.why_none(client, view, sent, _HOW_TO_MENTION):
        remark(unheard)
