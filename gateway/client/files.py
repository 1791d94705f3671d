"""Uploads and downloads, over HTTP. Both stream, and both outlast a lost connection."""

import stat
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path
from typing import Any, BinaryIO, Literal, TypeVar
from urllib.parse import quote, unquote, urlencode, urlsplit

import msgspec
import trio

from actors.net.chunks import Chunks
from gateway.client.backoff import Backoff
from gateway.client.exchange import BROKEN, Exchange
from gateway.client.link import connection_lost
from gateway.client.proving import Route, open_proven
from harness.attachments import names
from harness.attachments.records import Attachment, require_size
from harness.errors import Refusal
from harness.ids import mint

T = TypeVar("T")


class Files:
    def __init__(self, route: Route) -> None:
        self._route = route

    async def upload(
        self, path: Path | str, *, name: str | None = None, key: str | None = None
    ) -> Attachment:
        """Store a file for `send(file_ids=…)`. However often it is resent, it is stored once."""
        path = Path(path)
        size = sendable_size(path)
        params = {"name": names.label(name or path.name), "key": key or mint("upload")}

        async def attempt() -> Attachment:
            headers, chunks = {"Content-Length": str(size)}, Chunks(file.fileno(), 0, size)
            async with self._request("PUT", "/files", params, headers, chunks) as response:
                return msgspec.json.decode(await response.read(), type=Attachment)

        with _opened(path, "rb") as file:
            return await self._persist(attempt)

    async def download(self, channel: str, message_id: str, file_id: str, to: Path | str) -> None:
        """Write a message's file to the new file `to`. If this fails, it leaves no part behind."""
        to, params = Path(to), {"channel_id": channel, "message_id": message_id}
        where = f"/files/{quote(file_id, safe='')}"

        async def attempt() -> None:
            headers = {"Range": f"bytes={file.tell()}-"} if file.tell() else {}
            async with self._request("GET", where, params, headers) as response:
                if "content-range" not in response.headers:
                    file.seek(0)
                async for chunk in response:
                    await trio.to_thread.run_sync(file.write, chunk)

        with _created(to) as file:
            await self._persist(attempt)

    async def export_asset(self, asset_id: str, form: str | None = None) -> tuple[str, bytes]:
        """An asset of the roleplay library as a file: a name for it, and its bytes."""
        where = f"/library/{quote(asset_id, safe='')}/export"

        async def attempt() -> tuple[str, bytes]:
            async with self._request("GET", where, {"format": form} if form else {}, {}) as got:
                name = unquote(got.headers["content-disposition"].rpartition("UTF-8''")[2])
                return names.file_name(name), await got.read()

        return await self._persist(attempt)

    async def _persist(self, attempt: Callable[[], Awaitable[T]]) -> T:
        backoff = Backoff(self._route.patience)
        while True:
            try:
                return await attempt()
            except Refusal as cause:
                if not await backoff.wait(cause):
                    raise

    @asynccontextmanager
    async def _request(
        self,
        method: str,
        path: str,
        params: dict[str, str],
        headers: dict[str, str],
        content: Chunks | None = None,
    ) -> AsyncIterator[Exchange]:
        async with open_proven(self._route) as proven:
            target = proven.remote.beside(f"{path}?{urlencode(params)}" if params else path)
            headers = {
                "Host": urlsplit(proven.remote.url).netloc,
                "Authorization": proven.authorization(method, target),
                **headers,
            }
            exchange = Exchange(proven.stream)
            try:
                await exchange.ask(method, target, headers, content)
                if exchange.status == 401:  # Behind a proxy, the host has just restarted.
                    raise connection_lost()
                if exchange.status not in (200, 206):
                    raise _refusal(exchange.status, await exchange.read())
                yield exchange
            except BROKEN:
                raise connection_lost() from None


def save(path: Path, data: bytes) -> None:
    """Write a new file. If this fails, it leaves no part behind."""
    with _created(path) as file:
        file.write(data)


def sendable_size(path: Path) -> int:
    """Refuses what could not be uploaded."""
    with _explaining(path):
        status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise Refusal("not-a-file", f"{path} is not a regular file. Pack a folder into an archive.")
    require_size(status.st_size)
    return status.st_size


def _refusal(status: int, body: bytes) -> Refusal:
    try:
        details = msgspec.json.decode(body, type=dict[str, Any])
        return Refusal(details.pop("code"), details.pop("message"), **details)
    except (msgspec.DecodeError, KeyError):
        return Refusal(
            "too-large" if status == 413 else "transfer-failed",
            f"The transfer was answered with HTTP {status}. Check the host's log, and that any "
            "proxy in between passes /files and allows large bodies.",
        )


@contextmanager
def _created(path: Path) -> Iterator[BinaryIO]:
    with _opened(path, "xb") as file:
        try:
            yield file
            file.flush()
        except BaseException:
            path.unlink()
            raise


@contextmanager
def _opened(path: Path, mode: Literal["rb", "xb"]) -> Iterator[BinaryIO]:
    with _explaining(path), path.open(mode) as file:
        yield file


@contextmanager
def _explaining(path: Path) -> Iterator[None]:
    try:
        yield
    except FileExistsError:
        raise Refusal("file-exists", f"{path} exists already. Choose another name.") from None
    except OSError as error:
        raise Refusal("file-error", f"Cannot use {path}: {error.strerror}.") from None
