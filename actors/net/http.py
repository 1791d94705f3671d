"""The host's one HTTP stack: httpx2's transport, with the host's trust and proxy."""

import ipaddress
import ssl
from functools import cache

import httpx2

CONNECT_SECONDS = 15.0


def transport(proxy: str | None, *, tls: bool) -> httpx2.AsyncHTTPTransport:
    """No request waits for another's connection. Raises ValueError for an unusable proxy.

    A connection is kept only briefly, for requests that must not be repeated: the longer that is,
    the likelier its server closes it under one.
    """
    limits = httpx2.Limits(max_connections=None, keepalive_expiry=5)
    return httpx2.AsyncHTTPTransport(verify=tls_context(tls), proxy=proxy, limits=limits)


def client(url: str, timeout: httpx2.Timeout) -> httpx2.AsyncClient:
    """For one service, through the proxy for its `url`. It follows no redirect."""
    proxy = proxy_for(httpx2.URL(url)) if url else None
    return httpx2.AsyncClient(
        transport=transport(proxy, tls=True), timeout=timeout, trust_env=False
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
def tls_context(trusting: bool, /) -> ssl.SSLContext:
    """A transport needs a context even for plain HTTP, but loading certificates is slow."""
    return httpx2.create_ssl_context() if trusting else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


def is_untrusted(error: BaseException | None) -> bool:
    while error and not isinstance(error, ssl.SSLCertVerificationError):
        error = error.__cause__ or error.__context__
    return error is not None
