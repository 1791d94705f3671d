from pathlib import Path
from typing import Annotated

import typer

from gateway.cli.invocation import Invocation
from gateway.cli.registry import BotName, Commands, OnlyBot
from gateway.cli.showing.names import Names
from gateway.cli.terminal.output import Table, when
from gateway.cli.topics import Topic
from gateway.client import Client
from gateway.protocol import Done
from harness.access.records import Grant, GrantList

commands = Commands(
    "workspace", "Give bots folders to work in.", lists_by_default=True, topic=Topic.WORK
)

Folder = Annotated[Path, typer.Argument(metavar="FOLDER")]


@commands.add("grant")
async def grant(
    cli: Invocation,
    client: Client,
    bot: BotName,
    folder: Folder,
    orchestrator_writes: Annotated[
        bool | None,
        typer.Option(
            help="Whether the bot itself writes there, as its Assignments do. It does in a newly "
            "granted folder; one that it has keeps its setting."
        ),
    ] = None,
    request: Annotated[
        str | None, typer.Option(metavar="ITEM", help="The bot's request that this answers.")
    ] = None,
) -> None:
    """Let a bot and its Assignments read and change a folder."""
    granted = await client.call(
        "workspace.grant",
        Grant,
        bot_id=bot,
        path=_in_full(folder),
        orchestrator_writes=orchestrator_writes,
        item_id=request,
    )
    undo = cli.command("workspace", "revoke", bot, granted.path)
    allowed = (
        f"{bot} can work in {granted.path}."
        if granted.orchestrator_writes
        else f"{bot} can read {granted.path}, and only its Assignments can change it."
    )
    if granted.unmapped:
        confirm = cli.command("backup", "map", granted.grant_id, granted.path)
        allowed = f"Saved. The folder is closed since the restore, until you run `{confirm}`."
    else:
        allowed += f" To end that, run `{undo}`."
    cli.show(granted, allowed)


@commands.add("list")
async def list_(cli: Invocation, client: Client, bot: OnlyBot = None) -> None:
    """List the folders that bots have been given."""
    found = await client.call("workspace.list", GrantList, bot_id=bot)
    names = await Names.load(client, found)
    rows = [
        (
            names.bot(each.bot_id),
            "nobody, until `backup map`"
            if each.unmapped
            else "bot and Assignments"
            if each.orchestrator_writes
            else "Assignments",
            when(each.granted_at),
            each.path,
        )
        for each in found.grants
    ]
    cli.show(found, Table(rows, ["Bot", "Written by", "Since", "Folder"], "No folder is granted."))


@commands.add("revoke")
async def revoke(cli: Invocation, client: Client, bot: BotName, folder: Folder) -> None:
    """Take a folder back. The Assignments that work in it stop at once."""
    path = _in_full(folder)
    done = await client.call("workspace.revoke", Done, bot_id=bot, grant_id=path)
    cli.show(done, f"{bot} no longer has {path}.")


def _in_full(folder: Path) -> str:
    return str(folder.expanduser().resolve())
