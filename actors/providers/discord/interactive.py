"""Typing, edits, buttons and application commands."""

from collections.abc import Sequence
from contextlib import suppress

import trio
from msgspec import Struct

from actors.providers.adapter import Adapter, Fault, Port, Rejected
from actors.providers.discord.api import MESSAGES, Api
from actors.providers.discord.directory import Directory, direct
from actors.providers.discord.shapes import Member, Numbered, User
from actors.providers.transport import decode
from harness.providers.wire import Button, Click, Command, CommandHelp, Route, Sender, Unplaced

NO_PINGS = {"allowed_mentions": {"parse": [], "replied_user": False}}

_NO_PREVIEWS = 1 << 2  # A preview would have Discord fetch whatever address a model wrote.
_ONLY_FOR_SENDER = 1 << 6
_COMMAND, _COMPONENT = 2, 3  # Interactions.
_WITH_MESSAGE, _WITHOUT_CHANGE = 4, 6  # Responses to them.
_ROW, _BUTTON, _GREY = 1, 2, 2
_STRING = 3
_IN_SERVERS, _IN_BOTS_DM = 0, 1
_RESPOND_SECONDS = 3


class _Option(Struct):
    value: str = ""


class _Data(Struct):
    name: str = ""
    options: tuple[_Option, ...] = ()
    custom_id: str = ""


class _Interaction(Struct):
    id: str
    token: str
    type: int
    channel_id: str
    data: _Data
    guild_id: str | None = None
    member: Member | None = None  # In a server,
    user: User | None = None  # or else in a DM.


class DiscordInteractive(Adapter):
    _api: Api
    _directory: Directory
    _application_id: str  # Set by `identify`.

    async def show_typing(self, route: Route) -> None:
        await self._api.change("POST", "/channels/{}/typing", None, channel_of(route))

    async def edit(self, route: Route, message_id: str, content: str) -> None:
        await self._patch(route, message_id, {"content": content, "flags": _NO_PREVIEWS})

    async def delete(self, route: Route, message_id: str) -> None:
        await self._api.change("DELETE", MESSAGES + "/{}", None, channel_of(route), message_id)

    async def send_buttons(
        self, route: Route, key: str, content: str, buttons: Sequence[Button]
    ) -> str:
        made = [
            {"type": _BUTTON, "style": _GREY, "label": each.label, "custom_id": each.value}
            for each in buttons
        ]
        rows = [{"type": _ROW, "components": made[at : at + 5]} for at in range(0, len(made), 5)]
        return await self._send_text(route, key, content, components=rows)

    async def remove_buttons(self, route: Route, message_id: str, content: str) -> None:
        await self._patch(route, message_id, {"components": []})

    async def register(self, commands: Sequence[CommandHelp]) -> None:
        listed = [
            {
                "name": each.name,
                "description": each.description,
                "contexts": [_IN_BOTS_DM, *[_IN_SERVERS] * each.in_groups],
                "options": [{"type": _STRING, "name": each.argument, "description": each.argument}]
                * bool(each.argument),
            }
            for each in commands
        ]
        await self._api.change("PUT", "/applications/{}/commands", listed, self._application_id)

    async def _send_text(self, route: Route, key: str, content: str, **more: object) -> str:
        payload = envelope(route, key) | {"content": content, "flags": _NO_PREVIEWS} | more
        return str((await self._api.post_message(channel_of(route), payload, None, Numbered)).id)

    async def _patch(self, route: Route, message_id: str, fields: dict[str, object]) -> None:
        where = channel_of(route), message_id
        await self._api.change("PATCH", MESSAGES + "/{}", fields | NO_PINGS, *where)

    async def _interact(self, data: bytes, port: Port) -> None:
        """The response only ends the sender's wait. The answer comes through the Outbox."""
        try:
            given = decode(data, _Interaction)
        except Fault:
            await port.accept(Unplaced())
            return
        user = given.member.user if given.member else given.user
        if user is None or given.type not in (_COMMAND, _COMPONENT):
            return
        at = direct(given.channel_id)
        if given.guild_id:
            try:
                at = await self._directory.locate(given.channel_id)
            except Rejected:  # The bot cannot see that channel, so it could not answer there.
                return
        response: dict[str, object] = {"type": _WITHOUT_CHANGE}
        if given.type == _COMPONENT:
            await port.accept(Click(at.conversation.conversation_id, user.id, given.data.custom_id))
        else:
            text = " ".join([f"/{given.data.name}", *(each.value for each in given.data.options)])
            await port.accept(
                Command(
                    conversation=at.conversation,
                    command_id=given.id,
                    sender=Sender(user.id, user.name),
                    text=text,
                    thread_id=at.thread_id,
                )
            )
            echo = {"content": f"/{given.data.name}", "flags": _ONLY_FOR_SENDER}
            response = {"type": _WITH_MESSAGE, "data": echo}
        with suppress(Fault), trio.move_on_after(_RESPOND_SECONDS):
            where = given.id, given.token
            await self._api.change("POST", "/interactions/{}/{}/callback", response, *where)


def channel_of(route: Route) -> str:
    return route.thread_id or route.conversation_id


def envelope(route: Route, key: str) -> dict[str, object]:
    """What every new message has."""
    payload: dict[str, object] = {"nonce": key, "enforce_nonce": True, **NO_PINGS}
    if route.reply_to:
        payload["message_reference"] = {"message_id": route.reply_to, "fail_if_not_exists": False}
    return payload
