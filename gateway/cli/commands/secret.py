from typing import Annotated

import typer

from gateway.cli.invocation import Invocation
from gateway.cli.registry import BotName, Commands
from gateway.cli.terminal.asking import STDIN, ask_secret, read_text
from gateway.cli.terminal.output import Table
from gateway.cli.topics import Topic
from gateway.client import Client
from gateway.protocol import Done
from harness.access.records import SecretList, SecretSummary
from harness.errors import require

commands = Commands(
    "secret", "Give bots tokens and passwords that they use and never see.", topic=Topic.WORK
)

Name = Annotated[str, typer.Argument(metavar="NAME", help="As a variable, such as GITHUB_TOKEN.")]


@commands.add("set")
async def set_(
    cli: Invocation,
    client: Client,
    bot: BotName,
    name: Name,
    host: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Send it only to this host. Repeat for more."),
    ] = None,
    any_host: Annotated[
        bool, typer.Option("--any-host", help="Drop the hosts that it has had so far.")
    ] = False,
) -> None:
    """Give a bot a secret. The value is asked for, or read from standard input."""
    require(not (host and any_host), "Give --host or --any-host, not both.")
    value = ask_secret("Value (hidden)") if cli.interactive else read_text(STDIN)
    hosts = [] if any_host else host or None
    secret = await client.call(
        "secret.set", SecretSummary, bot_id=bot, name=name, value=value, hosts=hosts
    )
    where = f", only for {', '.join(secret.hosts)}" if secret.hosts else ""
    cli.show(secret, f"{bot} has the secret {name}{where}.")


@commands.add("list")
async def list_(cli: Invocation, client: Client, bot: BotName) -> None:
    """List a bot's secrets, without their values."""
    found = await client.call("secret.list", SecretList, bot_id=bot)
    rows = [(s.name, " ".join(s.hosts) or "(any)", " ".join(s.audience_ids)) for s in found.secrets]
    cli.show(found, Table(rows, ["Name", "Hosts", "Members"], f"{bot} has no secrets."))


@commands.add("share")
async def share(
    cli: Invocation,
    client: Client,
    bot: BotName,
    name: Name,
    audience: Annotated[str, typer.Argument(metavar="AUDIENCE", help="From `audience list`.")],
    off: Annotated[bool, typer.Option("--off", help="Take it back.")] = False,
) -> None:
    """Let a member's Sessions use a secret too."""
    secret = await client.call(
        "secret.share", SecretSummary, bot_id=bot, name=name, audience_id=audience, shared=not off
    )
    cli.show(secret, f"That member {'no longer has' if off else 'has'} {name}.")


@commands.add("delete")
async def delete(cli: Invocation, client: Client, bot: BotName, name: Name) -> None:
    """Remove a secret."""
    done = await client.call("secret.delete", Done, bot_id=bot, name=name)
    cli.show(done, f"{bot} no longer has {name}.")
