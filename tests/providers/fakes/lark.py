"""A fake of Lark's Open API, with one app."""

import json
import re
import time
from itertools import count

from quart import request

from tests.providers.fake import Posted, Said
from tests.providers.fakes import lark_interactive
from tests.providers.fakes.lark_socket import LongConnection

BOT = "ou_bot"
PERSON = {"id": "ou_person", "id_type": "open_id", "sender_type": "user"}
OTHER_BOT = {"id": "cli_other", "id_type": "app_id", "sender_type": "app", "open_bot_id": "ou_ci"}
NAMES = {"ou_person": "Tester", "cli_other": "CI", "cli_fake": "Harness"}
NEEDS = lark_interactive.NEEDS | {  # The scope of each endpoint.
    "_send": "im:message:send_as_bot",
    "_get": "im:message:readonly",
    "_list": "im:message:readonly",
    "_resource": "im:message:readonly",
    "_upload": "im:resource",
    "_chat": "im:chat:readonly",
}
HEARING = (
    "p2p_msg:readonly",
    "group_at_msg:readonly",
    "group_at_msg.include_bot:readonly",
    "reactions:read",
)


def ok(**data):
    return {"code": 0, "msg": "success", "data": data}


def error(code, msg, **more):
    return {"code": code, "msg": msg, **more}, 400


