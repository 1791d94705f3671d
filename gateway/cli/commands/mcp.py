import os
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

from gateway.cli.invocation import Invocation
from gateway.cli.registry import BotName, Commands
from gateway.cli.setup.mcp_import import Import, with_whole_program
from gateway.cli.setup.mcp_sign_in import sign_in
from gateway.cli.terminal.asking import STDIN, ask_secret, read_text
from gateway.cli.terminal.output import Table, counted, excerpt, remark
from gateway.cli.topics import Topic
from gateway.client import Client
from gateway.protocol import Done
from harness.errors import Refusal
from harness.mcp.records import McpServer, McpServerList

commands = Commands("mcp", "Give bots the tools of MCP servers.", topic=Topic.WORK)

_SIGN_INS = {None: "", "needed": "needs a sign-in", "done": "signed in", "lapsed": "sign-in lapsed"}

Option = typer.Option
Name = Annotated[str, typer.Argument(metavar="NAME", help="Your name for the server.")]
Env = Annotated[
    list[str] | None,
    Option(metavar="NAME", help="Copy this variable of your shell, or ask for it. Repeatable."),
]
Machine = Annotated[
    str | None, Option(metavar="NAME", help="Run the command there. Give whole paths.")
]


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
    env: Env = None,
    header: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Ask for this header, or read a line of input. Repeatable."),
    ] = None,
    machine: Machine = None,
    replace: Annotated[bool, Option("--replace", help="Replace the one of this name.")] = False,
) -> None:
    """Add a server, and connect once to list its tools.

    A command runs in the sandbox, with the network and a folder of its own. Of your files it sees
    only those in the command, and the folders that you name.
    """
    variables = _variables(cli, env or [])
    where = {"command": server, "machine": machine} if machine else _where(server)
    params = {"env": variables, "headers": _values(cli, header or []), **where}
    added = await client.call(
        "mcp.add", McpServer, bot_id=bot, name=name, replace=replace, **params, **options.given()
    )
    _show(cli, await _signed_in(cli, client, bot, added), f"Added {name}.")


@commands.add("import")
async def import_(
    cli: Invocation,
    client: Client,
    bot: BotName,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The JSON, or - for stdin.")],
    options: Options,
    server: Annotated[
        list[str] | None, Option(metavar="NAME", help="Only this one of the file. Repeatable.")
    ] = None,
    env: Env = None,
    machine: Machine = None,
    replace: Annotated[bool, Option("--replace", help="Replace those of the same name.")] = False,
) -> None:
    """Add the servers of an mcpServers block: from a README, Claude, Cursor or VS Code.

    What the file leaves open, such as <YOUR_TOKEN>, is asked for. The options go for each server.
    """
    given = options.given() | {"replace": replace} | ({"machine": machine} if machine else {})
    done = await Import(cli, client, bot, file, given, _variables(cli, env or [])).run(server or [])
    for place, added in enumerate(done.added):
        try:
            done.added[place] = await _signed_in(cli, client, bot, added)
        except Refusal as refusal:
            remark(refusal.message)
    lines = [f"Skipped {each.name}. {each.why}" for each in done.skipped]
    lines += [f"Could not add {each.name}. {cli.adapt(each.why)}" for each in done.failed]
    cli.show(done, *lines, f"Added {counted(len(done.added), 'server')}.")
    if done.failed:
        raise typer.Exit(1)


@commands.add("sign-in")
async def sign_in_(
    cli: Invocation,
    client: Client,
    bot: BotName,
    name: Name,
    client_id: Annotated[
        str, Option(metavar="ID", help="Of an app that you registered, if the server needs one.")
    ] = "",
    client_secret: Annotated[
        bool, Option("--client-secret", help="Ask for that app's secret, or read a line of input.")
    ] = False,
) -> None:
    """Sign in to a remote server with OAuth, in a browser on any computer."""
    secret = _values(cli, ["Client secret"] * client_secret).get("Client secret", "")
    server = await sign_in(cli, client, bot, name, client_id=client_id, client_secret=secret)
    _show(cli, server, f"Signed in to {name}.")


@commands.add("list")
async def list_(cli: Invocation, client: Client, bot: BotName) -> None:
    """List a bot's servers. Secrets are never shown."""
    listed = await client.call("mcp.list", McpServerList, bot_id=bot)
    rows = [
        (
            each.name,
            each.origin or shlex.join(each.command),
            each.confinement if each.command else _SIGN_INS[each.sign_in],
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
    """The host may run in another folder than this shell."""
    if "://" in words[0] and len(words) == 1:
        return {"url": words[0]}
    return {"command": with_whole_program(words), "cwd": str(Path.cwd())}


async def _signed_in(cli: Invocation, client: Client, bot: str, added: McpServer) -> McpServer:
    if added.sign_in_asked_at is None:
        return added
    command = cli.command("mcp", "sign-in", bot, added.name)
    cli.tell(f"{added.name} needs you to sign in. You can do that at any time with `{command}`.")
    return await sign_in(cli, client, bot, added.name) if cli.interactive else added


def _variables(cli: Invocation, names: list[str]) -> dict[str, str]:
    found = {each: os.environ[each] for each in names if each in os.environ}
    return found | _values(cli, [each for each in names if each not in found])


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
    rows += [(name, "The server has no such tool.") for name in sorted(unknown) if offer.digest]
    if server.command:
        headline += f" It runs {server.confinement}."
    cli.show(
        server,
        headline,
        Table(
            rows,
            ["Tool", "Description"],
            "It has no tools yet." if server.sign_in == "needed" else "It offers no tools.",
        ),
    )
