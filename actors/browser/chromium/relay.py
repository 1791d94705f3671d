"""The SOCKS5 proxy on loopback through which all of the browser's traffic goes."""

import os
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

import trio

from actors.browser.chromium.callers import user_at
from actors.browser.chromium.permits import Permits
from actors.net import streams, tunnels
from actors.net.addresses import Address
from harness.settings.hosts import HostPort

_Lookup = Callable[[HostPort], Awaitable[list[Address]]]

_GREETING_SECONDS = 5
_CONNECT_BY_NAME = b"\x05\x01\x00\x03"
_CONNECTED, _REFUSED = (b"\x05%c\x00\x01" % status + bytes(6) for status in (0, 2))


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
    with suppress(*streams.BROKEN, ValueError):
        ends = browser.socket.getpeername(), browser.socket.getsockname()
        if tells_users and user_at(*ends) != os.geteuid():
            return
        with trio.fail_after(_GREETING_SECONDS):
            target = await _greet(browser)
        if (site := await tunnels.connect(target, await lookup(target))) is None:
            await browser.send_all(_REFUSED)
            return
        async with site:
            await browser.send_all(_CONNECTED)
            await streams.splice(browser, site)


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
