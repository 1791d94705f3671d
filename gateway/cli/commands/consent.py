from typing import Annotated

import typer

from gateway.cli.invocation import Invocation
from gateway.cli.registry import Commands
from gateway.cli.terminal.output import excerpt
from gateway.cli.topics import Topic
from gateway.client import Client
from harness.access import prefixes
from harness.access.records import Approval, Remember

commands = Commands(topic=Topic.MESSAGES)

Number = Annotated[
    str, typer.Argument(metavar="NUMBER", help="As the request for approval gives it.")
]


@commands.add("allow")
async def allow(
    cli: Invocation,
    client: Client,
    number: Number,
    remember: Annotated[
        Remember | None,
        typer.Option(help="Also allow this very input (exact), or any like it (broad), from now."),
    ] = None,
    prefix: Annotated[
        str | None,
        typer.Option(metavar="WORDS", help="Also allow commands that begin so, from now."),
    ] = None,
) -> None:
    """Let a bot do what it asked approval for."""
    allowed = await client.call(
        "approval.decide", Approval, item_id=number, allow=True, remember=remember, prefix=prefix
    )
    cli.show(allowed, f"Allowed: {excerpt(prefixes.shown(allowed.input), 200)}")


@commands.add("deny")
async def deny(cli: Invocation, client: Client, number: Number) -> None:
    """Refuse what a bot asked approval for."""
    denied = await client.call("approval.decide", Approval, item_id=number, allow=False)
    cli.show(denied, f"Denied: {excerpt(prefixes.shown(denied.input), 200)}")
