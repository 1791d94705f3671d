from contextlib import suppress
from functools import partial
from urllib.parse import urlsplit

import pytest
import trio

from gateway.client import connect


class Relay:
    """Stands between a client and the host, and can lose what the host sends."""

    def __init__(self, world):
        self.url = None
        self.connections = 0
        self._world = world
        self._open = set()
        self._muted = set()

    def mute(self):
        """Present connections stay open, and bring the client nothing more."""
        self._muted |= self._open

    def cut(self):
        for scope in self._open:
            scope.cancel()

    def connect(self, **options):
        return connect(url=self.url, token=self._world.endpoint.token, **options)

    async def serve(self, client):
        self.connections += 1
        host = await trio.open_tcp_stream("127.0.0.1", urlsplit(self._world.endpoint.url).port)
        async with host, trio.open_nursery() as nursery:
            scope = nursery.cancel_scope
            self._open.add(scope)
            nursery.start_soon(_pump, client, host, scope, ())
            nursery.start_soon(_pump, host, client, scope, self._muted)


async def _pump(source, sink, scope, muted):
    with suppress(trio.BrokenResourceError):
        async for data in source:
            if scope not in muted:
                await sink.send_all(data)
    scope.cancel()


@pytest.fixture
async def relay(world, nursery):
    relay = Relay(world)
    [listener] = await nursery.start(partial(trio.serve_tcp, relay.serve, 0, host="127.0.0.1"))
    relay.url = f"ws://127.0.0.1:{listener.socket.getsockname()[1]}/ws"
    return relay


@pytest.fixture
async def client(world):
    async with connect(world.home) as client:
        yield client
