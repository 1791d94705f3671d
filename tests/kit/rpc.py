"""A bare JSON-RPC client. It shares no code with the product's, so it sees the wire as it is."""

import itertools
import json
from contextlib import asynccontextmanager

import trio
from trio_websocket import ConnectionClosed, open_websocket_url

from actors.kernel.pulse import Pulse
from tests.kit.waiting import patiently


class RpcError(Exception):
    def __init__(self, error):
        super().__init__(error)
        self.number = error["code"]
        self.message = error["message"]
        self.data = error["data"]
        self.code = self.data["code"]


class Rpc:
    def __init__(self, socket):
        self.socket = socket
        self.frames = []  # Everything received, in order.
        self.closed = None  # The close reason, once the host has hung up.
        self._responses = {}
        self._ids = itertools.count(1)
        self._arrived = Pulse()

    async def begin(self, method, /, **params):
        """Send a request without waiting for its answer. Returns its id."""
        request_id = next(self._ids)
        frame = {"jsonrpc": "2.0", "id": request_id, "method": method, "params": params}
        await self.socket.send_message(json.dumps(frame))
        return request_id

    async def result(self, request_id):
        await self.until(lambda: request_id in self._responses or self.closed)
        if request_id not in self._responses:
            raise ConnectionClosed(self.closed)
        response = self._responses.pop(request_id)
        if "error" in response:
            raise RpcError(response["error"])
        return response["result"]

    async def call(self, method, /, **params):
        return await self.result(await self.begin(method, **params))

    async def refusal(self, method, /, **params):
        """The error of a call that must fail."""
        try:
            result = await self.call(method, **params)
        except RpcError as error:
            return error
        raise AssertionError(f"{method} succeeded with {result}")

    def notifications(self, method):
        return [frame["params"] for frame in self.frames if frame.get("method") == method]

    async def until(self, condition):
        """Wait for `condition`, which is checked after each frame."""
        with patiently():
            await self._arrived.until(condition)

    async def read(self):
        try:
            while True:
                frame = json.loads(await self.socket.get_message())
                self.frames.append(frame)
                if "id" in frame:
                    self._responses[frame["id"]] = frame
                self._arrived.fire()
        except ConnectionClosed as closed:
            self.closed = closed.reason
            self._arrived.fire()


@asynccontextmanager
async def open_rpc(url, token):
    headers = [(b"Authorization", f"Bearer {token}".encode())]
    async with (
        open_websocket_url(url, extra_headers=headers, max_message_size=2**25) as socket,
        trio.open_nursery() as nursery,
    ):
        rpc = Rpc(socket)
        nursery.start_soon(rpc.read)
        yield rpc
        nursery.cancel_scope.cancel()
