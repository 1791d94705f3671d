"""Serving streams, and joining two."""

from collections.abc import Awaitable, Callable
from contextlib import suppress

import trio

BROKEN = (OSError, trio.BrokenResourceError, trio.ClosedResourceError, trio.TooSlowError)


async def serve(
    listener: trio.abc.Listener[trio.SocketStream],
    handle: Callable[[trio.SocketStream], Awaitable[None]],
    at_once: int,
) -> None:
    """Until the listener is closed, and the last connection has ended. More wait their turn."""
    room = trio.Semaphore(at_once)

    async def serve_one(stream: trio.SocketStream) -> None:
        async with stream:
            await handle(stream)
        room.release()

    async with trio.open_nursery() as nursery:
        while True:
            await room.acquire()
            try:
                nursery.start_soon(serve_one, await listener.accept())
            except trio.ClosedResourceError:
                return
            except OSError:  # The host is out of descriptors for now.
                room.release()
                await trio.sleep(0.1)


async def splice(client: trio.abc.Stream, server: trio.abc.Stream) -> None:
    """Until the server has no more to say, or either is gone."""

    async def upwards() -> None:
        with suppress(*BROKEN):
            await _copy(client, server)
            if isinstance(server, trio.abc.HalfCloseableStream):
                return await server.send_eof()
        return nursery.cancel_scope.cancel()

    async with trio.open_nursery() as nursery:
        nursery.start_soon(upwards)
        with suppress(*BROKEN):
            await _copy(server, client)
        nursery.cancel_scope.cancel()


async def _copy(source: trio.abc.Stream, sink: trio.abc.Stream) -> None:
    async for chunk in source:
        await sink.send_all(chunk)
