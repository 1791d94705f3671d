"""Plain connections to a vetted address, for the browser and the sandbox."""

import base64
from collections.abc import Sequence
from contextlib import suppress
from urllib.parse import unquote, urlsplit

import h11
import httpx2
import trio

from actors.net.addresses import Address, is_public
from actors.net.http import proxy_for
from harness.settings.hosts import HostPort

BROKEN = (OSError, trio.BrokenResourceError, trio.ClosedResourceError, trio.TooSlowError)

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
    return await _tunnel(proxy, str(HostPort(str(address), target.port)))


async def splice(client: trio.abc.Stream, server: trio.abc.Stream) -> None:
    """Until the server has no more to say, or either is gone."""

    async def upwards() -> None:
        with suppress(*BROKEN):
            await _copy(client, server)
            if isinstance(server, trio.abc.HalfCloseableStream):
                return await server.send_eof()
        return nursery.cancel_scope.cancel()

    async with trio.open_nursery() as nursery:
        nursery.start_soon(upwards)
        with suppress(*BROKEN):
            await _copy(server, client)
        nursery.cancel_scope.cancel()


async def _copy(source: trio.abc.Stream, sink: trio.abc.Stream) -> None:
    async for chunk in source:
        await sink.send_all(chunk)


async def _tunnel(proxy: str, authority: str) -> trio.SocketStream:
    """Through the Host's own HTTP proxy, which is given the vetted address and not the name."""
    parts, http = urlsplit(proxy), h11.Connection(h11.CLIENT)
    if parts.scheme != "http" or not parts.hostname:
        raise OSError("not an HTTP proxy")
    headers = [("Host", authority)]
    if parts.username:
        login = unquote(f"{parts.username}:{parts.password or ''}").encode()
        headers.append(("Proxy-Authorization", f"Basic {base64.b64encode(login).decode()}"))
    stream = await trio.open_tcp_stream(parts.hostname, parts.port or 80)
    try:
        request = h11.Request(method="CONNECT", target=authority, headers=headers)
        await stream.send_all(http.send(request) or b"")
        with suppress(h11.ProtocolError):
            while (answer := http.next_event()) is h11.NEED_DATA:
                # No further than the answer, since a server such as SSH's speaks first.
                http.receive_data(await stream.receive_some(1))
            if isinstance(answer, h11.Response) and answer.status_code == 200:
                return stream
        raise OSError("the proxy refused")
    except BaseException:
        await trio.aclose_forcefully(stream)
        raise
