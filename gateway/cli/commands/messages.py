from typing import Annotated

import typer

from gateway.cli import chat, replies
from gateway.cli.asking import STDIN, read_text
from gateway.cli.invocation import Invocation
from gateway.cli.output import open_console
from gateway.cli.registry import BotName, Commands
from gateway.client import Client

commands = Commands()


@commands.add("chat", json=False)
async def chat_(cli: Invocation, bot: BotName) -> None:
    """Talk to a bot. From a pipe, each line is a message."""
    await chat.talk(cli, bot)


@commands.add("send")
async def send(
    cli: Invocation,
    client: Client,
    bot: BotName,
    text: Annotated[str, typer.Argument(metavar="TEXT", help="The message, or - for stdin.")],
    wait: Annotated[
        bool,
        typer.Option("--wait", help="Wait for the bot and its Assignments, and print the replies."),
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
    reply_to: Annotated[str | None, typer.Option(metavar="ID", help="A message to quote.")] = None,
) -> None:
    """Send a bot one message."""
    if text == "-":
        text = read_text(STDIN).removesuffix("\n")
    sent = await client.send(bot, text, message_id=message_id, reply_to=reply_to)
    if seconds is not None:
        await replies.show(cli, client, bot, sent, seconds)
    elif wait:
        await replies.show(cli, client, bot, sent)
    else:
        cli.show(sent, f"Sent as {sent.message_id}.")


@commands.add("history")
async def history(
    cli: Invocation,
    client: Client,
    bot: BotName,
    limit: Annotated[int, typer.Option("--limit", "-n", min=1, help="How many to show.")] = 20,
) -> None:
    """Print your latest messages with a bot."""
    messages = await client.history(bot, limit)
    if cli.json or not messages:
        cli.show({"messages": messages}, "There are no messages yet.")
        return
    from gateway.cli.transcript import message_block

    names: dict[str, str] = {each.bot_id: each.name for each in await client.bots()}
    console = open_console()
    for message in messages:
        console.print(message_block(message, names))
