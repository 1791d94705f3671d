from enum import StrEnum
from typing import Annotated

import typer

from gateway.cli.invocation import Invocation
from gateway.cli.registry import BotName, Commands, OnlyChannel
from gateway.cli.showing.names import Names
from gateway.cli.terminal.output import Table
from gateway.cli.topics import Topic
from gateway.client import Client
from gateway.protocol import Done
from harness.attention.records import Delivery, Mode, SourceClass, Trigger
from harness.errors import Refusal
from harness.messaging.records import HUMAN

commands = Commands(
    "trigger", "Wake a bot for a keyword, an author or a Channel.", topic=Topic.BOTS
)

TriggerName = Annotated[str, typer.Argument(metavar="NAME", help="The trigger's name.")]


class Strength(StrEnum):
    ALL = Mode.ALL
    DIGEST = Mode.DIGEST
    MENTIONS = Mode.MENTIONS


@commands.add("add")
async def add(
    cli: Invocation,
    client: Client,
    bot: BotName,
    name: TriggerName,
    keywords: Annotated[
        list[str] | None,
        typer.Option(
            "--keyword", "-k", metavar="TEXT", help="A word or phrase. Of several, one is enough."
        ),
    ] = None,
    channel: OnlyChannel = None,
    author: Annotated[str | None, typer.Option(metavar="BOT", help="Only from this bot.")] = None,
    mine: Annotated[bool, typer.Option("--mine", help="Only from you.")] = False,
    source: Annotated[
        SourceClass | None,
        typer.Option(metavar="SOURCE", help="Only from this source of `attention show`."),
    ] = None,
    mode: Annotated[Strength, typer.Option(help="How a match is treated.")] = Strength.ALL,
    delivery: Annotated[
        Delivery, typer.Option(help="Reach a busy bot at its next step, or its next turn.")
    ] = Delivery.TURN,
) -> None:
    """Add a trigger, or replace the one of that name.

    A message must meet all its conditions. A trigger never makes a bot hear less.
    """
    if author and mine:
        raise Refusal("invalid-params", "Give either --author or --mine, not both.")
    trigger = await client.call(
        "trigger.set",
        Trigger,
        bot_id=bot,
        name=name,
        source_class=source,
        channel_id=channel,
        author_id=HUMAN.id if mine else author,
        keywords=keywords or (),
        mode=mode,
        delivery=delivery,
    )
    matches = _conditions(await Names.load(client, trigger), trigger)
    cli.show(trigger, f"{bot} now has the trigger {name} ({mode}), for what comes {matches}.")


@commands.add("list")
async def list_(cli: Invocation, client: Client, bot: BotName) -> None:
    """List a bot's triggers."""
    triggers = (await client.attention(bot)).triggers
    names = await Names.load(client, triggers)
    rows = [(t.name, t.mode, t.delivery, _conditions(names, t)) for t in triggers]
    table = Table(rows, ["Name", "Mode", "Delivery", "For what comes"], f"{bot} has no triggers.")
    cli.show({"triggers": triggers}, table)


@commands.add("remove")
async def remove(cli: Invocation, client: Client, bot: BotName, name: TriggerName) -> None:
    """Remove a trigger."""
    done = await client.call("trigger.remove", Done, bot_id=bot, name=name)
    cli.show(done, f"Removed {bot}'s trigger {name}.")


def _conditions(names: Names, trigger: Trigger) -> str:
    parts = []
    if trigger.source_class:
        parts.append(f"as {trigger.source_class}")
    if trigger.author_id:
        parts.append(
            f"from {'you' if trigger.author_id == HUMAN.id else names.bot(trigger.author_id)}"
        )
    if trigger.channel_id:
        parts.append(f"in {names.channel(trigger.channel_id)}")
    if trigger.keywords:
        parts.append("with " + " or ".join(f"“{keyword}”" for keyword in trigger.keywords))
    return " ".join(parts)
