"""Slack's Socket Mode and events, for one app in one workspace."""

import json
import time
from dataclasses import dataclass, field
from itertools import count
from urllib.parse import urlsplit

import trio
from quart import websocket

from tests.providers.fake import Said
from tests.providers.fakes.relay import Relay
from tests.providers.fakes.slack_api import APP, BOT, ME, PERSON, TEAM, WebApi
from tests.providers.fakes.slack_interactive import Interactive

OTHER_BOT = {"user": "U0OTHERBOT", "bot_id": "B0OTHER", "bot_profile": {"name": "Other"}}


def escaped(text):
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


@dataclass(eq=False)
class Socket:
    port: int
    frames: list  # Yet to be written.
    state: str = "open"  # Or retiring, silent or dropped.
    scope: trio.CancelScope = field(default_factory=trio.CancelScope)


@dataclass
class Envelope:
    frame: dict
    socket: Socket | None = None  # That it was last sent on.
    attempts: int = 0


class FakeSlack(Interactive):
    name = "slack"
    dm = "D0MEMBER"
    group = "C0TEAM"
    reconcilable = True

    def __init__(self):
        super().__init__()
        self.credentials = {
            "app_token": f"xapp-1-{APP}-1000-fakeapptoken",
            "bot_token": "xoxb-1000-fakebottoken",
        }
        self.api = WebApi(self)
        self.messages = {self.dm: {}, self.group: {}}  # As they now read, by channel and ts.
        self.relay = Relay()
        self.sockets = []
        self.tickets = set()
        self.retries = True  # Without them, as after a long outage, only the history has an event.
        self.echoes = True
        self._pending = {}
        self._originals = {}
        self._ids = count(1)
        self._clock = 0

    def routes(self, app):
        self.api.routes(app)
        app.add_websocket("/link/", view_func=self._link)

        @app.before_serving
        async def start_relay():
            await app.nursery.start(self.relay.serve, lambda: urlsplit(self.base_url).port)

    async def say(
        self, conversation_id, text, *, mention=False, bot=False, thread=None, files=None
    ):
        message = dict(OTHER_BOT) if bot else {"user": PERSON}
        message["text"] = f"<@{ME}> " * mention + escaped(text)
        if files:
            shared = [self.api.keep(name, content) for name, content in files.items()]
            message |= {"subtype": "file_share", "files": shared}
        root = thread and (thread.thread_id or thread.message_id)
        message = self.write(conversation_id, message, root)
        if mention and conversation_id != self.dm:  # As for an app that subscribes to both.
            self.push(message | {"type": "app_mention", "channel": conversation_id})
        in_thread = root or (None if conversation_id == self.dm else message["ts"])
        return Said(conversation_id, message["ts"], message["user"], in_thread)

    def write(self, channel, message, thread_ts=None):
        known = self.messages.setdefault(channel, {})
        message = {"type": "message", "ts": self._stamp(), **message}
        if thread_ts:
            known[thread_ts]["thread_ts"] = thread_ts
            message |= {"thread_ts": thread_ts, "parent_user_id": known[thread_ts].get("user")}
        known[message["ts"]], self._originals[message["ts"]] = dict(message), message
        if self.echoes or message.get("bot_id") != BOT:
            self._announce(channel, message)
        return message

    async def reply(self, to, text):
        where = to.conversation_id
        return await self.say(where, text, mention=where != self.dm, thread=to)

    async def edit(self, said, text):
        old = self.messages[said.conversation_id][said.message_id]
        mention = f"<@{ME}> " * old["text"].startswith(f"<@{ME}>")
        edited = {"user": said.sender_id, "ts": f"{int(time.time())}.000000"}
        self.change(said, text=mention + escaped(text), edited=edited)

    def change(self, said, **fields):
        known = self.messages[said.conversation_id]
        old = known[said.message_id]
        new = known[said.message_id] = old | fields
        self._hidden(said, "message_changed", message=new, previous_message=old)

    def spoil(self, said):
        self.messages[said.conversation_id][said.message_id]["ts"] = f"+{said.message_id}"

    async def recall(self, said):
        known = self.messages[said.conversation_id]
        if known[said.message_id].get("thread_ts") == said.message_id:
            self.change(said, subtype="tombstone", user="USLACKBOT", text="This was deleted.")
        else:
            old = known.pop(said.message_id)
            self._hidden(said, "message_deleted", deleted_ts=old["ts"], previous_message=old)

    async def redeliver(self, said):
        self._announce(said.conversation_id, self._originals[said.message_id], attempts=1)

    async def react(self, to, *, taken_back=False):
        item = {"type": "message", "channel": to.conversation_id, "ts": to.message_id}
        event = {"user": PERSON, "reaction": "+1", "item": item, "event_ts": self._stamp()}
        self.push(event | {"type": "reaction_removed" if taken_back else "reaction_added"})

    async def garble(self):
        self.push({"type": "message", "ts": self._stamp(), "text": "nowhere"})

    def push(self, event, *, attempts=0, kind="events_api", team=TEAM):
        number = next(self._ids)
        payload = {
            "type": "event_callback",
            "team_id": team,
            "api_app_id": APP,
            "event_id": f"Ev{number}",
            "authorizations": [{"team_id": team, "user_id": ME if team == TEAM else "U0AFAR"}],
            "event": event,
        }
        self.deliver(kind, payload, attempts)

    def deliver(self, kind, payload, attempts=0):
        frame = {"type": kind, "envelope_id": f"envelope-{next(self._ids)}", "payload": payload}
        self._pending[frame["envelope_id"]] = Envelope(frame, attempts=attempts)
        self._dispatch()

    def unacknowledged(self):
        return len(self._pending)

    def disconnect(self, reason):
        for socket in self.sockets:
            if socket.state == "open":
                socket.frames.append({"type": "disconnect", "reason": reason})
                socket.state = "retiring"
        self.changed.fire()

    async def drop(self):
        for socket in self.sockets:
            socket.state = "dropped"
            socket.scope.cancel()
        self._dispatch()

    async def go_silent(self):
        for socket in self.sockets:
            socket.state = "silent"
            self.relay.muted.add(socket.port)
        self._dispatch()

    def _stamp(self):
        self._clock = max(self._clock + 1, time.time_ns() // 1000)
        return f"{self._clock // 10**6}.{self._clock % 10**6:06}"

    def _hidden(self, said, subtype, **fields):
        event = {"type": "message", "subtype": subtype, "hidden": True, "ts": self._stamp()}
        self._announce(said.conversation_id, event | fields)

    def _announce(self, channel, message, attempts=0):
        kind = "im" if channel.startswith("D") else "channel"
        where = {"channel": channel, "channel_type": kind, "event_ts": message["ts"]}
        self.push(message | where, attempts=attempts)

    def _dispatch(self):
        """Each envelope goes to one socket, and to another if that one stops working."""
        working = [each for each in self.sockets if each.state in ("open", "retiring")]
        for envelope_id, envelope in list(self._pending.items()):
            if envelope.socket in working:
                continue
            if not self.retries and (envelope.socket or not working):
                del self._pending[envelope_id]
            elif working:
                envelope.socket = working[-1]
                envelope.socket.frames.append(envelope.frame | {"retry_attempt": envelope.attempts})
                envelope.attempts += 1
        self.connections = len(working)
        self.changed.fire()

    async def _link(self):
        ticket = websocket.args.get("ticket")
        if ticket not in self.tickets:
            self.complaints.append("A socket's address was made up, or used twice.")
            return "", 401
        self.tickets.remove(ticket)
        await websocket.accept()
        socket = Socket(websocket.scope["client"][1], [{"type": "hello"}])
        self.sockets.append(socket)
        self._dispatch()
        try:
            with socket.scope:
                async with trio.open_nursery() as nursery:
                    nursery.start_soon(self._write, socket)
                    while True:
                        self._acknowledge(await websocket.receive())
        finally:
            self.sockets.remove(socket)
            self._dispatch()
        return await websocket.close(1011)

    async def _write(self, socket):
        while True:
            await self.changed.until(lambda: socket.frames)
            frame = socket.frames.pop(0)
            await websocket.send(frame if isinstance(frame, str) else json.dumps(frame))

    def _acknowledge(self, text):
        if not isinstance(text, str) or "envelope_id" not in json.loads(text):
            self.complaints.append(f"Not an acknowledgement: {text!r}")
        else:
            self._pending.pop(json.loads(text)["envelope_id"], None)
            self.changed.fire()
