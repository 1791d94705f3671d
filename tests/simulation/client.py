"""A client on a real Peer, with no socket between. It follows Channels across restarts."""

import itertools
import json
import math
from contextlib import asynccontextmanager, suppress

import trio

from actors.kernel.pulse import Pulse
from gateway import methods
from gateway.rpc.outgoing import Outgoing
from gateway.rpc.peer import Hub, Peer
from gateway.rpc.streams import Streams
from gateway.signin import SignIns

_PASSING = ("disconnected", "database-unavailable", "still-stopping")


class Refused(Exception):
    def __init__(self, code, message=""):
        super().__init__(code, message)
        self.code = code


async def unless_refused(function, *arguments, **options):
    with suppress(Refused):
        await function(*arguments, **options)


class Client:
    def __init__(self, sim):
        self.seen = {}  # By Channel: each message that was streamed, in order.
        self._sim = sim
        self._ids = itertools.count(1)
        self._requests = None
        self._waiting = {}
        self._changed = Pulse()

    async def call(self, method, /, **params):
        await self._changed.until(lambda: self._requests)
        request_id, requests = next(self._ids), self._requests
        frame = {"jsonrpc": "2.0", "id": request_id, "method": method, "params": params}
        requests.send_nowait(json.dumps(frame))
        await self._changed.until(
            lambda: request_id in self._waiting or self._requests is not requests
        )
        if (answer := self._waiting.pop(request_id, None)) is None:
            raise Refused("disconnected")
        if error := answer.get("error"):
            code = error["data"]["code"]
            understood = code not in ("invalid-params", "method-not-found")
            self._sim.require(understood, "simulation", f"{method}: {error['message']}")
            raise Refused(code, error["message"])
        return answer["result"]

    async def insist(self, method, /, **params):
        """Repeat a call until the host has either taken or refused it."""
        while True:
            try:
                return await self.call(method, **params)
            except Refused as refused:
                if refused.code not in _PASSING:
                    raise
            await trio.sleep(0.5)

    async def follow(self, channel_id):
        self.seen[channel_id] = []
        await self.call("channel.subscribe", channel_id=channel_id, after_revision=0)

    def hang_up(self):
        self._requests = None
        self._changed.fire()

    @asynccontextmanager
    async def connected(self, runtime):
        sign_ins = SignIns("token", runtime.now, runtime.home.signed_out)
        hub = Hub(runtime, methods.every(), Streams(runtime), sign_ins)
        with hub.streams.listening():
            async with trio.open_nursery() as nursery:
                nursery.start_soon(self._stay_connected, hub)
                self._sim.apps.serve(hub, nursery)
                try:
                    yield
                finally:
                    self._sim.apps.hang_up()
                self.hang_up()
                nursery.cancel_scope.cancel()

    async def _stay_connected(self, hub):
        while True:
            await hub.runtime.database.changed.until(hub.runtime.database.is_lasting)
            if self._sim.machine.is_up:
                await self._converse(hub)
            await trio.sleep(0.1)

    async def _converse(self, hub):
        requests, received = trio.open_memory_channel(math.inf)

        async def receive(frames):
            await trio.lowlevel.checkpoint()
            for frame in frames:
                if self._requests is requests:
                    self._take(json.loads(frame))

        async def waiting():
            frames = [await received.receive()]
            while received.statistics().current_buffer_used:
                frames.append(received.receive_nowait())
            return frames

        async with trio.open_nursery() as nursery:
            outgoing = Outgoing(hub.runtime.database.flusher, nursery.cancel_scope.cancel)
            self._requests = requests
            for channel_id, seen in self.seen.items():
                params = {"channel_id": channel_id, "after_revision": len(seen)}
                frame = {"jsonrpc": "2.0", "id": 0, "method": "channel.subscribe", "params": params}
                requests.send_nowait(json.dumps(frame))
            self._changed.fire()
            nursery.start_soon(outgoing.pump, receive)
            nursery.start_soon(Peer(hub, outgoing, nursery).serve, waiting)
            await self._changed.until(lambda: self._requests is not requests)
            nursery.cancel_scope.cancel()
        self.hang_up()

    def _is_early_page(self, result):
        """Of a timeline, ahead of the streams, while a power cut would lose something."""
        page = result["messages"] if "older_cursor" in result else ()
        ahead = {each["message_id"] for each in page}.difference(*self.seen.values())
        return ahead and self._sim.machine.disk.has_unflushed_log()

    def _take(self, frame):
        if frame.get("id") == 0:
            if "error" in frame:
                self.hang_up()
        elif "id" in frame:
            self._waiting[frame["id"]] = frame
            self._changed.fire()
            self._sim.moment("answer", frame["id"], frame.get("error", {}).get("data"))
            if self._is_early_page(frame.get("result", {})):
                self._sim.moment("page", frame["id"])
        elif frame["method"] == "channel.message":
            message = frame["params"]["message"]
            seen = self.seen[frame["params"]["channel_id"]]
            complaint = f"revision {message['revision']} came after {len(seen)}"
            self._sim.require(message["revision"] == len(seen) + 1, "gapless", complaint)
            seen.append(message["message_id"])
            self._sim.moment("revision", message["message_id"], message["revision"])
