"""The long connection of the fake Lark: frames, fragments, acknowledgements and redelivery."""

import json
from dataclasses import dataclass, field, replace
from itertools import count
from math import inf

import trio
from quart import request, websocket

from actors.providers.lark.frames import DATA, Frame, Header

SERVICE = 5
PING = bytes.fromhex("08001000180520002a0c0a0474797065120470696e67")
CONFIG = {"PingInterval": 120, "ReconnectCount": -1, "ReconnectInterval": 120, "ReconnectNonce": 30}


@dataclass(eq=False)
class Peer:
    outgoing: trio.MemorySendChannel
    scope: trio.CancelScope = field(default_factory=trio.CancelScope)
    silent: bool = False


class LongConnection:
    """Each event goes to one connection, and again to each new one until it is acknowledged."""

    def __init__(self, fake):
        self.fake = fake
        self.peers = []
        self.pending = {}  # The frames of each event, in the order that they are sent in.
        self.piece_bytes = 2**16
        self.full = False
        self._tickets = set()
        self._ids = count(1)

    def routes(self, app):
        app.post("/callback/ws/endpoint")(self._endpoint)
        app.websocket("/ws/v2")(self._serve)

    def publish(self, payload, kind="event"):
        """The last piece of a long event goes first."""
        number = next(self._ids)
        pieces = [
            payload[at:][: self.piece_bytes] for at in range(0, len(payload), self.piece_bytes)
        ]
        frames = []
        for seq, piece in reversed(list(enumerate(pieces))):
            headers = {"type": kind, "message_id": f"t{number}", "sum": len(pieces), "seq": seq}
            headers = [Header(k, str(v)) for k, v in (headers | {"trace_id": "trace"}).items()]
            frames.append(Frame(number, 2**63 + seq, SERVICE, DATA, headers, payload=piece))
        self.pending[f"t{number}"] = frames
        for frame in frames:
            self.push(bytes(frame))

    def push(self, data):
        if self.peers and not self.peers[-1].silent:
            self.peers[-1].outgoing.send_nowait(data)

    async def _endpoint(self):
        body = await request.get_json()
        if not self.fake.knows(body.get("AppID"), body.get("AppSecret")):
            return {"code": 1000040343, "msg": "internal error"}
        if self.full:
            return {"code": 1000040350, "msg": "exceed connection limit"}
        self._tickets.add(ticket := f"ticket{next(self._ids)}")
        origin = self.fake.base_url.replace("http", "ws", 1)
        url = f"{origin}/ws/v2?device_id=7&service_id={SERVICE}&ticket={ticket}"
        return {"code": 0, "msg": "ok", "data": {"URL": url, "ClientConfig": CONFIG}}

    async def _serve(self):
        if websocket.args.get("ticket") not in self._tickets:
            self.fake.complaints.append("a ticket that is unknown, or used")
            return "", 403, {"handshake-status": "403", "handshake-msg": "forbidden"}
        self._tickets.remove(websocket.args["ticket"])
        await websocket.accept()
        outgoing, queued = trio.open_memory_channel(inf)
        self.peers.append(peer := Peer(outgoing))
        self._count()
        for frames in self.pending.values():
            for frame in frames:
                self.push(bytes(frame))
        try:
            with peer.scope:
                async with trio.open_nursery() as nursery:
                    nursery.start_soon(self._listen, peer)
                    async for data in queued:
                        await websocket.send(data)
        finally:
            self.forget(peer)
        return await websocket.close(1012)

    def forget(self, peer):
        if peer in self.peers:
            self.peers.remove(peer)
            peer.scope.cancel()
            self._count()

    def _count(self):
        self.fake.connections = len(self.peers)
        self.fake.changed.fire()

    async def _listen(self, peer):
        while True:
            data = await websocket.receive()
            if peer.silent:
                continue
            if data == PING:
                headers, payload = [Header("type", "pong")], json.dumps(CONFIG).encode()
                pong = Frame(service=SERVICE, headers=headers, payload=payload)
                peer.outgoing.send_nowait(bytes(pong))
            else:
                self._acknowledged(Frame.loads(data))

    def _acknowledged(self, ack):
        frames = self.pending.get(ack.header("message_id"))
        if frames is None and ack.method == DATA:
            return
        echoed = replace(ack, headers=[each for each in ack.headers if each.key != "biz_rt"])
        if not frames or echoed != replace(frames[-1], payload=ack.payload):
            self.fake.complaints.append(f"neither a ping nor an echo of a last piece: {ack}")
        elif not ack.header("biz_rt").isdecimal():
            self.fake.complaints.append("an acknowledgement without biz_rt")
        elif json.loads(ack.payload)["code"] == 200:
            del self.pending[ack.header("message_id")]
            self.fake.changed.fire()
