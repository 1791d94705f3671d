from typing import Annotated

import typer

from gateway.cli.invocation import Invocation
from gateway.cli.registry import Commands
from gateway.cli.setup import search_setup
from gateway.cli.terminal.asking import STDIN, read_text
from gateway.cli.topics import Topic
from gateway.client import Client
from harness.errors import Refusal
from harness.web_search.records import OPTIONS, SearchProvider, SearchSetup

commands = Commands(
    "web-search", "Pick the service that bots search the web with.", topic=Topic.WORK
)


@commands.add("set")
async def set_(
    cli: Invocation,
    client: Client,
    provider: Annotated[SearchProvider | None, typer.Argument(metavar="PROVIDER")] = None,
    base_url: Annotated[
        str | None, typer.Option(metavar="URL", help="The address of your SearXNG server.")
    ] = None,
    api_key_stdin: Annotated[
        bool, typer.Option("--api-key-stdin", help="Read the key from standard input.")
    ] = False,
    test: Annotated[bool, typer.Option(help="Try it with one search.")] = True,
) -> None:
    """Use brave, tavily, searxng or ddgs. On a terminal it asks for what you leave out."""
    if provider is None and not cli.interactive:
        raise Refusal("invalid-params", f"Name one of these: {', '.join(OPTIONS)}.")
    if not (provider := provider or search_setup.pick("Cancel")):
        raise Refusal("cancelled", "Nothing was changed.")
    key = read_text(STDIN) if api_key_stdin else None
    _show(cli, await search_setup.save(cli, client, provider, base_url, key, test=test))


@commands.add("show")
async def show(cli: Invocation, client: Client) -> None:
    """Say which service is in use. Its key is never shown."""
    _show(cli, await client.call("web_search.get", SearchSetup))


@commands.add("off")
async def off(cli: Invocation, client: Client) -> None:
    """Turn web search off, and delete its key."""
    _show(cli, await client.call("web_search.clear", SearchSetup))


def _show(cli: Invocation, setup: SearchSetup) -> None:
    again = cli.command("web-search", "set")
    if setup.provider is None:
        cli.show(setup, f"Bots cannot search the web. To pick a service, run `{again}`.")
        return
    where = f" at {setup.base_url}" if setup.base_url else ""
    missing = f" Its key is missing: run `{again}`." if setup.key_missing else ""
    cli.show(setup, f"Bots search the web with {OPTIONS[setup.provider].title}{where}.{missing}")
