"""The SOCKS5 proxy on loopback through which all of the browser's traffic goes."""

import base64
import os
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from urllib.parse import unquote, urlsplit

import h11
import httpx2
import trio

from actors.browser.chromium.callers import user_at
from actors.browser.chromium.permits import Permits
from actors.net.addresses import Address, is_public
from actors.net.http import proxy_for
from harness.settings.hosts import HostPort

_Lookup = Callable[[HostPort], Awaitable[list[Address]]]

_CONNECT_SECONDS = 5
_GREETING_SECONDS = 5
_CONNECT_BY_NAME = b"\x05\x01\x00\x03"
_CONNECTED, _REFUSED = (b"\x05%c\x00\x01" % status + bytes(6) for status in (0, 2))
_BROKEN = (OSError, trio.BrokenResourceError, trio.ClosedResourceError, trio.TooSlowError)


async def start(nursery: trio.Nursery, permits: Permits) -> str:
    """Returns the browser's flag. It sends WebSockets to the proxy that is named `socks`."""
    proxies = []
    for lookup in (permits.for_request, permits.for_socket):
        (listener,) = await trio.open_tcp_listeners(0, host="127.0.0.1")
        address = listener.socket.getsockname()
        tells = user_at(address, ("0.0.0.0", 0)) is not None
        await nursery.start(trio.serve_listeners, partial(_serve, lookup, tells), [listener])
        proxies.append(f"socks5://127.0.0.1:{address[1]}")
    return "--proxy-server=http={0};https={0};socks={1}".format(*proxies)


async def _serve(lookup: _Lookup, tells_users: bool, browser: trio.SocketStream) -> None:
    with suppress(*_BROKEN, ValueError):
        ends = browser.socket.getpeername(), browser.socket.getsockname()
        if tells_users and user_at(*ends) != os.geteuid():
            return
        with trio.fail_after(_GREETING_SECONDS):
            target = await _greet(browser)
        for address in await lookup(target):
            try:
                with trio.fail_after(_CONNECT_SECONDS):
                    site = await _dial(target, address)
            except _BROKEN:
                continue
            async with site:
                await browser.send_all(_CONNECTED)
                async with trio.open_nursery() as nursery:
                    nursery.start_soon(_copy, browser, site, nursery.cancel_scope)
                    nursery.start_soon(_copy, site, browser, nursery.cancel_scope)
            return
        await browser.send_all(_REFUSED)


async def _greet(browser: trio.SocketStream) -> HostPort:
    async def read(size: int) -> bytes:
        received = b""
        while len(received) < size:
            if not (more := await browser.receive_some(size - len(received))):
                raise trio.BrokenResourceError
            received += more
        return received

    await read((await read(2))[1])
    await browser.send_all(b"\x05\x00")
    head = await read(5)
    if not head.startswith(_CONNECT_BY_NAME):
        raise trio.BrokenResourceError
    rest = await read(head[4] + 2)
    return HostPort.of(rest[:-2].decode().strip("[]"), int.from_bytes(rest[-2:]))


async def _dial(target: HostPort, address: Address) -> trio.SocketStream:
    proxy = proxy_for(httpx2.URL(f"https://{target}")) if is_public(address) else None
    if proxy is None:
        return await trio.open_tcp_stream(str(address), target.port)
    return await _tunnel(proxy, str(HostPort(str(address), target.port)))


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
                http.receive_data(await stream.receive_some())
            if isinstance(answer, h11.Response) and answer.status_code == 200:
                return stream
        raise OSError("the proxy refused")
    except BaseException:
        await trio.aclose_forcefully(stream)
        raise


async def _copy(source: trio.SocketStream, sink: trio.SocketStream, both: trio.CancelScope) -> None:
    with suppress(*_BROKEN):
        async for chunk in source:
            await sink.send_all(chunk)
    both.cancel()
