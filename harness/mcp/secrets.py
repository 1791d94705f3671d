"""What only one MCP server may see. It is a private file, so the database holds none of it."""

import json
import re
from urllib.parse import parse_qsl, quote, urlsplit

import msgspec
from msgspec import Struct

from harness.errors import Refusal
from harness.home import Home
from harness.mcp.records import McpServer
from harness.models import keys

SHORTEST_REDACTED = 8  # Anything shorter, such as `1` or `debug`, is all over ordinary text.
_SHORTEST_TOKEN_IN_PATH = 16


class Secrets(Struct, frozen=True):
    env: dict[str, str] = {}
    url: str = ""
    headers: dict[str, str] = {}

    def __repr__(self) -> str:
        return "Secrets(…)"


class Redactor:
    """Takes a server's own secrets out of what it says, also where JSON or a URL quotes them."""

    def __init__(self, secrets: Secrets) -> None:
        url = urlsplit(secrets.url)
        values = {value for _, value in parse_qsl(url.query)} | {url.query}
        values |= {part for part in url.path.split("/") if len(part) >= _SHORTEST_TOKEN_IN_PATH}
        for value in secrets.env.values():
            values |= {value, *value.splitlines()}
        for value in secrets.headers.values():
            values |= {value, *re.split("[ ;]", value)}
        forms = {
            form
            for value in values
            if len(value) >= SHORTEST_REDACTED
            for form in (value, json.dumps(value)[1:-1], quote(value, safe=""))
        }
        self._forms = sorted(forms, key=len, reverse=True)

    def __call__(self, text: str) -> str:
        for form in self._forms:
            text = text.replace(form, "[secret]")
        return text


def store(home: Home, server: McpServer, secrets: Secrets) -> None:
    keys.keep(home, msgspec.json.encode(secrets), server.server_id)


def load(home: Home, server: McpServer) -> Secrets:
    try:
        return msgspec.json.decode((home.keys / server.server_id).read_bytes(), type=Secrets)
    except (OSError, ValueError):
        raise Refusal(
            "mcp-unavailable",
            f"The private file of the MCP server {server.name} is missing or damaged. The Human "
            "must add the server again.",
        ) from None
