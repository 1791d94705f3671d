"""Kept-alive connections to one server."""

import ipaddress
import ssl
from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import cache, partial

import httpx2
import trio

from actors.models.direct import DirectTransport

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
    """Raises ValueError if the environment names a proxy that cannot be used."""
    proxy = proxy_for(url)
    if proxy is None:
        return partial(
            DirectTransport, tls_context(trusting=True) if url.scheme == "https" else None
        )
    if httpx2.URL(proxy).scheme not in ("http", "https", "socks5", "socks5h"):
        raise ValueError("only HTTP and SOCKS5 proxies are supported")
    return partial(
        httpx2.AsyncHTTPTransport,
        verify=tls_context(trusting=url.scheme == "https"),
        proxy=proxy,
        limits=httpx2.Limits(max_connections=1, keepalive_expiry=KEEP_ALIVE_SECONDS),
    )


def proxy_for(url: httpx2.URL) -> str | None:
    """The proxy that the environment names for this address. Loopback never has one."""
    if _is_loopback(url.host):
        return None
    from urllib.request import getproxies, proxy_bypass  # Slow to import, and often not needed.

    proxies = getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    if not proxy or proxy_bypass(url.netloc.decode()):
        return None
    if proxy.startswith("socks://"):  # As desktop settings write it.
        return proxy.replace("socks", "socks5", 1)
    return proxy if "://" in proxy else f"http://{proxy}"


def _is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    return address.is_loopback or address.is_unspecified


@cache
def tls_context(trusting: bool) -> ssl.SSLContext:
    """A transport needs a context even for plain HTTP, but loading certificates is slow."""
    return httpx2.create_ssl_context() if trusting else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
