"""The Gateway of the fake Discord: sessions, heartbeats, replay and close codes."""

import json
from dataclasses import dataclass, field
from itertools import count
from math import inf

import trio
from quart import websocket

MESSAGE_CONTENT = 1 << 15
NEEDED_INTENTS = 1 | 1 << 9 | 1 << 10 | 1 << 12 | 1 << 13 | MESSAGE_CONTENT


@dataclass(eq=False)
class Session:
    frames: list = field(default_factory=list)
    peer: "Peer | None" = None
    sent: int = 0


@dataclass(eq=False)
class Peer:
    outgoing: trio.MemorySendChannel  # Of frames, and at last a close code.
    session: Session | None = None
    silent: bool = False

    def send(self, frame):
        if not self.silent:
            self.outgoing.send_nowait(frame)


class Gateway:
    """A session gathers events while it has no connection. A new one replays nothing."""

    def __init__(self, fake):
        self.fake = fake
        self.peers = []
        self.sessions = {}
        self.interval = 41250
        self.identifies = 0
        self.resumes = []  # The sequence number of each.
        self.beats = []
        self._ids = count(1)

    @property
    def url(self):
        return self.fake.base_url.replace("http", "ws", 1)

    def routes(self, app):
        app.websocket("/gateway/", endpoint="gateway")(self._serve)
        app.websocket("/resume/", endpoint="resume")(self._serve)

    def publish(self, kind, data):
        for session in self.sessions.values():
            self._dispatch(session, kind, data)

    def push(self, frame):
        for peer in self.peers:
            peer.send(frame)

    def close(self, code):
        for peer in list(self.peers):
            self._close(peer, code)

    def unsent(self):
        latest = list(self.sessions.values())[-1:]
        return sum(len(session.frames) - session.sent for session in latest)

    def _dispatch(self, session, kind, data):
        session.frames.append({"op": 0, "t": kind, "s": len(session.frames) + 1, "d": data})
        self._flush(session)

    def _flush(self, session):
        if session.peer and not session.peer.silent:
            for frame in session.frames[session.sent :]:
                session.peer.send(frame)
            session.sent = len(session.frames)
        self.fake.changed.fire()

    def _close(self, peer, code):
        if peer in self.peers:
            self.peers.remove(peer)
            peer.outgoing.send_nowait(code)
            if peer.session and peer.session.peer is peer:
                peer.session.peer = None
            self._count()

    def _count(self):
        self.fake.connections = sum(bool(peer.session) for peer in self.peers)
        self.fake.changed.fire()

    async def _serve(self):
        if (websocket.args.get("v"), websocket.args.get("encoding")) != ("10", "json"):
            self.fake.complaints.append(f"a Gateway query of {websocket.args}")
        await websocket.accept()
        outgoing, queued = trio.open_memory_channel(inf)
        self.peers.append(peer := Peer(outgoing))
        peer.send({"op": 10, "d": {"heartbeat_interval": self.interval}, "s": None, "t": None})
        try:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(self._listen, peer)
                while not isinstance(frame := await queued.receive(), int):
                    await websocket.send(frame if isinstance(frame, str) else json.dumps(frame))
                nursery.cancel_scope.cancel()
        finally:
            self._close(peer, 4000)
        await websocket.close(frame)

    async def _listen(self, peer):
        while True:
            data = await websocket.receive()
            if peer.silent or peer not in self.peers:
                continue
            frame = json.loads(data)
            handle = {1: self._beat, 2: self._identify, 6: self._resume}.get(frame["op"])
            if len(data) > 4096 or handle is None:
                self._complain(peer, 4001, f"a frame with op {frame['op']}")
            elif frame["op"] != 1 and peer.session:
                self._complain(peer, 4005, "a second introduction")
            elif frame["op"] != 1 and not self.fake.knows(frame["d"]["token"]):
                self._close(peer, 4004)
            else:
                handle(peer, frame["d"])

    def _complain(self, peer, code, complaint):
        self.fake.complaints.append(complaint)
        self._close(peer, code)

    def _beat(self, peer, seq):
        self.beats.append(seq)
        peer.send({"op": 11})
        self.fake.changed.fire()

    def _identify(self, peer, data):
        if data["intents"] & NEEDED_INTENTS != NEEDED_INTENTS or not data["properties"]["os"]:
            return self._complain(peer, 4013, f"an Identify with intents {data['intents']}")
        if not self.fake.message_content:
            return self._close(peer, 4014)
        self.identifies += 1
        session_id = f"session{next(self._ids)}"
        peer.session = self.sessions[session_id] = Session(peer=peer)
        ready = {"v": 10, "session_id": session_id, "resume_gateway_url": f"{self.url}/resume"}
        self._dispatch(peer.session, "READY", ready | self.fake.ready())
        self._dispatch(peer.session, "GUILD_CREATE", self.fake.guild())
        return self._count()

    def _resume(self, peer, data):
        session = self.sessions.get(data["session_id"])
        if session is None:
            return peer.send({"op": 9, "d": False})
        if not 0 < data["seq"] <= len(session.frames):
            return self._complain(peer, 4007, f"a Resume from {data['seq']}")
        self.resumes.append(data["seq"])
        if session.peer:
            self._close(session.peer, 4000)
        peer.session, session.peer, session.sent = session, peer, data["seq"]
        self._dispatch(session, "RESUMED", {})
        session.frames[-1] = session.frames[-1] | {
            "t": "PRESENCES_REPLACE",
            "d": [],
        }  # If replayed.
        return self._count()
