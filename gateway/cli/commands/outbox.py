from typing import Annotated

import typer

from gateway.cli.invocation import Invocation
from gateway.cli.registry import Commands, Cursor, Limit, OnlyBot
from gateway.cli.showing.names import Names
from gateway.cli.terminal.output import Table, excerpt, when
from gateway.cli.topics import Topic
from gateway.client import Client
from harness.providers.records import Intent, IntentPage, Settlement

commands = Commands(
    "outbox", "See what bots sent to other platforms.", lists_by_default=True, topic=Topic.PLATFORMS
)


@commands.add("list")
async def list_(
    cli: Invocation, client: Client, bot: OnlyBot = None, limit: Limit = 20, cursor: Cursor = None
) -> None:
    """List the sends, newest first."""
    page = await client.call("outbox.list", IntentPage, bot_id=bot, limit=limit, cursor=cursor)
    names = await Names.load(client, page)
    rows = [
        (
            i.intent_id,
            when(i.created_at),
            names.bot(i.bot_id),
            i.conversation_id,
            i.state,
            _about(i),
        )
        for i in page.intents
    ]
    headers = ["No.", "Time", "Bot", "To", "State", "Text"]
    cli.show(page, Table(rows, headers, "Nothing has been sent.", page.cursor))


@commands.add("settle")
async def settle(
    cli: Invocation,
    client: Client,
    number: Annotated[int, typer.Argument(metavar="NUMBER")],
    how: Annotated[
        Settlement, typer.Argument(metavar="HOW", help="arrived, send-again or abandon.")
    ],
) -> None:
    """Decide on a send whose outcome is unknown, or that failed."""
    intent = await client.call("outbox.settle", Intent, intent_id=number, how=how)
    cli.show(intent, f"Send {number} is now {intent.state}.")


def _about(intent: Intent) -> str:
    text = excerpt(intent.text) or "(a file)"
    return f"{text} [{intent.detail}]" if intent.detail else text
