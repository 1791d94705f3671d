"""Lark's reactions, edits, cards and menu of commands."""

import json

from quart import request

from tests.providers.fake import FakePlatform

NEEDS = {
    "_react": "im:message.reactions:write_only",
    "_unreact": "im:message.reactions:write_only",
    "_put": "im:message:send_as_bot",
    "_patch": "im:message:send_as_bot",
    "_recall": "im:message:send_as_bot",
    "_commands": "application:app_slash_command:read",
    "_add_command": "application:app_slash_command:write",
}
_DONE = {"code": 0, "msg": "success", "data": {}}
_GONE = {"code": 230011, "msg": "The message is recalled"}, 400


class Interactive(FakePlatform):
    typing_ends = True

    def route_interactive(self, app):
        message = "/open-apis/im/v1/messages/<message_id>"
        app.put(message)(self._put)
        app.patch(message)(self._patch)
        app.delete(message)(self._recall)
        app.post(f"{message}/reactions")(self._react)
        app.delete(f"{message}/reactions/<reaction_id>")(self._unreact)
        app.get(commands := "/open-apis/application/v7/app_slash_commands")(self._commands)
        app.post(commands)(self._add_command)

    async def click(self, posted, value, *, stranger=False):
        where = {"open_message_id": posted.message_id, "open_chat_id": posted.conversation_id}
        who = {"open_id": "ou_stranger" if stranger else "ou_person"}
        action = {"tag": "button", "value": json.loads(value)}
        self.emit("card.action.trigger", {"operator": who, "action": action, "context": where})

    def read_card(self, card):
        """Its text and its buttons."""
        if card["schema"] != "2.0" or not card["config"]["update_multi"]:
            self.complaints.append("a card that cannot be updated")
        div, *buttons = card["body"]["elements"]
        if {each["text"]["tag"] for each in (div, *buttons)} != {"plain_text"}:
            self.complaints.append("a card whose text would be parsed")
        values = {b["text"]["content"]: json.dumps(b["behaviors"][0]["value"]) for b in buttons}
        return div["text"]["content"], values

    async def _commands(self):
        return _DONE | {"data": {"items": [{"command": each} for each in self.commands]}}

    async def _add_command(self):
        body = await request.get_json()
        if body["command"] in self.commands:
            return {"code": 40000000, "msg": "command already exists"}, 400
        if body["command"].startswith("/") or not body["description"]["default_value"]:
            return self._complain("a command with a slash, or with no description")
        self.commands.add(body["command"])
        self.changed.fire()
        return _DONE | {"data": {"command_id": str(len(self.commands))}}

    async def _react(self, message_id):
        if (await request.get_json())["reaction_type"]["emoji_type"] != "Typing":
            return self._complain("reaction type is invalid", 231001)
        self.typing.add(self.messages[message_id]["chat_id"])
        self.changed.fire()
        return _DONE | {"data": {"reaction_id": f"on-{message_id}="}}

    async def _unreact(self, message_id, reaction_id):
        if reaction_id != f"on-{message_id}=":
            return self._complain("no such reaction", 231011)
        self.typing.discard(self.messages[message_id]["chat_id"])
        self.changed.fire()
        return _DONE

    async def _put(self, message_id):
        body, posted = await request.get_json(), self.find_posted(message_id)
        if posted is None:
            return _GONE
        if body["msg_type"] != self.messages[message_id]["msg_type"] or len(posted.earlier) >= 20:
            return self._complain("an edit of another type, or too many", 230072)
        self.revise(posted, self._text_of(json.loads(body["content"])))
        return _DONE

    async def _patch(self, message_id):
        if (posted := self.find_posted(message_id)) is None:
            return _GONE
        if self.messages[message_id]["msg_type"] != "interactive":
            return self._complain("this message is not a card")
        text, posted.buttons = self.read_card(json.loads((await request.get_json())["content"]))
        self.revise(posted, text)
        return _DONE

    async def _recall(self, message_id):
        if (posted := self.find_posted(message_id)) is None:
            return _GONE
        posted.deleted = True
        await self.recall(posted)
        self.changed.fire()
        return _DONE
