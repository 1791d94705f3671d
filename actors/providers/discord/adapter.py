"""The adapter. Discord takes no acknowledgements: it replays a session, and keeps a history."""

from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing
from functools import cached_property

import httpx2
from msgspec import Raw

from actors.providers import markup
from actors.providers.adapter import Port, Rejected, Upload
from actors.providers.discord import portal
from actors.providers.discord.api import MESSAGES, Api
from actors.providers.discord.directory import Directory
from actors.providers.discord.events import Translator, snowflake
from actors.providers.discord.formatting import DIALECT
from actors.providers.discord.gateway import Gateway
from actors.providers.discord.interactive import DiscordInteractive, channel_of, envelope
from actors.providers.discord.shapes import Application, Membership, Message, Numbered, User
from actors.providers.loose import salvage
from actors.providers.transport import decode
from harness.providers.wire import (
    Backlog,
    Capabilities,
    Credential,
    Identity,
    Incoming,
    Platform,
    RemoteFile,
    Route,
    Unplaced,
)

_PAGE = 100
_MOST_PAGES = 20


class Discord(DiscordInteractive):
    has_lanes = True
    platform = Platform(
        name="discord",
        title="Discord",
        base_url="https://discord.com",
        credentials=(Credential("token", "Bot token"),),
        capabilities=Capabilities(
            history=True,
            edit_events=True,
            idempotent_seconds=120,  # Discord promises only "a few minutes".
            max_file_bytes=10 * 2**20,
            typing_seconds=8,
            edit_seconds=1.5,
            buttons=True,
            commands=True,
        ),
        steps=portal.STEPS,
    )

    def __init__(
        self, credentials: Mapping[str, str], base_url: str, http: httpx2.AsyncClient
    ) -> None:
        super().__init__(credentials, base_url, http)
        self._api = Api(credentials["token"], base_url, http)
        self._directory = Directory(self._api)

    @cached_property
    def _translator(self) -> Translator:
        return Translator(self._directory, self.identity.user_id)

    @cached_property
    def _gateway(self) -> Gateway:
        return Gateway(self._api, self._translator.events, self._interact)

    async def identify(self) -> Identity:
        me = await self._api.get("/users/@me", User)
        application = await self._api.get("/oauth2/applications/@me", Application)
        self._application_id = application.id
        servers = await self._api.get("/users/@me/guilds", list[Membership])
        warnings = tuple(portal.warnings(application, servers))
        return Identity(fingerprint=me.id, user_id=me.id, name=me.name, warnings=warnings)

    async def listen(self, port: Port) -> None:
        await self._gateway.listen(port)

    def render(self, markdown: str) -> list[str]:
        return markup.render(markdown, DIALECT)

    async def send(self, route: Route, key: str, content: str | Upload) -> str:
        if isinstance(content, str):
            return await self._send_text(route, key, content)
        files = [{"id": 0, "filename": content.attachment.name}]
        payload = envelope(route, key) | {"attachments": files}
        return str((await self._api.post_message(channel_of(route), payload, content, Numbered)).id)

    async def history(self, route: Route, since: float, until: float, limit: int) -> Backlog:
        channel = channel_of(route)
        location = await self._directory.locate(channel)
        first, before = snowflake(since), snowflake(until + 0.001)
        found: list[Incoming | Unplaced] = []
        for _ in range(_MOST_PAGES if location.holds_messages else 0):
            page = await self._api.get(MESSAGES, list[Raw], channel, before=before, limit=_PAGE)
            for data in map(bytes, page):
                before = decode(data, Numbered).id
                if before >= first and (message := await self._translator.stored(data, location)):
                    found.append(message)
            if len(page) < _PAGE or before < first or len(found) >= limit:
                break
        return found[:limit][::-1]

    async def download(self, file: RemoteFile) -> AsyncGenerator[bytes, None]:
        """An attachment's address expires, so its message is read again for a fresh one."""
        channel, message_id, file_id = file.ref.split("/", 2)
        message = salvage(
            await self._api.get(MESSAGES + "/{}", object, channel, message_id), Message
        )
        url = next((each.url for each in message.files if each.id == file_id), None)
        if url is None:
            raise Rejected("This file has been removed from its message.")
        async with aclosing(self._api.download(url)) as chunks:
            async for chunk in chunks:
                yield chunk
