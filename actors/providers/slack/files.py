"""Files, whose bytes travel apart from the Web API, to and from addresses that Slack gives."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import BinaryIO

import httpx2
import trio
from cachetools import LRUCache

from actors.providers.adapter import Fault, NotNow, Rejected, Upload
from actors.providers.slack.api import Api
from actors.providers.slack.shapes import FileInfo, Kind, Slot
from actors.providers.transport import sorting_faults
from harness.providers.wire import Route

_CHUNK_BYTES = 2**18
_MOST_REDIRECTS = 3


class Files:
    def __init__(self, api: Api, base_url: str, http: httpx2.AsyncClient) -> None:
        # A file's message takes no metadata, so its send's key is remembered by the file's id.
        self.keys: LRUCache[str, str] = LRUCache(1000)
        self._api = api
        self._base = httpx2.URL(base_url)
        self._http = http

    async def send(self, route: Route, key: str, upload: Upload) -> str:
        """Returns the file's id, since Slack makes the message only afterwards."""
        try:
            file_id = await self._stage(upload)
        except Fault as fault:
            # Nobody sees a file until the last call, so nothing before it is in doubt.
            raise (NotNow(str(fault)) if type(fault) is Fault else fault) from None
        self.keys[file_id] = key
        await self._api.call(
            "files.completeUploadExternal",
            Kind,
            files=[{"id": file_id, "title": upload.attachment.name}],
            channel_id=route.conversation_id,
            thread_ts=route.thread_id,
        )
        return file_id

    async def download(self, file_id: str) -> AsyncGenerator[bytes, None]:
        file = (await self._api.call("files.info", FileInfo, file=file_id)).file
        address, headers = file.url_private_download or "", self._api.authorization()
        for _ in range(1 + _MOST_REDIRECTS):
            with sorting_faults():
                async with self._http.stream("GET", self._own(address), headers=headers) as got:
                    if got.next_request:
                        address = str(got.next_request.url)
                        continue
                    _require_success(got)
                    is_page = got.headers.get("content-type", "").startswith("text/html")
                    if is_page and file.mimetype != "text/html":
                        break
                    async for chunk in got.aiter_bytes():
                        yield chunk
                    return
        raise Rejected("Slack asked for a sign-in instead. Check the app's scope files:read.")

    async def _stage(self, upload: Upload) -> str:
        name, size = upload.attachment.name, upload.attachment.size
        if not size:
            raise Rejected("Slack takes no empty file.")
        slot = await self._api.call("files.getUploadURLExternal", Slot, filename=name, length=size)
        headers = {"Content-Length": str(size), "Content-Type": "application/octet-stream"}
        url = self._own(slot.upload_url)
        with upload.path.open("rb") as source, sorting_faults():
            async with aclosing(_chunks(source)) as content:
                response = await self._http.post(url, content=content, headers=headers)
        _require_success(response)
        return slot.file_id

    def _own(self, address: str) -> httpx2.URL:
        """The address of a file that was shared from another service is that service's."""
        base = self._base
        try:
            url = httpx2.URL(address)
        except httpx2.InvalidURL:
            url = httpx2.URL()
        same_way = (url.scheme, url.port) == (base.scheme, base.port)
        if not (same_way and f".{url.host}".endswith(f".{base.host}")):
            raise Rejected("That file is not kept on Slack's own servers.")
        return url


async def _chunks(source: BinaryIO) -> AsyncGenerator[bytes, None]:
    while chunk := await trio.to_thread.run_sync(source.read, _CHUNK_BYTES):
        yield chunk


def _require_success(response: httpx2.Response) -> None:
    if not response.is_success:
        final = response.status_code < 500 and response.status_code not in (408, 429)
        kind = Rejected if final else Fault
        raise kind(f"Slack did not transfer the file (HTTP {response.status_code}).")
