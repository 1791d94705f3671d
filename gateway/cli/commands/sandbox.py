from typing import Annotated

import typer

from gateway.cli.invocation import Invocation
from gateway.cli.registry import Commands, OnlyBot
from gateway.cli.showing.names import Names
from gateway.cli.terminal.output import Table, excerpt
from gateway.cli.topics import Topic
from gateway.client import Client
from gateway.protocol import Done
from harness.sandbox.records import SandboxLink, SandboxList

commands = Commands(
    "sandbox", "Open, keep and stop what bots run.", lists_by_default=True, topic=Topic.WORK
)

Whose = Annotated[str, typer.Argument(metavar="SESSION", help="As `sandbox list` gives it.")]


@commands.add("list")
async def list_(cli: Invocation, client: Client, bot: OnlyBot = None) -> None:
    """List the sandboxes in which something runs."""
    found = await client.call("sandbox.list", SandboxList, bot_id=bot)
    names = await Names.load(client, found)
    rows = [
        (
            each.session_id,
            names.bot(each.bot_id),
            " ".join(map(str, each.ports)),
            "yes" if each.kept else "no",
            excerpt("; ".join(each.commands), 200),
        )
        for each in found.sandboxes
    ]
    headers = ["Session", "Bot", "Ports", "Kept", "Commands"]
    cli.show(found, Table(rows, headers, "Nothing runs in a sandbox."))


@commands.add("open")
async def open_(
    cli: Invocation,
    client: Client,
    session: Whose,
    port: Annotated[int, typer.Argument(metavar="PORT")],
) -> None:
    """Print a link to a server in a sandbox, for a browser on the host's machine."""
    link = await client.call("sandbox.open", SandboxLink, session_id=session, port=port)
    cli.show(link, link.url)


@commands.add("keep")
async def keep(
    cli: Invocation,
    client: Client,
    session: Whose,
    off: Annotated[bool, typer.Option("--off", help="Let it end with its work again.")] = False,
) -> None:
    """Let a sandbox run on after its Assignment has ended."""
    done = await client.call("sandbox.keep", Done, session_id=session, keep=not off)
    stop = cli.command("sandbox", "stop", session)
    cli.show(done, "It ends with its work." if off else f"It is kept. To end it, run `{stop}`.")


@commands.add("stop")
async def stop(cli: Invocation, client: Client, session: Whose) -> None:
    """Kill all that runs in a sandbox."""
    cli.show(await client.call("sandbox.stop", Done, session_id=session), "It has stopped.")
