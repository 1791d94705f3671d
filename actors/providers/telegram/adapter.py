"""The adapter. Telegram keeps each update for a day, until a later poll confirms it."""

import math
import time
from collections.abc import AsyncGenerator, Iterator, Mapping
from contextlib import aclosing

import httpx2
import msgspec
import trio
from msgspec import Raw

from actors.providers.adapter import Fault, Port, Rejected, Upload
from actors.providers.telegram import formatting, interactive, updates
from actors.providers.telegram.api import Api
from actors.providers.telegram.shapes import File, Numbered, Sent, Update, User
from actors.providers.transport import TIMING, decode
from harness.providers.wire import (
    Capabilities,
    Credential,
    Event,
    Identity,
    Platform,
    RemoteFile,
    Route,
    Unplaced,
)

# After a week without updates their numbers start anew, and an old offset would delete them unread.
_OFFSET_LASTS_SECONDS = 2 * 86400
_SHORTEST_IDLE_POLL_SECONDS = 0.1
_PRIVACY_MODE = (
    "Privacy mode is on, so in groups this bot may hear only commands and replies to it. Turn it "
    "off with /setprivacy in @BotFather and add the bot to the group again, or make it an admin."
)
_NO_GROUPS = "This bot cannot be added to groups. Allow that with /setjoingroups in @BotFather."


class Telegram(interactive.TelegramInteractive):
    platform = Platform(
        name="telegram",
        title="Telegram",
        base_url="https://api.telegram.org",
        credentials=(Credential("token", "Bot token"),),
        capabilities=Capabilities(
            edit_events=True,
            max_file_bytes=50 * 10**6,
            dm_has_senders_id=True,
            typing_seconds=4,
            edit_seconds=3,  # A group takes 20 messages a minute.
            buttons=True,
            commands=True,
        ),
        steps=(
            "In Telegram, send /newbot to @BotFather and answer its questions.",
            "To use the bot in groups, send /setprivacy and choose Disable.",
            "Copy the token that @BotFather gave you.",
        ),
    )

    def __init__(
        self, credentials: Mapping[str, str], base_url: str, http: httpx2.AsyncClient
    ) -> None:
        super().__init__(credentials, base_url, http)
        self._api = Api(credentials["token"], base_url, http)
        self._offset = 0
        self._offset_expires = 0.0

    async def identify(self) -> Identity:
        me = await self._api.call("getMe", {}, User)
        allowed = {_NO_GROUPS: me.can_join_groups, _PRIVACY_MODE: me.can_read_all_group_messages}
        return Identity(
            fingerprint=str(me.id),
            user_id=str(me.id),
            name=me.username or me.first_name or str(me.id),
            warnings=tuple(warning for warning, fine in allowed.items() if not fine),
        )

    async def listen(self, port: Port) -> None:
        batch = await self._poll(wait=0)  # Shows at once whether polling works.
        port.online(resumed=True)
        while True:
            if batch:
                await self._accept(batch, port)
            earliest = trio.current_time() + _SHORTEST_IDLE_POLL_SECONDS
            batch = await self._poll(wait=math.ceil(TIMING.ping_every))
            if not batch:  # A server that does not hold polls must not be asked without pause.
                await trio.sleep_until(earliest)

    def render(self, markdown: str) -> list[str]:
        return formatting.render(markdown)

    async def send(self, route: Route, key: str, content: str | Upload) -> str:
        if isinstance(content, str):
            return await self._send_text(route, content)
        form = {name: _form_value(value) for name, value in interactive.destination(route).items()}
        return str((await self._api.send_document(form, content, Sent)).message_id)

    async def download(self, file: RemoteFile) -> AsyncGenerator[bytes, None]:
        found = await self._api.call("getFile", {"file_id": file.ref}, File)
        if not found.file_path:
            raise Rejected("Telegram no longer has this file.")
        async with aclosing(self._api.download(found.file_path)) as chunks:
            async for chunk in chunks:
                yield chunk

    async def _poll(self, wait: int) -> list[Raw]:
        params: dict[str, object] = {
            "timeout": wait,
            "allowed_updates": (*updates.KINDS, interactive.KIND),
        }
        if time.time() < self._offset_expires:
            params["offset"] = self._offset
        return await self._api.call("getUpdates", params, list[Raw], wait=wait)

    async def _accept(self, batch: list[Raw], port: Port) -> None:
        """The next poll is the acknowledgement, so the offset moves only after the commit."""
        last = max(decode(bytes(each), Numbered).update_id for each in batch)
        if events := list(self._events(batch)):
            await port.accept(*events)
        self._offset, self._offset_expires = last + 1, time.time() + _OFFSET_LASTS_SECONDS
        await self._confirm_clicks(batch)

    def _events(self, batch: list[Raw]) -> Iterator[Event]:
        for raw in batch:
            if click := interactive.click(raw):
                yield click
                continue
            try:
                update = decode(bytes(raw), Update)
                yield from updates.reactions(update)
                if event := updates.incoming(update, self.identity):
                    yield event
                elif update.callback_query:
                    yield Unplaced()
            except Fault:
                yield Unplaced()


def _form_value(value: object) -> str:
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()
