"""A backup's way to and from a browser, streamed in both directions."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from pathlib import Path

import trio
from quart import Blueprint, Response, ResponseReturnValue, request
from quart_trio.wrappers.response import TrioIterableBody

from actors.runtime import Runtime
from gateway.http import bodies, files, transport
from harness.attachments.records import OPAQUE
from harness.portability.backup import markers, temporary
from harness.portability.backup.records import SUFFIX
from harness.portability.container.space import require_room

_WRITE_BYTES = 2**20


def routes(runtime: Runtime) -> Blueprint:
    blueprint, home = files.inert("backups"), runtime.home

    @blueprint.put("/backups")
    async def upload() -> ResponseReturnValue:
        from actors.admin import backups

        async with backups.temporary_folder(runtime, "upload") as folder:
            require_room(folder, request.content_length or 0)
            path, gathered = folder / f"upload{SUFFIX}", bytearray()
            async for chunk in bodies.body_of(request.scope):
                gathered += chunk
                if len(gathered) >= _WRITE_BYTES:
                    await trio.to_thread.run_sync(_append, path, gathered)
                    gathered.clear()
            await trio.to_thread.run_sync(_append, path, gathered)
        return {"path": str(path)}

    @blueprint.get("/backups/<name>")
    async def download(name: str) -> ResponseReturnValue:
        if not (path := temporary.file_in(temporary.find(home, "download", name))):
            raise temporary.gone()
        size = path.stat().st_size
        whole, connection = request.method == "GET", transport.lifetime(request.scope)

        async def chunks() -> AsyncGenerator[bytes, None]:
            async with aclosing(files.stream(path, 0, size * whole, connection)) as stream:
                async for chunk in stream:
                    yield chunk
            if whole and not markers.departure(home):  # A transfer's file cannot be made again.
                with trio.CancelScope(shield=True):
                    await trio.to_thread.run_sync(temporary.remove, path.parent)

        headers = {"Content-Disposition": files.disposition("attachment", path.name)}
        response = Response(TrioIterableBody(chunks()), 200, headers, content_type=OPAQUE)
        response.content_length, response.timeout = size, None
        return response

    return blueprint


def _append(path: Path, chunk: bytearray) -> None:
    require_room(path.parent, len(chunk))
    with path.open("ab") as file:
        file.write(chunk)
