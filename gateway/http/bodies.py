"""The body of an upload or a webhook, read only as fast as its handler takes it.

Quart reads every body into memory as fast as it arrives. So for these it is shown none, and the
handler reads from the server itself.
"""

from collections.abc import Awaitable, Callable
from typing import Any, Self

import trio

from gateway.http.asgi import Application, Receive, Scope, Send
from harness.errors import Refusal

STALL_SECONDS = 60
_LINGER_SECONDS = 5
_BODY = "botharness.body"


class Body:
    """Iterating ends only after a whole body. One that is cut short raises a `Refusal`."""

    def __init__(self, receive: Receive) -> None:
        self._receive = receive
        self.over = trio.Event()
        self.is_abandoned = False  # The client has hung up.

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> bytes:
        if self.over.is_set():
            raise StopAsyncIteration
        with trio.move_on_after(STALL_SECONDS):
            message = await self._next_message()
            if message["type"] == "http.request":
                chunk: bytes = message["body"]
                return chunk
        raise Refusal("timed-out", "The rest of the file did not arrive. Send it again.")

    async def drain(self) -> None:
        """Hypercorn cannot even close a connection while its queue for the handler is full."""
        while not self.is_abandoned:
            await self._next_message()

    async def _next_message(self) -> Any:
        message = await self._receive()
        self.is_abandoned |= message["type"] == "http.disconnect"
        if not message.get("more_body"):
            self.over.set()
        return message


def body_of(scope: Scope) -> Body:
    body: Body = scope["state"][_BODY]
    return body


async def unbuffered(app: Application, scope: Any, receive: Receive, send: Send) -> None:
    """ASGI middleware that leaves the body of a PUT, or of a webhook's POST, for `body_of`."""
    method = scope.get("method")
    if method != "PUT" and not (method == "POST" and "/hooks/" in scope["path"]):
        await app(scope, receive, send)
        return

    async def handle(body: Body, answer: Send) -> None:
        scope["state"][_BODY] = body
        await app(scope, trio.sleep_forever, answer)

    await reading(handle, receive, send)


async def reading(
    handler: Callable[[Body, Send], Awaitable[None]],
    receive: Receive,
    send: Send,
    *,
    ends_with_client: bool = False,
) -> None:
    """Run a handler that reads the body itself. What it leaves unread is thrown away."""
    body, answering, draining = Body(receive), trio.Event(), trio.Lock()

    async def drain_after(event: trio.Event) -> None:
        await event.wait()
        async with draining:
            await body.drain()
        if ends_with_client:
            nursery.cancel_scope.cancel()

    async def answer(message: Any) -> None:
        if message["type"] == "http.response.start":
            answering.set()
        elif not message.get("more_body"):
            # A socket closed with data unread is reset, which can destroy an early refusal.
            with trio.move_on_after(_LINGER_SECONDS):
                await body.over.wait()
        await send(message)

    async with trio.open_nursery() as nursery:
        nursery.start_soon(drain_after, answering)
        if ends_with_client:
            nursery.start_soon(drain_after, body.over)
        await handler(body, answer)
        nursery.cancel_scope.cancel()
