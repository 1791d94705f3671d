"""Kept-alive connections to one server."""

from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import partial

import httpx2
import trio

from actors.net import http

KEEP_ALIVE_SECONDS = 300.0
MOST_IDLE = 128

Connect = Callable[[], httpx2.AsyncBaseTransport]


class Connections:
    """A stack of transports that hold one connection each.

    httpx2's own pool visits all of its connections twice for every request. Here a request costs
    the same however many others are open, and takes the connection that was used last.
    """

    def __init__(self, connect: Connect) -> None:
        self._connect = connect
        self._idle: deque[tuple[float, httpx2.AsyncBaseTransport]] = deque()
        self._closed = False

    @asynccontextmanager
    async def exchange(self, request: httpx2.Request) -> AsyncIterator[httpx2.Response]:
        """Send the request and lend out its response. Reading that to its end saves a handshake."""
        transport, response = await self._send(request)
        response.request = request
        try:
            yield response
        finally:
            with trio.CancelScope(shield=True):
                await response.aclose()
                self._idle.append((trio.current_time(), transport))
                await self._close_expired()

    async def aclose(self) -> None:
        """Close the idle connections now, and the busy ones as their exchanges end."""
        self._closed = True
        with trio.CancelScope(shield=True):
            await self._close_expired()

    async def _send(
        self, request: httpx2.Request
    ) -> tuple[httpx2.AsyncBaseTransport, httpx2.Response]:
        await self._close_expired()
        # A transport whose request fails or is cancelled closes its connection itself.
        if self._idle:
            _, transport = self._idle.pop()
            try:
                return transport, await transport.handle_async_request(request)
            except (httpx2.ReadError, httpx2.WriteError, httpx2.RemoteProtocolError):
                pass  # The server dropped the idle connection just as we took it.
        transport = self._connect()
        return transport, await transport.handle_async_request(request)

    async def _close_expired(self) -> None:
        oldest_kept = trio.current_time() - KEEP_ALIVE_SECONDS
        while self._idle and (
            self._closed or len(self._idle) > MOST_IDLE or self._idle[0][0] < oldest_kept
        ):
            _, transport = self._idle.popleft()
            await transport.aclose()


def over_network(url: httpx2.URL) -> Connect:
    """Raises ValueError or OSError if the proxy or certificates that are set cannot be used."""
    connect = partial(
        http.transport,
        http.proxy_for(url),
        tls=url.scheme == "https",
        keep_alive_seconds=KEEP_ALIVE_SECONDS,
    )
    connect()  # It opens nothing, but checks the settings.
    return connect
