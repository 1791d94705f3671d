"""A strict Discord: one server with one channel, one DM, and the HTTP API."""

import json
import re
import time
from datetime import UTC, datetime

from quart import request

from tests.providers.fake import Posted, Said
from tests.providers.fakes.discord_gateway import Gateway
from tests.providers.fakes.discord_interactive import Interactive

EPOCH_MS = 1_420_070_400_000
GUILD, BOT_ROLE, OTHER_ROLE = "900000000000000001", "900000000000000002", "900000000000000003"


def user(user_id, username, **more):
    return {"id": user_id, "username": username, "discriminator": "0", "avatar": None} | more


ME = user("800000000000000001", "harness", bot=True)
PERSON = user("800000000000000002", "person", global_name="Person")
OTHER_BOT = user("800000000000000003", "other", bot=True)


def error(status, code, message):
    return {"code": code, "message": message}, status


def now():
    return datetime.now(UTC).isoformat()


class FakeDiscord(Interactive):
    name = "discord"
    dm, group = "700000000000000001", "700000000000000002"
    idempotent = True

    def __init__(self):
        super().__init__()
        self.credentials = {"token": "ODAwMDAw.fake.discord-secret"}
        self.gateway = Gateway(self)
        self.message_content = True
        self.permissions = 1 << 10 | 1 << 11 | 1 << 15 | 1 << 16 | 1 << 38
        self.sessions_left = 1000
        self.send_headers = {}
        self.sends = 0
        self.channels = {
            self.dm: {"id": self.dm, "type": 1, "recipients": [PERSON]},
            self.group: {"id": self.group, "type": 0, "name": "general", "guild_id": GUILD}
            | {"position": 0, "parent_id": "700000000000000003", "permission_overwrites": []},
        }
        self.roles = [
            {"id": GUILD, "name": "@everyone"},
            {"id": BOT_ROLE, "name": "harness", "tags": {"bot_id": ME["id"]}},
            {"id": OTHER_ROLE, "name": "other", "tags": {"bot_id": OTHER_BOT["id"]}},
        ]
        self.messages = {}
        self._first = {}
        self._files = {}
        self._nonces = {}
        self._last_id = 0

    def routes(self, app):
        self.gateway.routes(app)
        self.route_interactive(app)
        app.before_request(self._authenticate)
        for path, view in {
            "users/@me": lambda: ME,
            "users/@me/guilds": lambda: [{"name": "Server", "permissions": str(self.permissions)}],
            "oauth2/applications/@me": self._application,
            "gateway/bot": self._entrance,
            f"guilds/{GUILD}/roles": lambda: self.roles,
            "channels/<channel>": lambda channel: self.channels[channel],
            "channels/<channel>/messages": self._history,
            "channels/<channel>/messages/<message_id>": self._message,
        }.items():
            app.get(f"/api/v10/{path}", endpoint=path)(_asynchronous(view))
        app.post("/api/v10/channels/<channel>/messages")(self._create)
        app.get("/attachments/<file_id>")(self._download)

    def knows(self, token):
        return token == self.credentials["token"] and not self.revoked

    def ready(self):
        application = {"id": ME["id"], "flags": 0}
        return {"user": ME, "application": application, "guilds": [{"id": GUILD}]}

    def guild(self):
        """It leaves out the threads, as it does any that are archived."""
        channels = [self.channels[self.group]]
        return {"id": GUILD, "name": "Server", "channels": channels, "roles": self.roles}

    async def say(
        self, conversation_id, text, *, mention=False, bot=False, thread=None, files=None, **more
    ):
        thread_id = thread and (thread.thread_id or thread.message_id)
        if thread_id:
            opened = {"id": thread_id, "type": 11, "name": "thread", "guild_id": GUILD}
            self.channels[thread_id] = opened | {"parent_id": conversation_id}
        if mention:
            text, more = f"<@{ME['id']}> {text}", more | {"mentions": [ME]}
        author = OTHER_BOT if bot else PERSON
        message = self._write(thread_id or conversation_id, author, text, files or {}, more)
        return Said(conversation_id, message["id"], author["id"], thread_id)

    async def reply(self, to, text):
        where, answered = to.conversation_id, self.messages.get(to.message_id)
        more = {"message_reference": {"message_id": to.message_id}, "referenced_message": answered}
        return await self.say(where, text, mention=where != self.dm, type=19, **more)

    async def edit(self, said, text):
        self.messages[said.message_id] = self.messages[said.message_id] | {
            "content": text,
            "edited_timestamp": now(),
        }
        self.publish("MESSAGE_UPDATE", self.messages[said.message_id])

    def spoil(self, said):
        self.messages[said.message_id] = self.messages[said.message_id] | {"author": None}

    async def recall(self, said):
        message = self.messages.pop(said.message_id)
        self.publish("MESSAGE_DELETE", {"id": message["id"], "channel_id": message["channel_id"]})

    async def redeliver(self, said):
        self.publish("MESSAGE_CREATE", self._first[said.message_id])

    async def react(self, to, *, taken_back=False):
        where = {"channel_id": to.thread_id or to.conversation_id, "message_id": to.message_id}
        event = where | {"user_id": PERSON["id"], "emoji": {"id": None, "name": "👍"}}
        if to.conversation_id != self.dm:
            event |= {"guild_id": GUILD} | ({} if taken_back else {"member": {"user": PERSON}})
        self.gateway.publish(f"MESSAGE_REACTION_{'REMOVE' if taken_back else 'ADD'}", event)

    async def garble(self):
        self.gateway.publish("MESSAGE_CREATE", {"content": "nowhere"})

    def unacknowledged(self):
        return self.gateway.unsent()

    async def drop(self):
        self.gateway.close(4000)

    async def go_silent(self):
        for peer in self.gateway.peers:
            peer.silent = True

    def publish(self, kind, data):
        """Only an event names the server."""
        self.gateway.publish(
            kind, data if data["channel_id"] == self.dm else data | {"guild_id": GUILD}
        )

    def _new_id(self):
        self._last_id = max(self._last_id + 1, int(time.time() * 1000 + 1 - EPOCH_MS) << 22)
        return str(self._last_id)

    def _write(self, channel, author, text, files, more, nonce=None):
        message = {"id": self._new_id(), "channel_id": channel, "author": author, "content": text}
        message |= {"type": 0, "timestamp": now(), "edited_timestamp": None, "attachments": []}
        message |= {"mentions": [], "mention_roles": [], "mention_everyone": False, "embeds": []}
        message |= {"tts": False, "pinned": False} | more
        for name, content in files.items():
            self._files[file_id := self._new_id()] = content
            url = f"{self.base_url}/attachments/{file_id}?hm=signed"
            file = {"id": file_id, "filename": name, "size": len(content)}
            message["attachments"].append(file | {"url": url, "proxy_url": url})
        self.messages[message["id"]] = self._first[message["id"]] = message
        self.publish("MESSAGE_CREATE", message | ({"nonce": nonce} if nonce else {}))
        return message

    def _complain(self, complaint):
        self.complaints.append(complaint)
        return error(400, 50035, "Invalid Form Body")

    async def _authenticate(self):
        given = request.headers.get("Authorization", "")
        if not request.path.startswith("/api/"):
            return self._complain("a token sent for a file") if given else None
        if not re.match(r"DiscordBot \(\S+,? \S+\)", request.headers.get("User-Agent", "")):
            return self._complain("a User-Agent that is not a bot's")
        if not (given.startswith("Bot ") and self.knows(given[4:])):
            return error(401, 0, "401: Unauthorized")
        if (request.view_args or {}).get("channel", self.dm) not in self.channels:
            return error(404, 10003, "Unknown Channel")
        return None

    def _application(self):
        about = {"id": ME["id"], "name": "harness", "description": "", "icon": None}
        about |= {"bot_public": False, "bot_require_code_grant": False, "owner": PERSON}
        return about | {"verify_key": "", "flags": self.message_content << 19}

    def _entrance(self):
        limit = {"total": 1000, "remaining": self.sessions_left, "reset_after": 60_000}
        return {"url": f"{self.gateway.url}/gateway", "shards": 1, "session_start_limit": limit}

    def _history(self, channel):
        before, limit = int(request.args.get("before", 2**63)), int(request.args.get("limit", 50))
        if not (1 <= limit <= 100 and 0 <= before <= 2**63):
            return self._complain(f"a history query of {request.args}")
        found = [each for each in self.messages.values() if each["channel_id"] == channel]
        return [each for each in reversed(found) if int(each["id"]) < before][:limit]

    def _message(self, channel, message_id):
        found = self.messages.get(message_id)
        known = found and found["channel_id"] == channel
        return found if known else error(404, 10008, "Unknown Message")

    async def _download(self, file_id):
        return self._files[file_id] if request.args.get("hm") == "signed" else ("", 404)

    async def _create(self, channel):
        self.sends += 1
        files = {each.filename: each.read() for each in (await request.files).values()}
        body = json.loads((await request.form)["payload_json"]) if files else await request.json
        text, nonce = body.get("content") or "", body.get("nonce")
        reply_to = (body.get("message_reference") or {}).get("message_id")
        reply_to = reply_to and str(reply_to)
        if len(text) > 2000 or len(str(nonce)) > 25 or not (text.strip() or files):
            return self._complain(f"a message of {len(text)} characters with the nonce {nonce}")
        if reply_to in self._first and self._first[reply_to]["channel_id"] != channel:
            return self._complain("a reply to a message in another channel")
        if any(len(content) > 10 * 2**20 for content in files.values()):
            return error(413, 40005, "Request entity too large")

        def post():
            if not (body.get("enforce_nonce") and nonce in self._nonces):
                self._nonces[nonce] = message = self._write(channel, ME, text, files, {}, nonce)
                allowed = body.get("allowed_mentions", {"parse": ["everyone"]}).get("parse", [])
                pings = "everyone" in allowed and bool(re.search("@everyone|@here", text))
                thread_id = channel if self.channels[channel]["type"] == 11 else None
                where = self.channels[channel]["parent_id"] if thread_id else channel
                made = Posted(where, message["id"], text, thread_id, reply_to, files, pings)
                made.buttons = self.buttons_of(body)
                self.posted.append(made)
            return self._nonces[nonce], 200, self.send_headers

        limited = {"message": "You are being rate limited.", "retry_after": 0.01, "global": False}
        return await self.gate(
            post,
            refused=error(403, 50013, "Missing Permissions"),
            limited=(limited, 429, {"Retry-After": "1", "X-RateLimit-Scope": "user"}),
            broken=("Bad Gateway", 502),
        )


def _asynchronous(view):
    async def answer(**arguments):
        return view(**arguments)

    return answer
