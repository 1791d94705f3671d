from pathlib import Path
from typing import Annotated

import typer

from gateway.cli.invocation import Invocation
from gateway.cli.registry import BotName, Commands, Cursor, Limit, Yes
from gateway.cli.showing.links import origin_of
from gateway.cli.showing.names import Names
from gateway.cli.showing.trails import show_trail
from gateway.cli.terminal.output import Table, excerpt, when
from gateway.cli.topics import Topic
from gateway.client import Client
from gateway.protocol import Done
from harness.browser.records import (
    DEFAULT_PROFILE,
    BrowserExtensionList,
    BrowserPairing,
    BrowserProfileList,
    BrowserStatus,
)
from harness.devices.records import DeviceAuditPage

commands = Commands("browser", "Let bots use a real browser.", topic=Topic.WORK)

_SHARES = {
    "read": "one tab, to read",
    "control": "one tab, to control",
    "profile": "its whole profile",
}

Profile = Annotated[str, typer.Argument(metavar="PROFILE", help="A browser profile's name.")]


@commands.add("on")
async def on(
    cli: Invocation,
    client: Client,
    bot: BotName,
    private_host: Annotated[
        list[str] | None,
        typer.Option(
            metavar="HOST:PORT",
            help="A private address that it may open. Repeatable; replaces the list; '' for none.",
        ),
    ] = None,
    profile: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="Bots of one profile share its logins. NAME@MACHINE runs on a Machine.",
        ),
    ] = None,
) -> None:
    """Give a bot Browser Access, or change it. Each Session still asks you once."""
    params = {"enabled": True, "private_hosts": private_host or None, "profile": profile}
    _show(cli, await client.call("browser.set_access", BrowserStatus, bot_id=bot, **params))


@commands.add("off")
async def off(cli: Invocation, client: Client, bot: BotName) -> None:
    """Take Browser Access away, cancel the bot's calls and close its tabs."""
    _show(cli, await client.call("browser.set_access", BrowserStatus, bot_id=bot, enabled=False))


@commands.add("member")
async def member(
    cli: Invocation,
    client: Client,
    audience: Annotated[str, typer.Argument(metavar="AUDIENCE", help="From `audience list`.")],
    profile: Annotated[
        str | None, typer.Argument(metavar="[PROFILE]", help="Without one, it has no browser.")
    ] = None,
) -> None:
    """Let a member's conversation use a browser profile, with all the logins in it."""
    done = await client.call("browser.set_member", Done, audience_id=audience, profile=profile)
    has = f"the profile {profile}, while its bot has Browser Access" if profile else "no browser"
    cli.show(done, f"That conversation has {has}.")


@commands.add("status")
async def status(cli: Invocation, client: Client, bot: BotName) -> None:
    """Show a bot's Browser Access and tabs."""
    _show(cli, await client.call("browser.status", BrowserStatus, bot_id=bot))


@commands.add("pause")
async def pause(cli: Invocation, client: Client, bot: BotName) -> None:
    """Keep the bot's hands off its browser until you resume."""
    _show(cli, await client.call("browser.pause", BrowserStatus, bot_id=bot))


@commands.add("resume")
async def resume(cli: Invocation, client: Client, bot: BotName) -> None:
    """Hand the browser back to the bot."""
    _show(cli, await client.call("browser.resume", BrowserStatus, bot_id=bot))


@commands.add("audit")
async def audit(
    cli: Invocation, client: Client, bot: BotName, limit: Limit = 50, cursor: Cursor = None
) -> None:
    """List what was done in a bot's browser, newest first."""
    page = await client.call(
        "browser.audit", DeviceAuditPage, bot_id=bot, limit=limit, cursor=cursor
    )
    show_trail(cli, bot, page)


@commands.add("profiles")
async def profiles(cli: Invocation, client: Client) -> None:
    """List the browser profiles."""
    listed = await client.call("browser.profiles", BrowserProfileList)
    rows = [(p.name, len(p.bot_ids), "yes" if p.running else "no") for p in listed.profiles]
    cli.show(listed, Table(rows, ["Profile", "Bots", "Running"], "There are none."))


