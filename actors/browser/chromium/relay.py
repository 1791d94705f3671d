"""The SOCKS5 proxy that all of the browser's traffic takes. It is always in the host."""

import os
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from functools import partial

import trio

from actors.browser.chromium.callers import user_at
from actors.browser.chromium.permits import Permits
from actors.net import streams, tunnels
from actors.net.addresses import Address
from harness.settings.hosts import HostPort

Entrance = trio.abc.Listener[trio.SocketStream]
_Lookup = Callable[[HostPort], Awaitable[list[Address]]]

ENTRANCES = 2  # For requests, and for WebSockets.
MOST_CONNECTIONS = 256  # Through each. Chromium opens no more.

_GREETING_SECONDS = 5
_CONNECT_BY_NAME = b"\x05\x01\x00\x03"
_CONNECTED, _REFUSED = (b"\x05%c\x00\x01" % status + bytes(6) for status in (0, 2))


class _Entrance(trio.abc.Listener[trio.SocketStream]):
    """On the browser's loopback. Where the system tells, it lets no other user in."""

    def __init__(self, listener: trio.SocketListener) -> None:
        self.address = listener.socket.getsockname()
        self._listener = listener
        self._tells_users = user_at(self.address, ("0.0.0.0", 0)) is not None

    async def accept(self) -> trio.SocketStream:
        while True:
            stream = await self._listener.accept()
            with suppress(OSError):
                ends = stream.socket.getpeername(), self.address
                if not self._tells_users or user_at(*ends) == os.geteuid():
                    return stream
            stream.socket.close()

    async def aclose(self) -> None:
        await self._listener.aclose()


@asynccontextmanager
async def open_entrances() -> AsyncIterator[tuple[Sequence[Entrance], str]]:
    """With the browser's flag. It sends WebSockets to the proxy that is named `socks`."""
    async with AsyncExitStack() as stack:
        entrances = []
        for _ in range(ENTRANCES):
            (listener,) = await trio.open_tcp_listeners(0, host="127.0.0.1")
            entrances.append(await stack.enter_async_context(_Entrance(listener)))
        proxies = [f"socks5://127.0.0.1:{each.address[1]}" for each in entrances]
        yield entrances, "--proxy-server=http={0};https={0};socks={1}".format(*proxies)


def start(nursery: trio.Nursery, permits: Permits, entrances: Sequence[Entrance]) -> None:
    for lookup, each in zip((permits.for_request, permits.for_socket), entrances, strict=True):
        nursery.start_soon(streams.serve, each, partial(_serve, lookup), MOST_CONNECTIONS)


async def _serve(lookup: _Lookup, browser: trio.SocketStream) -> None:
    with suppress(*streams.BROKEN, ValueError):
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
