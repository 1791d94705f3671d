from typing import Annotated

import typer

from gateway.cli.invocation import Invocation
from gateway.cli.registry import BotName, Commands
from gateway.cli.showing.links import origin_of
from gateway.cli.terminal.output import Table, remark
from gateway.cli.topics import Topic
from gateway.client import Client
from gateway.protocol import Done
from harness.audiences.records import Access
from harness.chat_api.records import ApiTokenList, NewApiToken

commands = Commands(
    "api-token", "Let apps that speak OpenAI's API talk to a bot.", topic=Topic.PLATFORMS
)

Name = Annotated[str, typer.Argument(metavar="NAME", help="What it is for, such as open-webui.")]


@commands.add("create")
async def create(
    cli: Invocation,
    client: Client,
    bot: BotName,
    name: Name,
    access: Annotated[
        Access, typer.Option(help="What the bot may see and use for its holder.")
    ] = Access.GUEST,
) -> None:
    """Make a token that opens /v1 to one bot, and nothing else."""
    new = await client.call("api_token.create", NewApiToken, bot_id=bot, name=name, access=access)
    _show(cli, bot, new)


@commands.add("list")
async def list_(cli: Invocation, client: Client, bot: BotName) -> None:
    """List a bot's tokens, without their values."""
    found = await client.call("api_token.list", ApiTokenList, bot_id=bot)
    rows = [(t.name, t.access, "works" if t.works else "needs renewing") for t in found.tokens]
    cli.show(found, Table(rows, ["Name", "Access", "State"], f"{bot} has no API tokens."))


@commands.add("renew")
async def renew(cli: Invocation, client: Client, bot: BotName, name: Name) -> None:
    """Give a token a new value. Its conversations go on."""
    _show(cli, bot, await client.call("api_token.renew", NewApiToken, bot_id=bot, token_id=name))


@commands.add("revoke")
async def revoke(cli: Invocation, client: Client, bot: BotName, name: Name) -> None:
    """End a token, and close its conversations."""
    done = await client.call("api_token.revoke", Done, bot_id=bot, token_id=name)
    cli.show(done, f"The token {name} no longer works.")


def _show(cli: Invocation, bot: str, new: NewApiToken) -> None:
    """Only the value goes to standard output, so that a script can take it."""
    cli.show(new, new.token)
    if not cli.json:
        url = origin_of(cli.home)
        remark(
            f"This API key is shown only once. Use it with the base URL {url}/v1 and the model "
            f"{bot}.\nIts access is {new.access}. {new.access.meaning}"
        )
