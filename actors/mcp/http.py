"""A server behind a URL. The SDK follows redirects only within its origin."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import httpx2
import trio
from mcp.client.oauth import Challenge
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client

from actors.mcp.transport import MAX_MESSAGE_BYTES, TOO_LARGE, Streams, TransportState
from actors.net import http
from harness.mcp.secrets import Secrets


@asynccontextmanager
async def open_http(
    secrets: Secrets, state: TransportState, auth: httpx2.Auth | None, sse: bool
) -> AsyncIterator[Streams]:
    async def inspect(response: httpx2.Response) -> None:
        is_refused = response.status_code in (401, 403) and (
            sse or response.request.method == "POST"
        )
        if is_refused and not (auth and Challenge.from_response(response, secrets.url)):
            state.lose(f"refused access (HTTP {response.status_code}); check its headers")
        if "text/event-stream" not in response.headers.get("content-type", "").lower():
            assert isinstance(response.stream, httpx2.AsyncByteStream)
            response.stream = _Bounded(response.stream, state)

    client = http.client(secrets.url, httpx2.Timeout(None, connect=http.CONNECT_SECONDS))
    client.headers.update({"user-agent": "botharness", "accept-encoding": "identity"})
    client.headers.update(secrets.headers)
    client.event_hooks["response"].append(inspect)
    if auth:
        client.auth = auth
    url, most = secrets.url, MAX_MESSAGE_BYTES
    try:
        async with (
            sse_client(url, httpx_client_factory=lambda *_, **__: client, max_sse_event_size=most)
            if sse
            else streamable_http_client(url, http_client=client, max_sse_event_size=most)
        ) as streams:
            yield streams
    finally:
        with trio.CancelScope(shield=True):
            await client.aclose()


class _Bounded(httpx2.AsyncByteStream):
    """The SDK bounds an event, but would read a plain body of any size."""

    def __init__(self, stream: httpx2.AsyncByteStream, state: TransportState) -> None:
        self._stream = stream
        self._state = state

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._stream:
            size += len(chunk)
            if size > MAX_MESSAGE_BYTES:
                self._state.lose(TOO_LARGE)
            else:
                yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()
