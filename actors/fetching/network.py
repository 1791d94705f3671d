"""The two places where fetching touches the network."""

import socket
from ipaddress import ip_address

import httpx2
import trio

from actors.fetching.addresses import Address
from actors.models.connections import tls_context


async def resolve(host: str) -> list[Address]:
    """Also reads an address in any spelling that the system takes. Raises `OSError`."""
    found = await trio.socket.getaddrinfo(host.encode(), None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(ip_address(address[0]) for *_, address in found))


async def dial(request: httpx2.Request, proxy: str | None) -> httpx2.AsyncBaseTransport:
    """A transport for this one request, whose URL names an address."""
    secure = request.url.scheme == "https"
    context = await trio.to_thread.run_sync(tls_context, secure)
    return httpx2.AsyncHTTPTransport(verify=context, proxy=proxy)