class FakeLark(lark_interactive.Interactive):
    name = "lark"
    dm, group = "oc_dm", "oc_group"
    edit_events = False
    idempotent = True

    def __init__(self):
        super().__init__()
        self.credentials = {"app_id": "cli_fake", "app_secret": "s3cr3t0fTheFakeLarkApp"}
        self.scopes = {*NEEDS.values(), *(f"im:message.{s}" for s in (*HEARING, "group_msg"))}
        self.socket = LongConnection(self)
        self.tokens = []  # Those that work.
        self.token_seconds = 7200
        self.messages = {}  # As the API gives them.
        self.forwards = {}  # The messages within each `merge_forward`.
        self.calls = []
        self._events = {}
        self._files = {}
        self._by_uuid = {}
        self._ids = count(1)
        self._clock = 0

    def routes(self, app):
        self.socket.routes(app)
        self.route_interactive(app)
        app.before_request(self._authorise)
        app.post("/open-apis/auth/v3/tenant_access_token/internal")(self._token)
        app.get("/open-apis/bot/v3/info")(self._bot)
        app.get("/open-apis/application/v6/scopes")(self._scopes)
        im = "/open-apis/im/v1"
        app.get(f"{im}/chats/<chat_id>")(self._chat)
        app.get(f"{im}/messages")(self._list)
        app.get(f"{im}/messages/<message_id>")(self._get)
        app.get(f"{im}/messages/<message_id>/resources/<key>")(self._resource)
        app.post(f"{im}/messages/<parent_id>/reply")(app.post(f"{im}/messages")(self._send))
        app.post(f"{im}/<any(images, files):kind>")(self._upload)

    def knows(self, app_id, secret):
        return not self.revoked and (app_id, secret) == tuple(self.credentials.values())

    async def say(
        self, conversation_id, text, *, mention=False, bot=False, thread=None, files=None
    ):
        text = "@_user_1 " * mention + text
        stored = [
            {"file_key": self.store("file", name, data), "file_name": name}
            for name, data in (files or {}).items()
        ]
        kind, content = "text", {"text": text}
        if len(stored) == 1 and not text:
            kind, content = "file", stored[0]
        elif stored:
            row = [{"tag": "text", "text": text}] * bool(text)
            kind, content = "post", {"title": "", "content": [row], "files": stored}
        parent_id = thread and thread.message_id
        return self.write(conversation_id, kind, content, mention, bot, parent_id, bool(thread))

    def write(self, chat_id, kind, content, mention=False, bot=False, parent_id=None, topic=False):
        sender = OTHER_BOT if bot else PERSON
        item = self._add(chat_id, sender, kind, json.dumps(content), parent_id, topic)
        named = {"key": "@_user_1", "name": "Harness"}
        item["mentions"] = [named | {"id": BOT, "id_type": "open_id"}] * mention
        shared = ("message_id", "chat_id", "parent_id", "thread_id", "create_time", "update_time")
        message = {key: item[key] for key in shared if key in item} | {
            "chat_type": "p2p" if chat_id == self.dm else "group",
            "message_type": kind,
            "content": item["body"]["content"],
            "mentions": [named | {"id": {"open_id": BOT}}] * mention,
        }
        open_id = sender.get("open_bot_id", sender["id"])
        author = {"sender_id": {"open_id": open_id}, "sender_type": "bot" if bot else "user"}
        self._events[item["message_id"]] = {"sender": author, "message": message}
        self.emit("im.message.receive_v1", self._events[item["message_id"]])
        return Said(chat_id, item["message_id"], open_id, item.get("thread_id"))

    def store(self, kind, name, data):
        self._files[key := f"{kind}_{next(self._ids)}"] = (name, data)
        return key

    def emit(self, event_type, event):
        header = {"event_id": f"e{next(self._ids)}", "event_type": event_type, "app_id": "cli_fake"}
        envelope = {"schema": "2.0", "header": header, "event": event}
        self.socket.publish(json.dumps(envelope, ensure_ascii=False).encode())

    async def reply(self, to, text):
        where, mention = to.conversation_id, to.conversation_id != self.dm
        content = {"text": "@_user_1 " * mention + text}
        return self.write(where, "text", content, mention, parent_id=to.message_id)

    async def edit(self, said, text):
        body = {"content": json.dumps({"text": text})}
        self.messages[said.message_id] |= {
            "body": body,
            "updated": True,
            "update_time": self._now(),
        }

    def spoil(self, said):
        self.messages[said.message_id]["msg_type"] = 7

    async def recall(self, said):
        body = {"content": "This message was recalled"}
        self.messages[said.message_id] |= {"deleted": True, "body": body}
        event = {"message_id": said.message_id, "chat_id": said.conversation_id}
        self.emit("im.message.recalled_v1", event | {"recall_time": self._now()})

    async def redeliver(self, said):
        self.emit("im.message.receive_v1", self._events[said.message_id])

    async def react(self, to, *, taken_back=False):
        event = {"message_id": to.message_id, "reaction_type": {"emoji_type": "THUMBSUP"}}
        event |= {"operator_type": "user", "user_id": {"open_id": PERSON["id"]}}
        kind = f"im.message.reaction.{'deleted' if taken_back else 'created'}_v1"
        self.emit(kind, event | {"action_time": self._now()})

    async def garble(self):
        self.emit("im.message.receive_v1", {"message": 3})

    def unacknowledged(self):
        return len(self.socket.pending)

    async def drop(self):
        for peer in list(self.socket.peers):
            self.socket.forget(peer)

    async def go_silent(self):
        for peer in self.socket.peers:
            peer.silent = True

    def _now(self):
        self._clock = max(self._clock + 1, int(time.time() * 1000) + 1)
        return str(self._clock)

    def _add(self, chat_id, sender, kind, content, parent_id, topic):
        now, message_id = self._now(), f"om_{next(self._ids)}"
        item = {"message_id": message_id, "chat_id": chat_id, "sender": sender, "msg_type": kind}
        item |= {"body": {"content": content}, "create_time": now, "update_time": now}
        if parent := self.messages.get(parent_id):
            item["parent_id"] = parent_id
            if topic or "thread_id" in parent:
                item["thread_id"] = parent.setdefault("thread_id", f"omt_{parent_id}")
        self.messages[message_id] = item | {"deleted": False, "updated": False}
        return self.messages[message_id]

    def _complain(self, msg, code=230001):
        self.complaints.append(msg)
        return error(code, msg)

    async def _authorise(self):
        self.calls.append(request.endpoint)
        # A body that is left unread stalls the connection's next request.
        await (request.form if request.mimetype == "multipart/form-data" else request.get_data())
        if request.endpoint in ("_token", "_endpoint"):
            return None
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        if scheme != "Bearer":
            return self._complain("Missing access token", 99991661)
        if self.revoked or token not in self.tokens:
            return error(99991663, "Invalid access token for authorization")
        if (scope := NEEDS.get(request.endpoint)) and scope not in self.scopes:
            violations = [{"type": "action_scope_required", "subject": scope}]
            return error(99991672, "Access denied", error={"permission_violations": violations})
        return None

    async def _token(self):
        body = await request.get_json(force=True)
        if not self.knows(body.get("app_id"), body.get("app_secret")):
            return {"code": 10014, "msg": "app secret invalid"}
        self.tokens.append(token := f"t-tenant{next(self._ids)}")
        return {"code": 0, "msg": "ok", "tenant_access_token": token, "expire": self.token_seconds}

    async def _bot(self):
        return {"code": 0, "msg": "ok", "bot": {"open_id": BOT, "app_name": "Harness"}}

    async def _scopes(self):
        return ok(scopes=[{"scope_name": each, "grant_status": 1} for each in self.scopes])

    async def _chat(self, chat_id):
        chats = {self.dm: ok(chat_mode="p2p"), self.group: ok(chat_mode="group", name="Release")}
        return chats.get(chat_id) or error(232011, "Operator can NOT be out of the chat")

    def _shown(self, item):
        if request.args.get("with_sender_name") != "true":
            return item
        return item | {"sender": item["sender"] | {"sender_name": NAMES[item["sender"]["id"]]}}

    async def _get(self, message_id):
        item = self.messages.get(message_id)
        if item is None:
            return error(230001, "invalid message_id")
        if item["chat_id"] == self.group and "im:message.group_msg" not in self.scopes:
            return error(230027, "Lack of necessary permissions")
        return ok(items=[self._shown(each) for each in (item, *self.forwards.get(message_id, ()))])

    async def _list(self):
        args = request.args
        field = {"chat": "chat_id", "thread": "thread_id"}[args["container_id_type"]]
        size, start = int(args.get("page_size", 20)), int(args.get("page_token", 0))
        if size > 50 or (field == "thread_id" and "start_time" in args):
            return self._complain("a page that is too large, or a topic asked for by time")
        since, until = int(args.get("start_time", 0)), int(args.get("end_time", 10**10))
        if until > 10**10:
            return self._complain("times are in seconds")
        items = [
            self._shown(item)
            for item in self.messages.values()
            if item.get(field) == args["container_id"]
            and since <= int(item["create_time"]) / 1000 <= until
            and (field == "thread_id" or not ("thread_id" in item and "parent_id" in item))
        ]
        if args.get("sort_type") == "ByCreateTimeDesc":
            items.reverse()
        end = start + size
        return ok(items=items[start:end], has_more=end < len(items), page_token=str(end))

    async def _resource(self, message_id, key):
        content = self.messages[message_id]["body"]["content"]
        if f'"{key}"' not in content or not key.startswith(request.args["type"]):
            return error(234003, "File not in msg")
        return self._files[key][1], 200, {"Content-Type": "application/octet-stream"}

    async def _upload(self, kind):
        kind, form = kind.removesuffix("s"), await request.form
        # The official client gives its part no file name, which makes it a field of the form.
        data = form[kind].encode() if kind in form else (await request.files)[kind].read()
        if not 0 < len(data) <= {"image": 10, "file": 30}[kind] * 2**20:
            return self._complain("a file that is empty or too large", 234006)
        if form.get(f"{kind}_type") != {"image": "message", "file": "stream"}[kind]:
            return self._complain("the wrong type of upload", 234001)
        name = form["file_name"] if kind == "file" else "image"
        return ok(**{f"{kind}_key": self.store(kind, name, data)})

    async def _send(self, parent_id=None):
        body = await request.get_json()
        if not body or not isinstance(body["content"], str) or len(body.get("uuid", "")) > 50:
            return self._complain("not JSON, content that is no string, or a long uuid")
        if len(await request.data) > (150_000 if body["msg_type"] == "text" else 30_000):
            return self._complain("too long", 230025)
        if parent_id is None and request.args.get("receive_id_type") != "chat_id":
            return self._complain("no receive_id_type")
        parent = self.messages[parent_id] if parent_id else {"chat_id": body["receive_id"]}
        if parent["chat_id"] not in (self.dm, self.group):
            return error(230002, "The bot can not be outside the group")
        if parent.get("deleted"):
            return error(230011, "The message is recalled")
        return await self.gate(
            lambda: self._post(parent["chat_id"], parent_id, body),
            refused=error(230035, "Send Message Permission deny"),
            limited=(*error(230020, "frequency limit"), {"x-ogw-ratelimit-reset": "0"}),
            broken=("Bad Gateway", 502),
        )

    def _post(self, chat_id, parent_id, body):
        uuid, kind = body.get("uuid") or object(), body["msg_type"]
        if uuid not in self._by_uuid:
            content = json.loads(body["content"])
            files = dict([self._files[content[f"{kind}_key"]]] if f"{kind}_key" in content else [])
            text = self._text_of(content) if kind == "post" else content.get("text", "")
            text, buttons = self.read_card(content) if kind == "interactive" else (text, {})
            me = {"id": "cli_fake", "id_type": "app_id", "sender_type": "app"}
            topic = body.get("reply_in_thread")
            item = self._by_uuid[uuid] = self._add(
                chat_id, me, kind, body["content"], parent_id, topic
            )
            pings = bool(re.search(r"<at\s[^>]*\ball\b", text, re.IGNORECASE))
            thread_id = item.get("thread_id")
            self.posted.append(
                Posted(
                    chat_id, item["message_id"], text, thread_id, parent_id, files, pings, buttons
                )
            )
        return ok(**self._by_uuid[uuid])

    def _text_of(self, content):
        ((language, post),) = content.items()
        lines = []
        for row in post["content"]:
            tags = {each["tag"] for each in row}
            if language not in ("en_us", "zh_cn") or not (tags <= {"text", "a"} or len(row) == 1):
                self.complaints.append(f"a post that is not valid: {row}")
            line = "".join(each.get("text") or each.get("user_id", "") for each in row)
            lines.append(f"```\n{line}\n```" if "code_block" in tags else line)
        return "\n".join(lines)
