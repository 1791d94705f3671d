"""One search. The Human named the server, so it may be on a private address."""

from collections.abc import Awaitable, Callable
from contextlib import aclosing

import httpx2
import trio

from actors.net import http
from harness.errors import Refusal
from harness.web_search import keyless, wire
from harness.web_search.records import OPTIONS, SearchProvider, SearchService, WebHit

MAX_SECONDS = 25
MAX_BYTES = 2_000_000
RETRY_SECONDS = (1.1, 2.2)  # A free plan may allow one search a second, and models make several.

InWorker = Callable[..., Awaitable[list[WebHit]]]


async def search(
    service: SearchService, key: str | None, query: str, in_worker: InWorker
) -> list[WebHit]:
    """Raises a `Refusal` for whatever goes wrong. None names the server, as a guest may read it."""
    title = OPTIONS[service.provider].title
    with trio.move_on_after(MAX_SECONDS):
        if service.provider is SearchProvider.DDGS:
            proxy = http.proxy_for(httpx2.URL("https://duckduckgo.com"))
            return await in_worker(keyless.search, query, proxy)
        try:
            status, body = await _patiently(wire.request(service, key, query))
        except (httpx2.HTTPError, httpx2.InvalidURL, OSError, ValueError) as error:
            why = "has a certificate that is not trusted" if http.is_untrusted(error) else ""
            raise Refusal("search-failed", f"{title} {why or 'cannot be reached'}.") from None
        return wire.hits(service.provider, status, body)
    raise Refusal("timeout", f"{title} did not answer within {MAX_SECONDS} seconds.")


async def _patiently(request: wire.Request) -> tuple[int, bytes]:
    await trio.to_thread.run_sync(http.tls_context, True)  # Loads the certificates off the loop.
    timeout = httpx2.Timeout(None, connect=http.CONNECT_SECONDS)
    async with http.client(request.url, timeout) as client:
        for seconds in RETRY_SECONDS:
            status, body = await _exchange(client, request)
            if status != httpx2.codes.TOO_MANY_REQUESTS:
                return status, body
            await trio.sleep(seconds)
        return await _exchange(client, request)


async def _exchange(client: httpx2.AsyncClient, request: wire.Request) -> tuple[int, bytes]:
    body = bytearray()
    async with (
        client.stream(**request._asdict()) as response,
        aclosing(response.aiter_bytes()) as chunks,
    ):
        async for chunk in chunks:
            body += chunk
            if len(body) > MAX_BYTES:
                raise Refusal("search-failed", f"The answer has more than {MAX_BYTES:,} bytes.")
    return response.status_code, bytes(body)
