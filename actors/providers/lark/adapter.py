"""The adapter. Lark tells of no edits, and makes one message of sends with the same `uuid`."""

import math
from collections.abc import AsyncGenerator, Mapping
from contextlib import suppress
from functools import cached_property
from urllib.parse import urlsplit

import httpx2
import msgspec

from actors.providers.adapter import Fault, Port, Rejected, Upload
from actors.providers.lark import console, faults, formatting, interactive
from actors.providers.lark.api import MESSAGES, Api, path
from actors.providers.lark.connection import Connection
from actors.providers.lark.content import Resource
from actors.providers.lark.directory import Directory
from actors.providers.lark.messages import LarkMessages
from actors.providers.lark.shapes import Item, Page, Scopes, StoredFile, StoredImage
from actors.providers.transport import decode, open_socket
from harness.attachments.records import PICTURES
from harness.providers.wire import (
    Backlog,
    ConversationKind,
    Identity,
    Incoming,
    Recall,
    RemoteFile,
    Route,
    Unplaced,
)

_MAX_IMAGE_BYTES = 10 * 10**6
_PAGE_SIZE = 50
_MOST_PAGES = 20
_GRANTED = 1


class Lark(interactive.LarkInteractive):
    has_lanes = True
    platform = console.PLATFORM

    def __init__(
        self, credentials: Mapping[str, str], base_url: str, http: httpx2.AsyncClient
    ) -> None:
        super().__init__(credentials, base_url, http)
        self._api = Api(credentials["app_id"], credentials["app_secret"], base_url, http)
        self._directory = Directory(self._api)

    @cached_property
    def _reader(self) -> LarkMessages:
        return LarkMessages(self._directory, self._api.app_id, self.identity.user_id)

    async def identify(self) -> Identity:
        bot = await self._api.bot()
        realm = urlsplit(self.base_url).netloc.lower()
        return Identity(
            fingerprint=f"{realm}/{self._api.app_id}/{bot.open_id}",
            user_id=bot.open_id,
            name=bot.app_name or self._api.app_id,
            realm=realm,
            warnings=await self._warnings(),
        )

    async def listen(self, port: Port) -> None:
        async def take(payload: bytes) -> None:
            if event := interactive.click(payload) or await self._reader.event(payload):
                await port.accept(event)

        endpoint = await self._api.endpoint()
        async with open_socket(endpoint.url) as socket:
            port.online()
            await Connection(socket, endpoint).run(take, port)

    def render(self, markdown: str) -> list[str]:
        return formatting.render(markdown)

    async def send(self, route: Route, key: str, content: str | Upload) -> str:
        kind, said = ("post", content) if isinstance(content, str) else await self._store(content)
        return await self._post(route, key, kind, said)

    async def fetch(self, route: Route) -> Incoming | Recall:
        assert route.reply_to
        recall = Recall(route.conversation_id, route.reply_to)
        try:
            item = await self._directory.item(route.reply_to)
        except faults.Refused as refused:
            if refused.code in faults.RECALLED:
                return recall
            raise
        # The Host already knows the kind of a conversation that it replies in.
        where = self._directory.chat(route.conversation_id, ConversationKind.GROUP)
        return recall if item.deleted else await self._reader.item(item, where)

    async def history(self, route: Route, since: float, until: float, limit: int) -> Backlog:
        where = await self._directory.learn_chat(route.conversation_id)
        return [
            each if isinstance(each, Unplaced) else await self._reader.item(each, where)
            for each in reversed(await self._newest(route, since, until, limit))
        ]

    def download(self, file: RemoteFile) -> AsyncGenerator[bytes, None]:
        found = decode(file.ref, Resource)
        where = path(MESSAGES, found.message_id, "resources", found.key)
        return self._api.download(where, type=found.type)

    async def _warnings(self) -> tuple[str, ...]:
        try:
            scopes = (await self._api.get("application/v6/scopes", Scopes)).scopes or []
        except Rejected as refused:
            return (f"The app's scopes could not be checked. {refused}",)
        return console.warnings({s.scope_name for s in scopes if s.grant_status == _GRANTED})

    async def _store(self, upload: Upload) -> tuple[str, str]:
        """The type and the content of a message that shows it."""
        file, api = upload.attachment, self._api
        if not file.size:
            raise Rejected("Lark takes no empty file.")
        if file.mime in PICTURES and file.size <= _MAX_IMAGE_BYTES:
            with suppress(Rejected):  # One with too many pixels can still go as a file.
                form = {"image_type": "message"}
                image = await api.upload("im/v1/images", form, "image", upload, StoredImage)
                return "image", msgspec.json.encode(image).decode()
        form = {"file_type": "stream", "file_name": file.name}
        stored = await api.upload("im/v1/files", form, "file", upload, StoredFile)
        return "file", msgspec.json.encode(stored).decode()

    async def _newest(
        self, route: Route, since: float, until: float, limit: int
    ) -> list[Item | Unplaced]:
        """Newest first. A topic cannot be asked for by time, and a chat only in whole seconds."""
        params: dict[str, str | int] = {
            "container_id_type": "thread" if route.thread_id else "chat",
            "container_id": route.thread_id or route.conversation_id,
            "sort_type": "ByCreateTimeDesc",
            "page_size": _PAGE_SIZE,
            "with_sender_name": "true",
        }
        if not route.thread_id:
            params |= {"start_time": max(math.floor(since), 0), "end_time": math.floor(until) + 1}
        found: list[Item | Unplaced] = []
        for _ in range(_MOST_PAGES):
            page = await self._api.get(MESSAGES, Page, **params)
            for raw in page.items or []:
                try:
                    item = decode(bytes(raw), Item)
                except Fault:
                    found.append(Unplaced())
                    continue
                self._directory.note(item)
                sent_at = item.create_time / 1000
                if sent_at < since or len(found) >= limit:
                    return found
                if sent_at <= until and not item.deleted:
                    found.append(item)
            if not (page.has_more and page.page_token):
                break
            params["page_token"] = page.page_token
        return found
