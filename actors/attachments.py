"""The one way in for an attachment, and the one way out."""

from collections.abc import AsyncIterable
from contextlib import suppress
from functools import partial
from pathlib import Path

import trio

from actors.kernel.actor import Context, Supervisor
from actors.kernel.reply import ActorGone
from actors.runtime import Runtime
from harness.attachments import catalog, content
from harness.attachments.catalog import FileDiscarded
from harness.attachments.records import CHUNK_BYTES, Attachment, require_size
from harness.errors import Refusal
from harness.ids import FileId
from harness.messaging.records import HUMAN


async def store(
    runtime: Runtime,
    owner_id: str,
    name: str,
    chunks: AsyncIterable[bytes],
    *,
    expected_size: int = 0,
    key: str | None = None,
) -> Attachment:
    """Returns once the file and its row are on disk. If `chunks` fails, nothing is left.

    With the same `key`, name and bytes, an owner gets the first result again.
    """
    require_size(expected_size)
    write = runtime.database.write
    file_id = await write(catalog.reserve)
    incoming = content.IncomingFile(runtime.home, file_id)
    try:
        await trio.to_thread.run_sync(incoming.begin, expected_size)
        await _fill(incoming, chunks)
        new = await trio.to_thread.run_sync(incoming.finish, name)
    except BaseException:
        await _abandon(runtime, file_id)
        raise
    try:
        return await write(lambda tx: catalog.enter(tx, new, incoming.sha256, owner_id, key))
    except Refusal:
        # A commit that failed may yet prove to be on disk, so here the row goes before the bytes.
        with suppress(Refusal):
            await write(partial(catalog.discard, file_id=file_id))
        raise


def uploaded(runtime: Runtime, file_id: str) -> tuple[Attachment, Path]:
    """A file of the Human's, and where it lies."""
    upload = runtime.database.peek(partial(catalog.find, file_id=file_id))
    if upload is None or upload.owner_id != HUMAN.id:
        raise Refusal("not-found", "You have uploaded no such file. Upload it again.")
    return upload, content.require_stored(runtime.home, upload)


def sweep(runtime: Runtime, supervisor: Supervisor, discarded: FileDiscarded) -> None:
    """Remove a file in the background: unlinking a large one can take a good part of a second."""

    async def remove(context: Context[None]) -> None:
        await runtime.database.durable()  # Or a power cut could bring its row back.
        await trio.to_thread.run_sync(content.remove, runtime.home, discarded.file_id)
        await runtime.database.write(
            lambda tx: catalog.removed(tx, discarded.file_id), synced=False
        )

    if (name := f"remove {discarded.file_id}") not in supervisor.children:
        supervisor.spawn(name, remove)


async def _fill(incoming: content.IncomingFile, chunks: AsyncIterable[bytes]) -> None:
    gathered = bytearray()
    async for chunk in chunks:
        gathered += chunk
        if len(gathered) >= CHUNK_BYTES:
            await trio.to_thread.run_sync(incoming.append, gathered)
            gathered.clear()
    await trio.to_thread.run_sync(incoming.append, gathered)


async def _abandon(runtime: Runtime, file_id: FileId) -> None:
    """The bytes go first, since they may be what keeps the database from writing."""
    with trio.CancelScope(shield=True), suppress(OSError, Refusal, ActorGone):
        await trio.to_thread.run_sync(content.remove, runtime.home, file_id)
        await runtime.database.write(lambda tx: catalog.UNUSED.clear(tx, file_id), synced=False)
