"""A TCP relay in front of a fake, whose server answers WebSocket pings whatever the app does."""

from contextlib import suppress

import trio


class Relay:
    def __init__(self):
        self.port = None
        self.muted = set()  # Connections that pass nothing on, by the port that the server sees.

    async def serve(self, server_port, task_status):
        """`server_port` is a function, as the server may not be listening yet."""

        async def carry(client):
            with suppress(OSError):
                async with await trio.open_tcp_stream("127.0.0.1", server_port()) as server:
                    port = server.socket.getsockname()[1]
                    async with trio.open_nursery() as nursery:
                        nursery.start_soon(self._pump, client, server, port, nursery.cancel_scope)
                        nursery.start_soon(self._pump, server, client, port, nursery.cancel_scope)
                    self.muted.discard(port)

        listeners = await trio.open_tcp_listeners(0, host="127.0.0.1")
        self.port = listeners[0].socket.getsockname()[1]
        await trio.serve_listeners(carry, listeners, task_status=task_status)

    async def _pump(self, source, sink, port, both):
        with suppress(trio.BrokenResourceError):
            async for data in source:
                if port not in self.muted:
                    await sink.send_all(data)
        both.cancel()
