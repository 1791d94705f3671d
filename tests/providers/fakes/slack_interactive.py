"""Slack's reactions, edits, buttons and slash commands."""

import json

from actors.providers.slack import app
from tests.providers.fake import FakePlatform

NEEDS = {
    "chat.update": "chat:write",
    "chat.delete": "chat:write",
    "reactions.add": "reactions:write",
    "reactions.remove": "reactions:write",
}
_RESERVED = {"/status", "/help", "/remind", "/search", "/open"}


def buttons_of(params):
    blocks = [b for each in json.loads(params.get("attachments", "[]")) for b in each["blocks"]]
    elements = [each for block in blocks for each in block["elements"]]
    if len({each["action_id"] for each in elements}) < len(elements):
        raise ValueError("action_id is not unique")
    if any(each["text"]["type"] != "plain_text" or each["text"]["text"][75:] for each in elements):
        raise ValueError("a button's text is not plain, or too long")
    return {each["text"]["text"]: each["value"] for each in elements}


class Interactive(FakePlatform):
    """For an app that was made from the manifest."""

    typing_ends = True

    def __init__(self):
        super().__init__()
        self._manifest = json.loads(app.manifest())
        listed = {each["command"] for each in self._manifest["features"]["slash_commands"]}
        self.complaints += [f"{each} has an invalid name" for each in listed & _RESERVED]
        self.commands = {each[1:] for each in listed}

    async def command(self, conversation_id, text):
        name, _, rest = text[1:].partition(" ")
        name, rest = (name, rest) if name in self.commands else ("bot", text[1:])
        who = {"user_id": "U0MEMBER", "user_name": "member", "channel_id": conversation_id}
        given = {"command": f"/{name}", "text": rest, "trigger_id": self._stamp()}
        self.deliver("slash_commands", who | given)

    async def click(self, posted, value, *, stranger=False):
        if self._manifest["settings"]["interactivity"]["is_enabled"]:
            who = {"id": "U0STRANGER" if stranger else "U0MEMBER"}
            action = {"type": "button", "action_id": value, "value": value}
            where = {"channel": {"id": posted.conversation_id}, "user": who}
            self.deliver("interactive", where | {"type": "block_actions", "actions": [action]})


class InteractiveApi:
    async def reactions_add(self, params):
        if params["timestamp"] not in self.fake.messages[params["channel"]]:
            return {"ok": False, "error": "message_not_found"}
        self.fake.typing.add(params["channel"])
        self.fake.changed.fire()
        return {}

    async def reactions_remove(self, params):
        self.fake.typing.discard(params["channel"])
        self.fake.changed.fire()
        return {}

    async def chat_update(self, params):
        if not (posted := self.fake.find_posted(params["ts"])):
            return {"ok": False, "error": "message_not_found"}
        if params.get("parse") != "none" or not 0 < len(params["text"]) <= 4000:
            raise ValueError("the text would be parsed again, or does not fit")
        if "attachments" in params:
            posted.buttons = buttons_of(params)
        self.fake.revise(posted, params["text"])
        self.fake.change(posted, text=params["text"])
        return {"ts": params["ts"]}

    async def chat_delete(self, params):
        if not (posted := self.fake.find_posted(params["ts"])):
            return {"ok": False, "error": "message_not_found"}
        posted.deleted = True
        await self.fake.recall(posted)
        return {}
