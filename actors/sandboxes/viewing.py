"""A way in for the Human's browser, to a server on a sandbox's own loopback.

It listens on the host's loopback, under a name that nobody can guess. A request for any other name
is refused: that keeps out other users and other sites, and keeps localhost's cookies from a bot.
"""

import secrets
from contextlib import suppress

import h11
import trio

from actors.net import streams
from actors.sandboxes.box import Box
from actors.sandboxes.exchange import Side, pass_on
from harness.errors import Refusal


class View:
    def __init__(self, box: Box, port: int, listener: trio.SocketListener) -> None:
        self._box = box
        self._port = port
        self._listener = listener
        self._name = f"{secrets.token_hex(16)}.localhost"
        self.url = f"http://{self._name}:{listener.socket.getsockname()[1]}/"

    async def serve(self) -> None:
        await trio.serve_listeners(self._converse, [self._listener])

    async def _converse(self, stream: trio.SocketStream) -> None:
        browser = Side(stream, h11.SERVER)
        with suppress(*streams.BROKEN, h11.ProtocolError, Refusal):
            while isinstance(request := await browser.receive(), h11.Request):
                name = dict(request.headers).get(b"host", b"").partition(b":")[0]
                if not secrets.compare_digest(name, self._name.encode()):
                    return await browser.refuse(403, "Use the link from `botharness sandbox open`.")
                if (server := await self._box.connect(self._port)) is None:
                    return await browser.refuse(502, f"Nothing listens on port {self._port} now.")
                async with server:
                    await pass_on(request, browser, Side(server, h11.CLIENT))
                browser.http.start_next_cycle()
        return None
