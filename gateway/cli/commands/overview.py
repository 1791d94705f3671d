from functools import partial
from typing import Annotated

import typer

from gateway.cli.invocation import Invocation
from gateway.cli.registry import Commands, OnlyChannel
from gateway.cli.showing import explanation, outages
from gateway.cli.showing.names import Names
from gateway.cli.terminal.output import Table, counted, listed
from gateway.cli.topics import Topic
from gateway.client import Client
from gateway.protocol import Overview
from harness.bot_inbox.records import Why
from harness.errors import Refusal
from harness.overview.records import Today

commands = Commands(topic=Topic.WATCHING)


@commands.add("why")
async def why(
    cli: Invocation,
    client: Client,
    message: Annotated[
        str | None,
        typer.Argument(
            metavar="MESSAGE",
            help="A message's id; or a bot or a group, for your last message there.",
        ),
    ] = None,
    channel: OnlyChannel = None,
) -> None:
    """Explain why each bot did, or did not, answer a message.

    By default it is the last one that you wrote. `history` and `search` show the ids of others.
    """
    if message is None:
        found = await explanation.of_your_last(client, channel)
    elif channel is None:
        found = await _of_message_or_channel(client, message)
    else:
        found = await client.why(message, channel)
    cli.show(found, explanation.describe(cli, await Names.load(client, found), found))


@commands.add("overview")
async def overview(cli: Invocation, client: Client) -> None:
    """Show who is working, who waits for you, and today's activity."""
    found = await client.overview()
    names = await Names.load(client, found)
    tables = (_bots(found, names), "", _channels(found.today, names), "")
    cli.show(found, *tables, *_for_you(cli, found.today))


async def _of_message_or_channel(client: Client, word: str) -> Why:
    for explain in (client.why, partial(explanation.of_your_last, client)):
        try:
            return await explain(word)
        except Refusal as refusal:
            if refusal.code != "not-found":
                raise
    raise Refusal(
        "not-found",
        f"There is no message, bot or group {word!r}. `botharness history CHANNEL` shows ids.",
    )


def _bots(overview: Overview, names: Names) -> Table:
    phases = {each.bot_id: each.phase for each in overview.working}
    rows: list[tuple[object, ...]] = []
    for bot in overview.today.bots:
        phase = phases.pop(bot.bot_id, None)
        state = phase if phase and not (bot.paused or bot.outage) else outages.state(bot)
        waiting = f"; {counted(bot.needs_action, 'item')} for you" if bot.needs_action else ""
        tokens = f"{bot.counted_tokens:,} of {bot.daily_tokens:,}"
        rows.append((bot.name, bot.spending.calls, tokens, f"{state}{waiting}"))
    rows += [(names.bot(bot_id), 0, 0, phase) for bot_id, phase in phases.items()]
    return Table(rows, ["Bot", "Calls", "Tokens today", "State"], "No bot has worked today.")


def _channels(today: Today, names: Names) -> Table:
    rows = []
    for channel in today.channels:
        busiest = sorted(channel.bot_messages.items(), key=lambda pair: -pair[1])
        by_bots = listed(f"{count:,} by {names.bot(bot_id)}" for bot_id, count in busiest)
        rows.append((names.channel(channel.channel_id), channel.human_messages, by_bots))
    return Table(rows, ["Channel", "Yours", "Bots' messages"], "Nobody has written today.")


def _for_you(cli: Invocation, today: Today) -> list[str]:
    counts = today.counts
    lines = [
        (counts.needs_action, "item", "to act on", ["inbox"]),
        (counts.unread_mentions, "mention", "unread", ["inbox", "mentions"]),
        (counts.unread, "message", "unread", ["inbox", "unread"]),
    ]
    return [
        f"{counted(count, noun)} {state}: {cli.command(*words)}"
        for count, noun, state, words in lines
        if count
    ] or ["Nothing needs you, and nothing is unread."]
