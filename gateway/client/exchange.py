"""One HTTP request on a connection that the caller holds.

A pool would not do: it may dial again unseen, and only this connection has proved the host.
"""

from collections.abc import AsyncIterable, Mapping
from contextlib import suppress
from typing import Self

import h11
import trio

from harness.attachments.records import CHUNK_BYTES

BROKEN = (h11.RemoteProtocolError, trio.BrokenResourceError, trio.TooSlowError)
_SILENCE_SECONDS = 120  # The host syncs a whole upload before it answers.


class Exchange:
    """Iterating gives the response's body. Every step may raise `BROKEN`."""

    def __init__(self, stream: trio.abc.Stream) -> None:
        self._stream = stream
        self._http = h11.Connection(h11.CLIENT)
        self.status = 0
        self.headers: dict[str, str] = {}  # By their names in small letters.

    async def ask(
        self,
        method: str,
        target: str,
        headers: Mapping[str, str],
        body: AsyncIterable[bytes] | None = None,
    ) -> None:
        """Returns once the response has begun."""
        with suppress(trio.BrokenResourceError):  # An early refusal may be waiting to be read.
            await self._send(h11.Request(method=method, target=target, headers=[*headers.items()]))
            if body is not None:
                async for chunk in body:
                    await self._send(h11.Data(chunk))
            await self._send(h11.EndOfMessage())
        while not isinstance(head := await self._receive(), h11.Response):
            pass
        self.status = head.status_code
        self.headers = {name.decode(): value.decode("latin-1") for name, value in head.headers}

    @property
    def leaves_open(self) -> bool:
        """After the body: whether the connection takes another request."""
        return self._http.their_state is h11.DONE

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> bytes:
        if isinstance(event := await self._receive(), h11.Data):
            return bytes(event.data)
        raise StopAsyncIteration

    async def read(self, limit: float = float("inf")) -> bytes:
        """The body, or its beginning if it is longer than `limit`."""
        body = bytearray()
        async for chunk in self:
            body += chunk
            if len(body) > limit:
                break
        return bytes(body)

    async def _send(self, event: h11.Event) -> None:
        if data := self._http.send(event):
            with trio.fail_after(_SILENCE_SECONDS):
                await self._stream.send_all(data)

    async def _receive(self) -> object:
        while (event := self._http.next_event()) is h11.NEED_DATA:
            with trio.fail_after(_SILENCE_SECONDS):
                self._http.receive_data(bytes(await self._stream.receive_some(CHUNK_BYTES)))
        return event
