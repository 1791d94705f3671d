"""Plain connections to a vetted address, for the browser and the sandbox."""

from collections.abc import Sequence
from contextlib import suppress

import httpx2
import trio

from actors.net import proxies
from actors.net.addresses import Address, is_public
from actors.net.http import proxy_for
from actors.net.streams import BROKEN
from harness.settings.hosts import HostPort

_CONNECT_SECONDS = 5


async def connect(target: HostPort, addresses: Sequence[Address]) -> trio.SocketStream | None:
    """To the first that answers."""
    for address in addresses:
        with suppress(*BROKEN), trio.fail_after(_CONNECT_SECONDS):
            return await dial(target, address)
    return None


async def dial(target: HostPort, address: Address) -> trio.SocketStream:
    proxy = proxy_for(httpx2.URL(f"https://{target}")) if is_public(address) else None
    if proxy is None:
        return await trio.open_tcp_stream(str(address), target.port)
    if not proxy.startswith("http://"):
        raise OSError("not an HTTP proxy")
    tunnel = await proxies.connect(proxy, str(address), target.port)
    assert isinstance(tunnel, trio.SocketStream)
    return tunnel
