"""What only one MCP server may see. It is a private file, so the database holds none of it."""

import re

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from harness import decoding
from harness.errors import Refusal
from harness.home import Home
from harness.mcp.records import McpServer, Offer
from harness.models import held, keys
from harness.redaction import SHORTEST, Redactor


class OAuthClient(Struct, frozen=True):
    """An app that the Human registered by hand."""

    issuer: str
    name: str  # Its client id.
    secret: str


class Secrets(Struct, frozen=True, omit_defaults=True):
    env: dict[str, str] = {}
    url: str = ""
    headers: dict[str, str] = {}
    words: dict[str, str] = {}  # Parts of the command, by what stands in their place there.
    client: OAuthClient | None = None
    # The SDK's record of a sign-in. As bytes, its scopes and addresses are not taken for secrets.
    sign_in: bytes = b""
    tokens: tuple[str, ...] = ()  # Those in it, and in the ones just before it.

    def __repr__(self) -> str:
        return "Secrets(…)"


def redactor(secrets: Secrets) -> Redactor:
    """For what the server itself says, where any of its values may be a secret."""
    values = held.parts_of_url(secrets.url) | {*secrets.tokens}
    if secrets.client:
        values.add(secrets.client.secret)
    for value in secrets.words.values():
        values |= held.parts_of_url(value) if "://" in value else {value, value.split(" ")[-1]}
    for value in secrets.env.values():
        values |= {value, *value.splitlines()}
    for value in secrets.headers.values():
        values |= held.parts_of_value(value)
    return Redactor(value for value in values if len(value) >= SHORTEST)


def whole(server: McpServer, secrets: Secrets) -> McpServer:
    """With its command as it is run. Never store or show this."""
    if not secrets.words:
        return server
    mark = re.compile("|".join(map(re.escape, secrets.words)))
    command = (mark.sub(lambda found: secrets.words[found[0]], word) for word in server.command)
    return replace(server, command=tuple(command))


def with_sign_in_of(
    home: Home, old: McpServer, new: McpServer, secrets: Secrets
) -> tuple[McpServer, Secrets]:
    """For a replacement. Tokens stay with the URL for which they were given."""
    try:
        had = load(home, old)
    except Refusal:  # As after a restore.
        return new, secrets
    if had.url != secrets.url or not had.sign_in:
        return new, secrets
    tools = tuple(tool for tool in old.offer.tools if not new.only or tool.name in new.only)
    return (
        replace(new, sign_in="done", offer=Offer(tools)),
        replace(secrets, client=had.client, sign_in=had.sign_in, tokens=had.tokens),
    )


def store(home: Home, server: McpServer, secrets: Secrets) -> None:
    keys.keep(home, msgspec.json.encode(secrets), server.server_id)


def load(home: Home, server: McpServer) -> Secrets:
    try:
        return decoding.from_json((home.keys / server.server_id).read_bytes(), Secrets)
    except (OSError, ValueError):
        raise Refusal(
            "mcp-unavailable",
            f"The private file of the MCP server {server.name} is missing or damaged. The Human "
            "must add the server again.",
        ) from None
