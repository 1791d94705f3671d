"""Links into the web client."""

from gateway.cli.invocation import Invocation
from gateway.client import Client, connect
from gateway.protocol import Endpoint, SignInLink
from harness import decoding
from harness.home import Home


async def sign_in_link(home: Home, client: Client, origin: str | None = None) -> str:
    link = await client.call("web.link", SignInLink)
    return origin_of(home, origin) + link.path


def origin_of(home: Home, given: str | None = None) -> str:
    return (given or decoding.from_json(home.endpoint.read_bytes(), Endpoint).origin).rstrip("/")


async def invitation(cli: Invocation) -> str:
    async with connect(cli.home) as client:
        link = await sign_in_link(cli.home, client)
    return f"In a browser (this link works once; `{cli.command('open')}` makes another):\n  {link}"
