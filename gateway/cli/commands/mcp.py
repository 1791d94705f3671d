import os
import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

from gateway.cli.invocation import Invocation
from gateway.cli.registry import BotName, Commands
from gateway.cli.terminal.asking import STDIN, ask_secret, read_text
from gateway.cli.terminal.output import Table, excerpt
from gateway.cli.topics import Topic
from gateway.client import Client
from gateway.protocol import Done
from harness.errors import Refusal
from harness.mcp.records import McpServer, McpServerList

commands = Commands("mcp", "Give bots the tools of MCP servers.", topic=Topic.WORK)

Option = typer.Option
Name = Annotated[str, typer.Argument(metavar="NAME", help="Your name for the server.")]


@dataclass(frozen=True)
class Options:
    """None means not given."""

    purpose: Annotated[str | None, Option(help="Tells the bot what the server is for.")] = None
    ask: Annotated[bool | None, Option(help="Make each call wait for your approval.")] = None
    timeout_seconds: Annotated[
        float | None, Option("--timeout", metavar="SECONDS", help="For one call; 300 at first.")
    ] = None
    only: Annotated[
        str | None, Option(metavar="TOOL,...", help="Offer only these tools; '' for all.")
    ] = None

    folders: Annotated[
        list[str] | None,
        Option("--folder", metavar="DIR", help="It may change this; '' for none. Repeatable."),
    ] = None
    read_folders: Annotated[
        list[str] | None,
        Option("--read-folder", metavar="DIR", help="It may read this; '' for none. Repeatable."),
    ] = None
    unconfined: Annotated[
        bool | None,
        Option(
            "--unconfined/--confined", help="Run it outside the sandbox, with all of your rights."
        ),
    ] = None

    def given(self) -> dict[str, object]:
        only = None if self.only is None else self.only.replace(",", " ").split()
        folders = {"folders": _whole(self.folders), "read_folders": _whole(self.read_folders)}
        return {k: v for k, v in {**vars(self), "only": only, **folders}.items() if v is not None}


@commands.add("add")
async def add(
    cli: Invocation,
    client: Client,
    bot: BotName,
    name: Name,
    server: Annotated[
        list[str], typer.Argument(metavar="URL | -- COMMAND...", help="Where the server is.")
    ],
    options: Options,
    env: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Copy this variable of your shell, or ask for it. Repeatable."),
    ] = None,
    header: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Ask for this header, or read a line of input. Repeatable."),
    ] = None,
    machine: Annotated[
        str | None, Option(metavar="NAME", help="Run the command there. Give whole paths.")
    ] = None,
    replace: Annotated[bool, Option("--replace", help="Replace the one of this name.")] = False,
) -> None:
    """Add a server, and connect once to list its tools.

    A command runs in the sandbox, with the network and a folder of its own. Of your files it sees
    only those in the command, and the folders that you name.
    """
    variables = {each: os.environ[each] for each in env or () if each in os.environ}
    variables |= _values(cli, [each for each in env or () if each not in variables])
    where = {"command": server, "machine": machine} if machine else _where(server)
    params = {"env": variables, "headers": _values(cli, header or []), **where}
    added = await client.call(
        "mcp.add", McpServer, bot_id=bot, name=name, replace=replace, **params, **options.given()
    )
    _show(cli, added, f"Added {name}.")


@commands.add("list")
async def list_(cli: Invocation, client: Client, bot: BotName) -> None:
    """List a bot's servers. Secrets are never shown."""
    listed = await client.call("mcp.list", McpServerList, bot_id=bot)
    rows = [
        (
            each.name,
            each.origin or shlex.join(each.command),
            each.confinement if each.command else "",
            len(each.offer.tools),
            "yes" if each.ask else "no",
            ", ".join(each.secret_names),
        )
        for each in listed.servers
    ]
    empty = f"There are none. See `{cli.command('mcp', 'add', '--help')}`."
    cli.show(listed, Table(rows, ["Name", "Server", "Runs", "Tools", "Asks", "Secrets"], empty))


@commands.add("test")
async def test(cli: Invocation, client: Client, bot: BotName, name: Name) -> None:
    """Connect to a server, and take over the tools that it lists now."""
    server = await client.call("mcp.refresh", McpServer, bot_id=bot, name=name)
    _show(cli, server, f"{name} answered.")


@commands.add("update")
async def update(
    cli: Invocation, client: Client, bot: BotName, name: Name, options: Options
) -> None:
    """Change a server's options. To change its address or secrets, use `add --replace`."""
    server = await client.call("mcp.update", McpServer, bot_id=bot, name=name, **options.given())
    _show(cli, server, f"Updated {name}.")


@commands.add("remove")
async def remove(cli: Invocation, client: Client, bot: BotName, name: Name) -> None:
    """Remove a server, its secrets and its own folder."""
    cli.show(await client.call("mcp.remove", Done, bot_id=bot, name=name), f"Removed {name}.")


def _whole(paths: list[str] | None) -> list[str] | None:
    return [str(Path(each).expanduser().absolute()) for each in paths if each] if paths else None


def _where(words: list[str]) -> dict[str, object]:
    """The host may have another folder and another PATH than this shell."""
    program, *arguments = words
    if "://" in program and not arguments:
        return {"url": program}
    found = shutil.which(program)
    command = [str(Path(found).absolute()) if found else program, *arguments]
    return {"command": command, "cwd": str(Path.cwd())}


def _values(cli: Invocation, names: list[str]) -> dict[str, str]:
    """No secret is taken from the command line, which other users and the history can see."""
    if any("=" in name or ":" in name for name in names):
        raise Refusal(
            "invalid-params", "Give --env and --header only a name. The value is asked for."
        )
    if cli.interactive:
        return {name: ask_secret(f"{name} (hidden)") for name in names}
    lines = read_text(STDIN).splitlines() if names else []
    if len(lines) != len(names):
        raise Refusal("invalid-params", f"Pipe in one line for each of: {', '.join(names)}.")
    return dict(zip(names, map(str.strip, lines), strict=True))


def _show(cli: Invocation, server: McpServer, headline: str) -> None:
    offer = server.offer
    rows = [(tool.name, excerpt(tool.spec.description)) for tool in offer.tools]
    rows += [(each.name, f"Left out. {each.reason}") for each in offer.left_out]
    unknown = set(server.only).difference(name for name, _ in rows)
    rows += [(name, "The server has no such tool.") for name in sorted(unknown)]
    if server.command:
        headline += f" It runs {server.confinement}."
    cli.show(server, headline, Table(rows, ["Tool", "Description"], "It offers no tools."))
