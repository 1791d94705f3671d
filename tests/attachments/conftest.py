import io
import itertools
from contextlib import asynccontextmanager, suppress

import httpx2
import pytest
import trio
from PIL import Image


def picture(kind="PNG", size=(8, 6)):
    Image.new("RGB", size, "red").save(content := io.BytesIO(), kind)
    return content.getvalue()


class Http:
    """A plain HTTP client of one world's gateway."""

    def __init__(self, world):
        self._world = world
        self._keys = itertools.count(1)

    @property
    def _url(self):
        return httpx2.URL(self._world.endpoint.url).copy_with(scheme="http", path="/")

    async def request(self, method, path, params, content=None, **headers):
        headers = {"Authorization": f"Bearer {self._world.endpoint.token}", **headers}
        async with httpx2.AsyncClient(base_url=self._url, trust_env=False, verify=False) as client:
            return await client.request(
                method, path, params=params, content=content, headers=headers
            )

    async def put(self, content, name="a.txt", key=None, **headers):
        params = {"name": name, "key": key or f"k{next(self._keys)}"}
        return await self.request("PUT", "/files", params, content, **headers)

    async def upload(self, content, name="a.txt", key=None):
        response = await self.put(content, name, key)
        assert response.status_code == 200, response.text
        return response.json()

    async def share(self, content, name="a.txt", to="Ada"):
        """Upload and send. Returns the message's id and the file's."""
        file_id = (await self.upload(content, name))["file_id"]
        return await self._world.send("", to, file_ids=[file_id]), file_id

    async def get(self, message_id, file_id, channel="Ada", method="GET", **headers):
        params = {"channel_id": channel, "message_id": message_id}
        return await self.request(method, f"/files/{file_id}", params, **headers)

    @asynccontextmanager
    async def begun(self, target, *headers):
        """A socket on which just the head of a request was sent."""
        token = f"Authorization: Bearer {self._world.endpoint.token}"
        head = [f"{target} HTTP/1.1", "Host: localhost", token, *headers, "", ""]
        async with await trio.open_tcp_stream(self._url.host, self._url.port) as stream:
            await stream.send_all("\r\n".join(head).encode())
            yield stream

    async def on_disk(self):
        """The size of each file in the attachments folder."""
        sizes = {}
        for path in self._world.home.attachments.glob("*"):
            with suppress(FileNotFoundError):
                sizes[path.name] = path.stat().st_size
        return sizes

    async def has_bytes(self):
        return any((await self.on_disk()).values())


@pytest.fixture
def http(world):
    return Http(world)
