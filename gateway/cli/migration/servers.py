"""MCP servers."""

import re

import msgspec

from gateway.cli.migration.records import Found, FoundServer
from gateway.cli.migration.settings import Variables
from harness.loose import Settings
from harness.mcp import importing
from harness.mcp.placeholders import Filler

_PLAIN_URL = re.compile(r"https?://[^/@?#]+(/(mcp|sse|api|v\d))*/?")


def take(found: Found, servers: Settings, variables: Variables) -> None:
    for name, server in servers.items():
        entry = importing.entry(name, server, Filler({}, variables.named, {}))
        if entry.obstacle or entry.blanks:
            needs = ", ".join(blank.name for blank in entry.blanks)
            unset = f"It needs a value for {needs}. Set that, and run this again."
            found.leave(f"MCP server {name}", entry.obstacle or unset)
            continue
        set_up = entry.set_up
        if set_up.ask:
            found.leave(f"The filter on the tools of {name}", "Each call asks for approval.")
        if entry.folders:
            why = "It runs in the sandbox. Use `botharness mcp update BOT NAME --folder DIR`."
            found.leave(f"The folders of {name}", why)
        if server["auth"].text == "oauth":
            found.leave(f"The sign-in to {name}", "Use `botharness mcp sign-in BOT NAME`.")
        is_plain = not set_up.url or _PLAIN_URL.fullmatch(set_up.url)
        has_secrets = bool(set_up.env or set_up.headers or set_up.private_words or not is_plain)
        params = msgspec.structs.asdict(set_up)
        found.servers.append(FoundServer(name, entry.shown, has_secrets, params))
