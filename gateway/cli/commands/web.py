from typing import Annotated

import typer

from gateway.cli.invocation import Invocation
from gateway.cli.registry import Commands
from gateway.cli.showing.handover import open_in_browser
from gateway.cli.showing.links import sign_in_link
from gateway.cli.topics import Topic
from gateway.client import Client

commands = Commands(topic=Topic.FIRST)


@commands.add("open")
async def open_(
    cli: Invocation,
    client: Client,
    print_: Annotated[bool, typer.Option("--print", help="Only print the link.")] = False,
    at: Annotated[
        str | None, typer.Option(metavar="URL", help="Where a proxy serves this host.")
    ] = None,
) -> None:
    """Open the web client. Its link signs one browser in, and works once within ten minutes."""
    link = await sign_in_link(cli.home, client, at)
    cli.show({"url": link}, link)
    if not (print_ or cli.json):
        await open_in_browser(link)
