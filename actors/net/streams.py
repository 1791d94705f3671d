"""Joining two streams."""

from contextlib import suppress

import trio

BROKEN = (OSError, trio.BrokenResourceError, trio.ClosedResourceError, trio.TooSlowError)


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
