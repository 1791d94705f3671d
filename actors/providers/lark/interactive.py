"""Edits, cards, the menu of commands, and a reaction in place of typing, which no bot has."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

import msgspec
from msgspec import Raw, Struct

from actors.providers.adapter import Adapter, Fault
from actors.providers.lark import formatting
from actors.providers.lark.api import MESSAGES, Api, path
from actors.providers.lark.directory import Directory
from actors.providers.lark.shapes import Envelope
from actors.providers.transport import decode
from harness.providers.wire import Button, Click, CommandHelp, Route

_COMMANDS = "application/v7/app_slash_commands"


class _Command(Struct):
    command: str = ""


class _Commands(Struct):
    items: list[_Command] | None = None


class _Reaction(Struct):
    reaction_id: str


class _Operator(Struct):
    open_id: str


class _Value(Struct):
    button: str


class _Action(Struct):
    value: _Value


class _Context(Struct):
    open_chat_id: str


class _Triggered(Struct):
    operator: _Operator
    action: _Action
    context: _Context


class LarkInteractive(Adapter):
    _api: Api
    _directory: Directory

    @cached_property
    def _reactions(self) -> dict[str | None, str]:
        """Their ids, by those of their messages."""
        return {}

    async def show_typing(self, route: Route) -> None:
        if route.reply_to and route.reply_to not in self._reactions:
            where = path(MESSAGES, route.reply_to, "reactions")
            body = {"reaction_type": {"emoji_type": "Typing"}}
            made = await self._api.change("POST", where, body, _Reaction)
            self._reactions[route.reply_to] = made.reaction_id

    async def hide_typing(self, route: Route) -> None:
        if route.reply_to and (reaction_id := self._reactions.pop(route.reply_to, None)):
            where = path(MESSAGES, route.reply_to, "reactions", reaction_id)
            await self._api.change("DELETE", where, None, Raw)

    async def edit(self, route: Route, message_id: str, content: str) -> None:
        body = {"msg_type": "post", "content": content}
        await self._api.change("PUT", path(MESSAGES, message_id), body, Raw)

    async def delete(self, route: Route, message_id: str) -> None:
        await self._api.change("DELETE", path(MESSAGES, message_id), None, Raw)

    async def send_buttons(
        self, route: Route, key: str, content: str, buttons: Sequence[Button]
    ) -> str:
        return await self._post(route, key, "interactive", _card(content, buttons))

    async def remove_buttons(self, route: Route, message_id: str, content: str) -> None:
        body = {"content": _card(content, ())}
        await self._api.change("PATCH", path(MESSAGES, message_id), body, Raw)

    async def register(self, commands: Sequence[CommandHelp]) -> None:
        """Those that the app has are left as they are. A chosen one arrives as a message."""
        known = {each.command for each in (await self._api.get(_COMMANDS, _Commands)).items or ()}
        for each in commands:
            if each.name not in known:
                body = {"command": each.name, "description": {"default_value": each.description}}
                await self._api.change("POST", _COMMANDS, body, Raw)

    async def _post(self, route: Route, key: str, kind: str, content: str) -> str:
        body: dict[str, object] = {"msg_type": kind, "content": content, "uuid": key}
        if route.reply_to:
            body["reply_in_thread"] = route.thread_id is not None
            sent = await self._api.post_message(path(MESSAGES, route.reply_to, "reply"), body)
        else:
            body["receive_id"] = route.conversation_id
            sent = await self._api.post_message(MESSAGES, body, receive_id_type="chat_id")
        self._directory.note_sent(sent)
        return sent


def click(payload: bytes) -> Click | None:
    with suppress(Fault):
        envelope = decode(payload, Envelope)
        if envelope.header.event_type == "card.action.trigger":
            given = decode(bytes(envelope.event), _Triggered)
            where, who = given.context.open_chat_id, given.operator.open_id
            return Click(where, who, given.action.value.button)
    return None


def _card(post: str, buttons: Sequence[Button]) -> str:
    """Plain text, since a card's Markdown would parse again what is to be approved."""
    elements: list[object] = [{"tag": "div", "text": _plain(formatting.text_of(post))}]
    elements += [
        {
            "tag": "button",
            "text": _plain(each.label),
            "behaviors": [{"type": "callback", "value": {"button": each.value}}],
        }
        for each in buttons
    ]
    card = {"schema": "2.0", "config": {"update_multi": True}, "body": {"elements": elements}}
    return msgspec.json.encode(card).decode()


def _plain(text: str) -> dict[str, str]:
    return {"tag": "plain_text", "content": text}
