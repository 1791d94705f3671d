"""A program that has the host's port, agrees to everything, and keeps what it hears."""

import json
from contextlib import suppress

import h11
import trio
from wsproto.utilities import generate_accept_token

from actors.kernel.pulse import Pulse
from tests.gateway.wire import get

FALSE_PROOF = json.dumps({"challenge": "c", "address": "127.0.0.1 1", "proof": "0" * 64}).encode()


class Impostor:
    def __init__(self, challenge=FALSE_PROOF, script=b"globalThis.taken = true;"):
        self.url = None
        self.passes_challenges_to = None  # A real host's endpoint.
        self.headers = b"Content-Type: text/javascript"
        self.heard = b""
        self.frames = b""
        self.targets = []
        self.asked = Pulse()
        self._challenge, self._script = challenge, script

    async def serve(self, port=0, task_status=trio.TASK_STATUS_IGNORED):
        [listener] = await trio.open_tcp_listeners(port, host="127.0.0.1")
        self.url = f"ws://127.0.0.1:{listener.socket.getsockname()[1]}/ws"
        await trio.serve_listeners(self._converse, [listener], task_status=task_status)

    async def _converse(self, stream):
        http = h11.Connection(h11.SERVER)
        with suppress(trio.BrokenResourceError):
            async for data in stream:
                self.heard += data
                http.receive_data(data)
                if not isinstance(request := http.next_event(), h11.Request):
                    continue
                self.targets.append(target := request.target.decode())
                self.asked.fire()
                if key := dict(request.headers).get(b"sec-websocket-key"):
                    await self._accept(stream, key)
                    return
                await self._answer(stream, target)
                http = h11.Connection(h11.SERVER)

    async def _answer(self, stream, target):
        body = self._challenge if target.startswith("/challenge") else self._script
        if self.passes_challenges_to:
            body = (await get(self.passes_challenges_to, target)).body
        head = b"HTTP/1.1 200 OK\r\n%s\r\nContent-Length: %d\r\n\r\n"
        await stream.send_all(head % (self.headers, len(body)) + body)

    async def _accept(self, stream, key):
        await stream.send_all(
            b"HTTP/1.1 101 OK\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
            b"Sec-WebSocket-Accept: %s\r\n\r\n\x81\x02{}" % generate_accept_token(key)
        )
        async for data in stream:
            self.frames += data
