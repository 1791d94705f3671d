from typing import Annotated

import typer

from gateway.cli.invocation import Invocation
from gateway.cli.registry import BotName, Commands, Cursor, Limit, Yes
from gateway.cli.showing.trails import show_trail
from gateway.cli.topics import Topic
from gateway.client import Client
from harness.computer.records import SCREEN, ComputerStatus
from harness.devices.records import DeviceAuditPage

commands = Commands("computer", "Let bots operate a desktop.", topic=Topic.WORK)

_TARGET = "`sandbox`, as at first, or `machine:NAME`, or `screen` for your own."


@commands.add("on")
async def on(
    cli: Invocation,
    client: Client,
    bot: BotName,
    target: Annotated[str | None, typer.Option(metavar="WHERE", help=_TARGET)] = None,
    yes: Yes = False,
) -> None:
    """Give a bot Computer Access, or change its target. Each Session still asks you once."""
    if target == SCREEN:
        warning = f"On your screen, {bot} can see and do all that you can, with no sandbox."
        cli.require_consent(warning, "Let it?", yes=yes)
    await _call(cli, client, "set_access", bot, enabled=True, target=target)


@commands.add("off")
async def off(cli: Invocation, client: Client, bot: BotName) -> None:
    """Take Computer Access away, cancel the bot's calls and end its desktop."""
    await _call(cli, client, "set_access", bot, enabled=False)


@commands.add("status")
async def status(cli: Invocation, client: Client, bot: BotName) -> None:
    """Show a bot's Computer Access."""
    await _call(cli, client, "status", bot)


@commands.add("pause")
async def pause(cli: Invocation, client: Client, bot: BotName) -> None:
    """Keep the bot's hands off its desktop until you resume."""
    await _call(cli, client, "pause", bot)


@commands.add("resume")
async def resume(cli: Invocation, client: Client, bot: BotName) -> None:
    """Hand the desktop back to the bot."""
    await _call(cli, client, "resume", bot)


@commands.add("audit")
async def audit(
    cli: Invocation, client: Client, bot: BotName, limit: Limit = 50, cursor: Cursor = None
) -> None:
    """List what was done on a bot's desktop, newest first."""
    page = await client.call(
        "computer.audit", DeviceAuditPage, bot_id=bot, limit=limit, cursor=cursor
    )
    show_trail(cli, bot, page)


@commands.add("stop")
async def stop(cli: Invocation, client: Client, bot: BotName) -> None:
    """End a bot's desktop. Its home folder is kept, and the next call starts it again."""
    await _call(cli, client, "stop", bot)


@commands.add("reset")
async def reset(cli: Invocation, client: Client, bot: BotName, yes: Yes = False) -> None:
    """End a bot's desktop, and delete the home folder of its sandbox."""
    cli.require_consent(f"This deletes all files on {bot}'s desktop.", "Reset it?", yes=yes)
    await _call(cli, client, "stop", bot, erase=True)


async def _call(cli: Invocation, client: Client, method: str, bot: str, **params: object) -> None:
    found = await client.call(f"computer.{method}", ComputerStatus, bot_id=bot, **params)
    if not (allowed := found.access).enabled:
        return cli.show(found, "Computer Access is off.")
    state = "paused" if allowed.paused else "on"
    return cli.show(
        found,
        f"Computer Access is {state}, with the target {allowed.target}.",
        "The desktop is running." if found.running else "The bot's next call starts the desktop.",
    )
