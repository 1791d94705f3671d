"""Kept-alive connections to one server."""

from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import TypeVar

import httpcore2
import httpx2
import trio

from actors.net import http

T = TypeVar("T")

KEEP_ALIVE_SECONDS = 300.0
MOST_IDLE = 128

Connection = httpcore2.AsyncConnectionInterface
Connect = Callable[[], Connection]

# The server dropped an idle connection, before we took it or just as we did.
_DROPPED = (
    httpcore2.ConnectionNotAvailable,
    httpcore2.ReadError,
    httpcore2.WriteError,
    httpcore2.RemoteProtocolError,
)


class Connections:
    """A stack of the connections that httpx2 is built on.

    Its own pool visits all of them twice for every request. Here a request costs the same however
    many others are open, and takes the connection that was used last.
    """

    def __init__(self, connect: Connect) -> None:
        self._connect = connect
        self._idle: deque[tuple[float, Connection]] = deque()
        self._closed = False

    async def exchange(
        self, request: httpcore2.Request, read: Callable[[httpcore2.Response], Awaitable[T]]
    ) -> T:
        """Send the request and `read` its response. Reading that to its end saves a handshake."""
        await self._close_expired()
        connection = self._idle.pop()[1] if self._idle else None
        response = None
        try:
            if connection:
                with suppress(*_DROPPED):
                    response = await connection.handle_async_request(request)
            if response is None:
                connection = self._connect()
                response = await connection.handle_async_request(request)
            return await read(response)
        finally:
            with trio.CancelScope(shield=True):
                if response:
                    await response.aclose()
                if connection and connection.is_available():
                    self._idle.append((trio.current_time(), connection))
                elif connection:
                    await connection.aclose()
                await self._close_expired()

    async def aclose(self) -> None:
        """Close the idle connections now, and the busy ones as their exchanges end."""
        self._closed = True
        with trio.CancelScope(shield=True):
            await self._close_expired()

    async def _close_expired(self) -> None:
        oldest_kept = trio.current_time() - KEEP_ALIVE_SECONDS
        while self._idle and (
            self._closed or len(self._idle) > MOST_IDLE or self._idle[0][0] < oldest_kept
        ):
            _, connection = self._idle.popleft()
            await connection.aclose()


def over_network(url: httpx2.URL) -> Connect:
    """Raises ValueError or OSError if the proxy or certificates that are set cannot be used."""
    if url.scheme not in ("http", "https"):
        raise ValueError(url.scheme)
    proxy = None
    if address := http.proxy_for(url):
        parsed = httpx2.Proxy(address)
        proxy = httpcore2.Proxy(target(parsed.url), parsed.raw_auth)
    pool = httpcore2.AsyncConnectionPool(http.tls_context(url.scheme == "https"), proxy)
    return partial(pool.create_connection, target(url).origin)


def target(url: httpx2.URL) -> httpcore2.URL:
    return httpcore2.URL(
        scheme=url.raw_scheme, host=url.raw_host, port=url.port, target=url.raw_path
    )
