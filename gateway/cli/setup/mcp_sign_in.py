"""Signing in to a remote MCP server, in a browser on this computer or on any other."""

import os
import sys
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from functools import partial

import trio

from gateway.cli.invocation import Invocation
from gateway.cli.showing.handover import open_in_browser
from gateway.cli.showing.links import origin_of
from gateway.cli.terminal.output import remark
from gateway.client import Client
from gateway.client.background import open_background
from harness.errors import Refusal
from harness.mcp.records import McpServer, McpSignInLink

_STEPS = """Open this link in a browser, on any computer, and sign in to {name}:

{url}

If the browser then cannot load its page, paste that page's address here, and press Enter."""


async def sign_in(cli: Invocation, client: Client, bot: str, name: str, **app: str) -> McpServer:
    """Ends when the browser reaches the host or its address is pasted, whichever comes first."""
    origin = origin_of(cli.home)
    which = {"bot_id": bot, "name": name}
    link = await client.call("mcp.sign_in", McpSignInLink, origin=origin, **which, **app)
    remark(_STEPS.format(name=name, url=link.url))
    finish = partial(client.call, "mcp.finish_sign_in", McpServer, **which)

    async def take_addresses() -> None:
        async with aclosing(_lines()) as lines:
            async for line in lines:
                try:
                    await finish(address=line)
                except Refusal as refusal:
                    if refusal.code == "invalid-params":  # Any other ends the wait too.
                        remark(refusal.message)

    async with open_background() as nursery:
        nursery.start_soon(take_addresses)
        if cli.interactive and _has_screen():
            nursery.start_soon(open_in_browser, link.url)
        return await finish()


async def _lines() -> AsyncGenerator[str]:
    """Of standard input. A thread would go on reading, and take what is typed next."""
    rest, more = b"", b" "
    while more:
        with suppress(PermissionError):  # A file cannot be waited for, and need not be.
            await trio.lowlevel.wait_readable(sys.stdin)
        more = os.read(sys.stdin.fileno(), 65536)
        *lines, rest = (rest + (more or b"\n")).split(b"\n")
        for line in filter(bytes.strip, lines):
            yield line.decode(errors="replace")


def _has_screen() -> bool:
    """Without one, `webbrowser` would start a text browser in this terminal."""
    if sys.platform == "darwin":
        return "SSH_CONNECTION" not in os.environ
    return bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))
