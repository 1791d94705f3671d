"""Validation of an MCP server on its way in. A refusal never repeats what could be a secret."""

import math
import re
from pathlib import Path
from urllib.parse import urlsplit

from msgspec.structs import replace

from harness.errors import require, require_at_most
from harness.mcp.records import McpServer
from harness.mcp.secrets import Secrets
from harness.models.checks import is_address
from harness.store.transaction import as_json

MAX_CHARACTERS = 64_000
MAX_NAME = 200

_SET_BY_THE_PROTOCOL = "accept|content-.*|host|mcp-.*|transfer-encoding"


def checked(server: McpServer, secrets: Secrets) -> McpServer:
    """The server with all that may be shown of its secrets, or a Refusal."""
    require_at_most(MAX_CHARACTERS, as_json((server.command, secrets)), "The server's set-up")
    require(
        server.name.isprintable() and 0 < len(server.name.strip()) <= MAX_NAME,
        f"Name the server with one line of up to {MAX_NAME} characters, such as github.",
    )
    require(bool(server.command) != bool(secrets.url), "Give either a command or a URL.")
    check_options(server)
    if server.command:
        _check_program(server, secrets)
        return replace(server, secret_names=tuple(secrets.env))
    _check_address(server, secrets)
    url = urlsplit(secrets.url)
    origin = f"{url.scheme}://{url.netloc}"
    return replace(server, origin=origin, secret_names=tuple(secrets.headers))


def check_options(server: McpServer) -> None:
    require_at_most(200, server.purpose, "The purpose")
    require_at_most(MAX_CHARACTERS, "".join(server.only), "The list of tools")
    require(0 < server.timeout_seconds < math.inf, "Give the timeout as seconds above zero.")
    named = (*server.folders, *server.read_folders)
    require(
        server.command or not (named or server.unconfined or server.machine),
        "Folders, a Machine and the sandbox go with a command. A server at a URL runs elsewhere.",
    )
    require(
        not server.machine or all(re.fullmatch(r"/[^\0]{1,1000}", each) for each in named),
        "Give each folder's whole path on the Machine, from /.",
    )
    require(
        not (named and server.unconfined),
        "An unconfined server can use every folder. Name none, or keep it in the sandbox.",
    )
    require(
        set(server.folders).isdisjoint(server.read_folders),
        "Name each folder either to change or only to read.",
    )


def check_client(client_id: str, client_secret: str) -> None:
    require(
        re.fullmatch("([!-~]{1,2000} [!-~]{0,2000}| )", f"{client_id} {client_secret}"),
        "Give the app's client ID, and any secret, each as one word of plain ASCII.",
    )


def way_back(origin: str) -> str:
    """Where a browser is sent with its code. OAuth allows plain HTTP only to loopback."""
    found = re.fullmatch(
        r"(https?)://([\w.-]{1,253}|\[[\da-fA-F:]+\])(:\d{1,5})?/?", origin, re.ASCII
    )
    require(found, "Give the origin as a scheme, a host and a port, such as http://127.0.0.1:8000.")
    assert found
    scheme, host, port = found.groups("")
    is_allowed = scheme == "https" or host in ("localhost", "[::1]")
    return f"{scheme}://{host if is_allowed else '127.0.0.1'}{port}"


def _check_program(server: McpServer, secrets: Secrets) -> None:
    require(not secrets.headers, "Headers go with a URL. Give a command its secrets as variables.")
    require(not server.sse, "SSE goes with a URL.")
    require(
        all(mark and any(mark in word for word in server.command[1:]) for mark in secrets.words),
        "Give each private word under a mark that stands in the command's arguments.",
    )
    require(server.command[0], "The command's first word must name a program.")
    require(server.cwd is None or Path(server.cwd).is_absolute(), "Give cwd as an absolute path.")
    require(
        all(re.fullmatch("[A-Za-z_][A-Za-z0-9_]*", name) for name in secrets.env),
        "Name each variable with letters, digits and underscores, such as GITHUB_TOKEN.",
    )
    require(
        "\0"
        not in "".join(
            (*server.command, server.cwd or "", *secrets.env.values(), *secrets.words.values())
        ),
        "Take the NUL character out of the command, its folder and its variables.",
    )


def _check_address(server: McpServer, secrets: Secrets) -> None:
    require(
        not (secrets.env or secrets.words) and server.cwd is None,
        "Variables and a folder go with a command. Give a URL its secrets as headers.",
    )
    require(
        is_address(secrets.url) and "@" not in urlsplit(secrets.url).netloc,
        "Give a URL that starts with http:// or https:// and has no user name or password.",
    )
    for name, value in secrets.headers.items():
        require(
            re.fullmatch("[A-Za-z0-9_-]+", name) and re.fullmatch("[!-~]([ -~]*[!-~])?", value),
            "A header has a name such as Authorization, and one line of plain ASCII as its value.",
        )
        require(
            not re.fullmatch(_SET_BY_THE_PROTOCOL, name.lower()),
            f"Leave out the header {name}; the host sets it.",
        )
