"""Telegram's Bot API, for one bot."""

import json
import re
import time
from html.parser import HTMLParser
from itertools import count

import trio
from quart import request

from tests.providers.fake import Posted, Said
from tests.providers.fakes.telegram_interactive import Interactive

ME = {"id": 7000000001, "is_bot": True, "first_name": "Harness", "username": "harness_bot"}
PERSON = {"id": 5000000001, "is_bot": False, "first_name": "Member"}
OTHER_BOT = {"id": 7000000002, "is_bot": True, "first_name": "Other", "username": "other_bot"}
_TAGS = {"b", "i", "u", "s", "a", "code", "pre", "blockquote"}
_JSON_FIELDS = {"reply_parameters", "allowed_updates", "link_preview_options"}


def units(text):
    return len(text.encode("utf-16-le")) // 2


def failure(code, description, **parameters):
    body = {"ok": False, "error_code": code, "description": description}
    return body | ({"parameters": parameters} if parameters else {}), code


def success(result):
    return {"ok": True, "result": result}


class Html(HTMLParser):
    """Raises ValueError for what Telegram cannot parse."""

    def __init__(self, markup):
        super().__init__()
        self.text, self.entities, self._open = "", 0, []
        if re.search(r"[<>]|&(?!(amp|lt|gt|quot|#\w+);)", re.sub(r"</?[a-z][^<>]*>", "", markup)):
            raise ValueError("a character is not escaped")
        self.feed(markup)
        self.close()
        if self._open:
            raise ValueError(f"can't find end tag for {self._open[-1]}")

    def handle_starttag(self, tag, attrs):
        if tag not in _TAGS or tag in self._open:
            raise ValueError(f"unsupported start tag {tag}")
        self._open.append(tag)
        self.entities += 1

    def handle_endtag(self, tag):
        if not self._open or self._open.pop() != tag:
            raise ValueError(f"unmatched end tag {tag}")

    def handle_data(self, data):
        self.text += data


