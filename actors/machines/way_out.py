"""The connections that a program on a Machine makes to its proxy, which is in the host."""

import socket
from math import inf

import trio

from actors.machines.connection import Connection
from actors.machines.link import Channel
from actors.machines.protocol import Accept
from actors.net import streams

_PACE_SECONDS = 0.002  # So that a flood slows only its worker.


class WayOut(trio.abc.Listener[trio.SocketStream]):
    """The proxy gets sockets, as from a program here."""

    def __init__(
        self, connection: Connection, request: Accept, nursery: trio.Nursery, at_once: int
    ) -> None:
        self._connection = connection
        self._request = request
        self._nursery: trio.Nursery | None = nursery
        self._room = trio.Semaphore(at_once)

    async def accept(self) -> trio.SocketStream:
        await trio.sleep(_PACE_SECONDS)
        await self._room.acquire()
        channel = None
        try:
            channel = await self._connection.stream(self._request, inf)
            if channel is None or self._nursery is None:
                raise trio.ClosedResourceError
            ours, theirs = map(trio.socket.from_stdlib_socket, socket.socketpair())
        except BaseException:
            self._room.release()
            if channel:
                channel.close()
            raise
        self._nursery.start_soon(self._carry, channel, trio.SocketStream(ours))
        return trio.SocketStream(theirs)

    async def _carry(self, channel: Channel, proxy: trio.SocketStream) -> None:
        try:
            async with channel, proxy:
                await streams.splice(channel, proxy)
        finally:
            self._room.release()

    def close(self) -> None:
        self._nursery = None

    async def aclose(self) -> None:
        self.close()
