from typing import Annotated

import typer

from gateway.cli.invocation import Invocation
from gateway.cli.registry import BotName, Commands
from gateway.cli.terminal.output import Table, remark
from gateway.cli.topics import Topic
from gateway.client import Client
from gateway.protocol import Done
from harness.bots.records import Bot
from harness.plugins.records import Plugin, PluginList

commands = Commands("plugin", "Give bots the tools of Python packages.", topic=Topic.WORK)

Name = Annotated[str, typer.Argument(metavar="NAME", help="From `plugin list`.")]


@commands.add("list")
async def list_(cli: Invocation, client: Client) -> None:
    """List the installed plugins, with their tools and who has them."""
    found = await client.call("plugin.list", PluginList)
    rows = [
        (
            each.name,
            each.package,
            _tools(each),
            each.offer.open_to if each.offer else "",
            ", ".join([_user(each, await client.bot(bot_id)) for bot_id in each.bot_ids]),
        )
        for each in found.plugins
    ]
    headings = ["Name", "Package", "Tools", "Open to", "Bots"]
    cli.show(found, Table(rows, headings, "No plugin is installed."))
    for each in found.plugins:
        if each.problem and not cli.json:
            remark(" ".join(filter(None, (each.problem, each.on_host))))


@commands.add("enable")
async def enable(cli: Invocation, client: Client, bot: BotName, name: Name) -> None:
    """Give a bot a plugin's tools. They run with all the rights of the host's account."""
    plugin = await client.call("plugin.enable", Plugin, bot_id=bot, name=name)
    assert plugin.offer
    who = {"home": "only for you", "member": "for you and members", "guest": "also for guests"}
    secrets = ", ".join(plugin.offer.secrets)
    gets = f" It gets these secrets of the bot: {secrets}." if secrets else ""
    cli.show(plugin, f"{bot} can use {_tools(plugin)}, {who[plugin.offer.open_to]}.{gets}")


@commands.add("disable")
async def disable(cli: Invocation, client: Client, bot: BotName, name: Name) -> None:
    """Take a plugin's tools from a bot."""
    done = await client.call("plugin.disable", Done, bot_id=bot, name=name)
    cli.show(done, f"{bot} no longer has {name}.")


def _user(plugin: Plugin, bot: Bot) -> str:
    """With what holds for it, where that is not what the package offers now."""
    own = plugin.open_to_by_bot.get(bot.bot_id)
    if plugin.offer is None or own is plugin.offer.open_to:
        return bot.name
    return f"{bot.name} ({f'open to {own}' if own else 'enable it again'})"


def _tools(plugin: Plugin) -> str:
    return ", ".join(tool.name for tool in plugin.offer.tools) if plugin.offer else "(broken)"
