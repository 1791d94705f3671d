"""One GET, with its redirects.

Each hop resolves its name once, vets every address, and then requests a URL that holds a vetted
address in place of the name. The name goes only in the Host header and to TLS, so neither a second
DNS answer nor a proxy can lead anywhere else. No cookie or credential is ever sent.
"""

from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from typing import TypeVar

import httpx2

from actors.net import network
from actors.net.addresses import Address, Rules, is_public
from actors.net.http import is_untrusted, proxy_for
from harness.errors import Refusal, require_at_most
from harness.quoting import clip
from harness.settings.hosts import HostPort
from harness.workspace.web_pages import FetchedPage, may_be_read

T = TypeVar("T")

MAX_BYTES = 10_000_000
MAX_REDIRECTS = 10

_CONNECT_SECONDS = 8
_PORTS = {"http": 80, "https": 443}
_ENCODINGS = ("", "identity", "gzip", "deflate")
_HEADERS = {
    "User-Agent": "Mozilla/5.0 (compatible; BotHarness)",
    "Accept": "text/markdown, text/html;q=0.9, */*;q=0.8",
}


async def fetch(url: str, rules: Rules, answered: Callable[[], None] = lambda: None) -> FetchedPage:
    return await get(url, rules, _HEADERS, _document, answered)


async def get(
    url: str,
    rules: Rules,
    headers: Mapping[str, str],
    read: Callable[[httpx2.URL, httpx2.Response], Awaitable[T]],
    answered: Callable[[], None] = lambda: None,
) -> T:
    """Raises a `Refusal` for whatever goes wrong. The caller limits the time.

    `answered` is called before anything that a server says can be in the outcome.
    """
    target = _checked(httpx2.URL(), url.strip())
    for _ in range(1 + MAX_REDIRECTS):
        try:
            async with _get(target, rules, headers) as response:
                if not response.is_error:
                    answered()
                if not response.has_redirect_location:
                    return await read(target, response)
        except (httpx2.HTTPError, httpx2.InvalidURL, OSError) as error:
            if isinstance(error, httpx2.ProtocolError):
                answered()
            reason = clip(str(error), 200) or type(error).__name__
            if is_untrusted(error):
                reason = "its certificate is not trusted for this name."
            raise Refusal("fetch-failed", f"Fetching from {target.host} failed: {reason}") from None
        target = _checked(target, response.headers["Location"])
    raise Refusal("fetch-failed", f"The page redirects more than {MAX_REDIRECTS} times.")


def _checked(base: httpx2.URL, reference: str) -> httpx2.URL:
    require_at_most(8000, reference, "The URL")
    try:
        url = base.join(reference).copy_with(fragment=None)
        usable = url.scheme in _PORTS and url.host and 0 <= (url.port or 0) < 2**16
    except (httpx2.InvalidURL, ValueError):
        usable = False
    if not usable:
        raise Refusal("invalid-url", f"{clip(reference, 200)} is not an http:// or https:// URL.")
    if url.userinfo:
        raise Refusal("invalid-url", "A URL with a user name or password is not fetched.")
    return url


async def _vetted(url: httpx2.URL, rules: Rules) -> list[Address]:
    host = url.raw_host.decode()
    addresses = await network.resolve(host)
    rules.vet(HostPort.of(host, url.port or _PORTS[url.scheme]), addresses)
    return addresses


@asynccontextmanager
async def _get(
    url: httpx2.URL, rules: Rules, headers: Mapping[str, str]
) -> AsyncIterator[httpx2.Response]:
    addresses = await _vetted(url, rules)
    async with AsyncExitStack() as stack:
        for address in addresses:
            request = _request(url, address, headers)
            transport = await network.dial(request, _proxy(url) if is_public(address) else None)
            await stack.enter_async_context(transport)
            try:
                response = await transport.handle_async_request(request)
                break
            except (httpx2.ConnectError, httpx2.ConnectTimeout):
                if address == addresses[-1]:
                    raise
        response.request = request
        yield await stack.enter_async_context(aclosing(response))


def _request(url: httpx2.URL, address: Address, headers: Mapping[str, str]) -> httpx2.Request:
    return httpx2.Request(
        "GET",
        url.copy_with(host=str(address)),
        headers={"Host": url.netloc.decode(), "Accept-Encoding": "gzip", **headers},
        extensions={
            "sni_hostname": url.raw_host.decode(),
            "timeout": {"connect": _CONNECT_SECONDS},
        },
    )


def _proxy(url: httpx2.URL) -> str | None:
    proxy = proxy_for(url)
    if proxy and not proxy.startswith(("http://", "https://")):
        raise Refusal("fetch-failed", "The Host's proxy is not an HTTP proxy, so it is of no use.")
    return proxy


async def _document(url: httpx2.URL, response: httpx2.Response) -> FetchedPage:
    if not response.is_success:
        status = f"{response.status_code} {httpx2.codes.get_reason_phrase(response.status_code)}"
        raise Refusal("http-error", f"{url.host} answered {status.strip()}.")
    mime = response.headers.get("Content-Type", "text/plain").partition(";")[0].strip().lower()
    if not may_be_read(mime):
        raise Refusal("not-text", f"This is {clip(mime, 80)}, and not text or a document.")
    return FetchedPage(
        str(url), mime, response.charset_encoding, await body_of(response, MAX_BYTES)
    )


async def body_of(response: httpx2.Response, limit: int) -> bytes:
    # Layers of compression could keep the Host busy without yielding a byte to count.
    if response.headers.get("Content-Encoding", "").lower() not in _ENCODINGS:
        raise Refusal("fetch-failed", "The page is compressed in a way that was not asked for.")
    _require_small(int(response.headers.get("Content-Length", 0)), limit)
    body = bytearray()
    async with aclosing(response.aiter_bytes()) as chunks:
        async for chunk in chunks:
            body += chunk
            _require_small(max(len(body), response.num_bytes_downloaded), limit)
    return bytes(body)


def _require_small(size: int, limit: int) -> None:
    if size > limit:
        raise Refusal("too-large", f"The page has more than {limit:,} bytes.")
