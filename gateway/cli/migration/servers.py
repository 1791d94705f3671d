"""MCP servers."""

import re
import shlex
from pathlib import Path

from gateway.cli.migration.records import Found, FoundServer
from gateway.cli.migration.settings import VARIABLE, Settings, Variables

_KEY_IN_A_COMMAND = re.compile(
    r"(?i)(key|token|secret|password|authorization|bearer)[=: ]|://[^/\s]*@|://\S*\?"
    r"|(?=[a-z]*\d)[a-z\d]{20}"
)
_PLAIN_URL = re.compile(r"https?://[^/@?#]+(/(mcp|api|v\d))*/?")


def take(found: Found, servers: Settings, variables: Variables) -> None:
    for given, server in servers.items():
        name = re.sub("[^a-z0-9]+", "-", given.lower()).strip("-")[:20] or "server"
        if why := _obstacle(server, variables) or (
            any(each.name == name for each in found.servers) and f"Another is called {name} here."
        ):
            found.leave(f"MCP server {given}", why)
            continue
        command, url = _command(server), variables.filled(server["url"])
        env, headers = (
            {key: variables.filled(each) for key, each in server[part].items()}
            for part in ("env", "headers")
        )
        params: dict[str, object] = {"url": url, "headers": headers}
        if command:
            params = {"command": command, "env": env, "cwd": server["cwd"].text or None}
        filters = server["toolFilter"] or server["tools"]
        only = [each.text for each in server["enabledTools"] or filters["include"]]
        only = [each.removeprefix(f"mcp_{given}_") for each in only if "*" not in only]
        if filters["exclude"] or any("*" in each for each in only):
            params["ask"] = True
            found.leave(f"The filter on the tools of {given}", "Each call asks for approval.")
        else:
            params["only"] = only
        if any(word.startswith("/") and Path(word).is_dir() for word in command):
            why = f"It runs in the sandbox. Use `botharness mcp update BOT {name} --folder DIR`."
            found.leave(f"The folders of {given}", why)
        has_secrets = bool(env if command else headers or not _PLAIN_URL.fullmatch(url))
        shown = shlex.join(command) or re.sub(r"//(?:[^/]*@)?([^/?#]*).*", r"//\1", url)
        found.servers.append(FoundServer(name, shown, has_secrets, params))


def _command(server: Settings) -> list[str]:
    words = [each.text for each in (*server["command"], *server["args"])]
    return [re.sub(r"^~(?=/)|\$\{HOME\}", lambda _: str(Path.home()), each) for each in words]


def _obstacle(server: Settings, variables: Variables) -> str:
    by_hand = "Add it with `botharness mcp add`."
    command = " ".join(_command(server))
    if server.is_off or server["enabledTools"].value == []:
        return "It is switched off there."
    if server["auth"].text == "oauth":
        return f"Its sign-in cannot be moved. {by_hand}"
    if "sse" in (server["type"].text, server["transport"].text):
        return f"It uses SSE, and the host needs its address for streamable HTTP. {by_hand}"
    if VARIABLE.search(command) or _KEY_IN_A_COMMAND.search(command):
        return f"Its command may hold a key, and commands are stored and shown. {by_hand}"
    private = [each for part in ("env", "headers") for _, each in server[part].items()]
    if any(each and not variables.filled(each) for each in (*private, server["url"])):
        return "It needs a variable that is not set. Export that, and run this again."
    return "" if command or server["url"] else "It has neither a command nor a URL."
