"""Links into the web client."""

import msgspec

from gateway.client import Client
from gateway.protocol import Endpoint, SignInLink
from harness.home import Home


async def sign_in_link(home: Home, client: Client, origin: str | None = None) -> str:
    link = await client.call("web.link", SignInLink)
    endpoint = msgspec.json.decode(home.endpoint.read_bytes(), type=Endpoint)
    return (origin or endpoint.origin).rstrip("/") + link.path