class FakeTelegram(Interactive):
    name = "telegram"
    dm = str(PERSON["id"])
    group = "-1001000000001"
    recall_events = False

    def __init__(self):
        super().__init__()
        self.credentials = {"token": f"{ME['id']}:AAF-fake_telegram_token_0123456789ab"}
        self.chats = {
            self.dm: {"id": int(self.dm), "type": "private", "first_name": "Member"},
            self.group: {"id": int(self.group), "type": "supergroup", "title": "Team"},
        }
        self.privacy_mode = False
        self.webhook = False
        self.updates = []
        self.calls = []  # Each method that was called, with its parameters.
        self._messages = {}  # As first written, by chat and id.
        self._files = {}
        self._upgraded = {}
        self._update_ids, self._message_ids = count(815000), count(1)
        self._polls = []

    def routes(self, app):
        app.config["MAX_CONTENT_LENGTH"] = 50 * 10**6
        app.add_url_rule("/bot<token>/<method>", view_func=self._call, methods=["GET", "POST"])
        app.add_url_rule("/file/bot<token>/documents/<file_id>", view_func=self._download)

    def push(self, **update):
        self.updates.append({"update_id": next(self._update_ids), **update})
        self.changed.fire()

    async def say(
        self, conversation_id, text, *, mention=False, bot=False, thread=None, files=None
    ):
        sender = OTHER_BOT if bot else PERSON
        message = self._message(conversation_id, sender)
        if thread:
            topic = int(thread.thread_id or thread.message_id)
            message |= {"message_thread_id": topic, "is_topic_message": True}
        if files:
            ((name, content),) = files.items()  # A message holds one file.
            file_id = f"file{len(self._files)}"
            self._files[file_id] = content
            message["document"] = self._file(file_id) | {"file_name": name}
        self._messages[conversation_id, message["message_id"]] = message
        message |= self._words(message, text, mention)
        self.push(message=message)
        topic = str(message["message_thread_id"]) if thread else None
        return Said(conversation_id, str(message["message_id"]), str(sender["id"]), topic)

    async def reply(self, to, text):
        said = await self.say(to.conversation_id, text, mention=to.conversation_id != self.dm)
        answered = self._messages[to.conversation_id, int(to.message_id)]
        self.updates[-1]["message"]["reply_to_message"] = answered
        return said

    def upgrade(self, old_id, new_id, *, tell=True):
        """A basic group becomes a supergroup, whose messages are numbered anew."""
        self.chats[new_id] = self.chats[old_id] | {"id": int(new_id), "type": "supergroup"}
        self._upgraded[old_id] = int(new_id)
        if tell:
            self.push(message=self._message(old_id, PERSON) | {"migrate_to_chat_id": int(new_id)})
            self.push(message=self._message(new_id, PERSON) | {"migrate_from_chat_id": int(old_id)})
        self._message_ids = count(1)

    async def edit(self, said, text):
        first = self._messages[said.conversation_id, int(said.message_id)]
        words = self._words(first, text, "entities" in first or "caption_entities" in first)
        self.push(edited_message=first | words | {"edit_date": int(time.time())})

    async def recall(self, said):
        """Nobody is told."""
        self._messages[said.conversation_id, int(said.message_id)] = None

    async def redeliver(self, said):
        self.push(message=self._messages[said.conversation_id, int(said.message_id)])

    async def react(self, to, *, taken_back=False):
        asked = [params for method, params in self.calls if method == "getUpdates"][-1]
        assert "message_reaction" in asked["allowed_updates"]
        thumb = [{"type": "emoji", "emoji": "👍"}]
        where = {"chat": self.chats[to.conversation_id], "message_id": int(to.message_id)}
        change = {"old_reaction": thumb * taken_back, "new_reaction": thumb * (not taken_back)}
        self.push(message_reaction=where | change | {"user": PERSON, "date": int(time.time())})

    async def garble(self):
        self.push(message={"chat": "broken"})

    def unacknowledged(self):
        return len(self.updates)

    async def drop(self):
        self._end_polls("dropped")

    async def go_silent(self):
        self._end_polls("silent")

    def _end_polls(self, fate):
        for poll in self._polls:
            poll.setdefault("fate", fate)
        self.changed.fire()

    def _message(self, chat_id, sender):
        chat, now = self.chats[chat_id], int(time.time())
        return {"message_id": next(self._message_ids), "chat": chat, "from": sender, "date": now}

    def _words(self, message, text, mention):
        body, marks = (
            ("caption", "caption_entities") if "document" in message else ("text", "entities")
        )
        if not mention:
            return {body: text}
        handle = f"@{ME['username']}"
        entity = {"type": "mention", "offset": 0, "length": len(handle)}
        return {body: f"{handle} {text}", marks: [entity]}

    def _file(self, file_id):
        size = len(self._files[file_id])
        return {"file_id": file_id, "file_unique_id": f"u{file_id}", "file_size": size}

    def _knows(self, token):
        return token == self.credentials["token"] and not self.revoked

    def _complain(self, description):
        self.complaints.append(description)
        return failure(400, f"Bad Request: {description}")

    async def _call(self, token, method):
        if not self._knows(token):
            return failure(401, "Unauthorized") if ":" in token else failure(404, "Not Found")
        if request.is_json:
            params = await request.get_json()
        else:
            form = (await request.values).items()
            params = {k: json.loads(v) if k in _JSON_FIELDS else v for k, v in form}
        self.calls.append((method, params))
        if method == "editMessageText" and (refusal := self._unfit(params)):
            return refusal
        if (problem := self.interact(method, params)) is not None:
            return failure(400, f"Bad Request: {problem}") if problem else success(True)
        match method:
            case "getMe":
                reads_all = not self.privacy_mode
                return success(ME | {"can_read_all_group_messages": reads_all})
            case "getUpdates":
                return await self._get_updates(token, params)
            case "sendMessage":
                return await self._send_message(params)
            case "sendDocument":
                document = (await request.files)["document"]
                return await self._send(params, "", {document.filename: document.read()})
            case "getFile" if params["file_id"] in self._files:
                path = f"documents/{params['file_id']}"
                return success(self._file(params["file_id"]) | {"file_path": path})
            case "getFile":
                return failure(400, "Bad Request: invalid file_id")
        self.complaints.append(f"there is no method {method}")
        return failure(404, "Not Found")

    async def _download(self, token, file_id):
        known = self._knows(token) and file_id in self._files
        return self._files[file_id] if known else failure(404, "Not Found")

    async def _get_updates(self, token, params):
        if self.webhook:
            return failure(409, "Conflict: can't use getUpdates method while webhook is active")
        offset, poll = int(params.get("offset", 0)), {"identity": object()}
        self.updates = [each for each in self.updates if each["update_id"] >= offset]
        self._end_polls("replaced")
        self._polls.append(poll)
        self.connections = len(self._polls)
        self.changed.fire()
        try:
            with trio.move_on_after(min(int(params.get("timeout", 0)), 50)):
                await self.changed.until(lambda: self.updates or self.revoked or "fate" in poll)
            if poll.get("fate") == "silent":
                await trio.sleep_forever()
        finally:
            self._polls.remove(poll)
            self.connections = len(self._polls)
            self.changed.fire()
        if poll.get("fate") == "replaced":
            return failure(409, "Conflict: terminated by other getUpdates request")
        if poll.get("fate") == "dropped":
            return "<html>Bad Gateway</html>", 502
        if not self._knows(token):
            return failure(401, "Unauthorized")
        return success(self.updates[: int(params.get("limit", 100))])

    async def _send_message(self, params):
        return self._unfit(params) or await self._send(params, params["text"], {})

    def _unfit(self, params):
        shown = text = params.get("text", "")
        if "parse_mode" in params:
            try:
                parsed = Html(text)
            except ValueError as error:
                return self._complain(f"can't parse entities: {error}")
            if params["parse_mode"] != "HTML" or parsed.entities > 100:
                return self._complain("can't parse entities")
            shown = parsed.text
        if not shown.strip():
            return self._complain("message text is empty")
        if units(shown) > 4096 or len(text.encode()) > 32768:
            return self._complain("message is too long")
        return None

    async def _send(self, params, text, files):
        chat_id, reply = str(params["chat_id"]), params.get("reply_parameters", {})
        topic, reply_to = params.get("message_thread_id"), reply.get("message_id")
        if chat_id not in self.chats:
            return failure(400, "Bad Request: chat not found")
        needs_topic = self.chats[chat_id].get("is_direct_messages")
        if needs_topic and "direct_messages_topic_id" not in params:
            return self._complain("channel direct messages topic must be specified")
        if new_id := self._upgraded.get(chat_id):
            return failure(400, "Bad Request: group chat was upgraded", migrate_to_chat_id=new_id)
        if topic and (chat_id, int(topic)) not in self._messages:
            return self._complain("message thread not found")
        if reply_to and not self._messages.get((chat_id, reply_to)):
            if not reply.get("allow_sending_without_reply"):
                return failure(400, "Bad Request: message to be replied not found")
            reply_to = None

        def post():
            message = self._message(chat_id, ME) | {"text": text}
            self._messages[chat_id, message["message_id"]] = message
            where = (str(each) if each else None for each in (topic, reply_to))
            self.posted.append(Posted(chat_id, str(message["message_id"]), text, *where, files))
            self.posted[-1].buttons = self.buttons_of(params)
            return success(message)

        return await self.gate(
            post,
            refused=failure(403, "Forbidden: bot was blocked by the user"),
            limited=failure(429, "Too Many Requests: retry after 1", retry_after=1),
            broken=failure(500, "Internal Server Error"),
        )