@commands.add("stop")
async def stop(cli: Invocation, client: Client, profile: Profile = DEFAULT_PROFILE) -> None:
    """End a profile's browser. Its logins are kept, and the next call starts it again."""
    done = await client.call("browser.stop", Done, name=profile)
    listed = await client.call("browser.profiles", BrowserProfileList)
    others = [
        f"{each.name} still is. To end it, run `{cli.command('browser', 'stop', each.name)}`."
        for each in listed.profiles
        if each.running
    ]
    cli.show(done, f"The profile {profile} is not running now.", *others)


@commands.add("reset")
async def reset(cli: Invocation, client: Client, profile: Profile, yes: Yes = False) -> None:
    """Delete a profile's logins and all else that sites stored."""
    cli.require_consent(f"This signs {profile} out of every site.", "Reset it?", yes=yes)
    cli.show(await client.call("browser.reset", Done, name=profile), f"{profile} is empty now.")


@commands.add("extension")
def extension(
    cli: Invocation,
    folder: Annotated[
        Path, typer.Argument(metavar="FOLDER", help="A new one, or its earlier one.")
    ],
) -> None:
    """Save the extension for your daily browser, or update it."""
    from gateway.extension import save

    save(folder := folder.absolute())
    cli.show(
        {"folder": str(folder)},
        "In Chrome or Edge, open chrome://extensions, turn on Developer mode, press Load unpacked "
        f"and choose {folder}. Then run `{cli.command('browser', 'pair')}`.",
    )


@commands.add("pair")
async def pair(
    cli: Invocation,
    client: Client,
    at: Annotated[
        str | None, typer.Option(metavar="URL", help="Where a proxy or tunnel serves this host.")
    ] = None,
) -> None:
    """Get a code that pairs the extension in your daily browser, once."""
    pairing = await client.call("browser.pair", BrowserPairing)
    code = f"{origin_of(cli.home, at)}#{pairing.code}"
    cli.show({"code": code}, "Paste this into the extension within ten minutes:", code)


@commands.add("paired")
async def paired(cli: Invocation, client: Client) -> None:
    """List the daily browsers that are paired."""
    listed = await client.call("browser.paired", BrowserExtensionList)
    names = await Names.load(client, listed)
    rows = [
        (
            each.extension_id,
            each.name,
            when(each.paired_at),
            "yes" if each.connected else "no",
            _SHARES[each.mode] if each.mode else "nothing",
            names.bot(each.bot_id) if each.bot_id else "",
        )
        for each in listed.extensions
    ]
    headings = ["Id", "Browser", "Paired", "Connected", "Shares", "With"]
    cli.show(listed, Table(rows, headings, "No browser is paired."))


@commands.add("unpair")
async def unpair(
    cli: Invocation,
    client: Client,
    extension_id: Annotated[str, typer.Argument(metavar="ID", help="From `browser paired`.")],
) -> None:
    """Void a daily browser's key, and end what it shares."""
    done = await client.call("browser.unpair", Done, extension_id=extension_id)
    cli.show(done, "That browser is no longer paired.")


@commands.add("unshare")
async def unshare(cli: Invocation, client: Client, bot: BotName) -> None:
    """Take back what your daily browser shares with a bot. The tabs stay open."""
    done = await client.call("browser.unshare", Done, bot_id=bot)
    cli.show(done, "Nothing is shared with it now.")


def _show(cli: Invocation, status: BrowserStatus) -> None:
    allowed = status.access
    if not allowed.enabled:
        return cli.show(status, "Browser Access is off.")
    lines = [
        f"Browser Access is {'paused' if allowed.paused else 'on'}, with the profile "
        f"{allowed.profile}.",
        f"Private hosts: {', '.join(allowed.private_hosts) or 'none'}.",
    ]
    if allowed.shared:
        lines.append(f"In its place, your daily browser shares {_SHARES[allowed.shared.mode]}.")
    elif status.program is None:
        lines.append("The host has no browser yet. Install Chrome, Chromium or Edge there.")
    rows = [
        (f"{tab.tab_id}{'*' * tab.current}", excerpt(tab.title), tab.url) for tab in status.tabs
    ]
    return cli.show(status, *lines, Table(rows, ["Tab", "Title", "URL"], "No tab is open."))
