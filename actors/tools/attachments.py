"""Opening, saving and importing attachments."""

import os
from collections.abc import AsyncIterable, Awaitable, Callable
from functools import partial
from typing import Annotated, TypeVar

import trio
from msgspec import Struct

from actors import attachments, media
from actors.agent.call import Call, Finally
from actors.kernel.threads import in_thread
from actors.monitoring.records import ToolKind
from actors.net.chunks import Chunks
from actors.processes.runner import LocalRunner
from actors.toolbox.tool import Tool
from actors.toolbox.toolsets import Toolset
from actors.tools import files
from harness.assignments import directory
from harness.attachments import catalog, content
from harness.attachments import media as kinds
from harness.attachments.records import Attachment
from harness.audiences.records import Access
from harness.errors import Refusal
from harness.messaging import attached, channels
from harness.messaging.records import HUMAN
from harness.sessions.events import Brings
from harness.sessions.records import Role, Session
from harness.signatures import Natural, about
from harness.store.transaction import Db, Tx
from harness.workspace import originals, paths, reading
from harness.workspace.pages import TextPosition

T = TypeVar("T")

_TRANSCRIPTION_SECONDS = 300


class _Saved(Struct):
    path: str
    size: int


async def channel_attachment_open(
    call: Call, *, file_id: str, line: Natural = 0, column: Natural = 0
) -> object:
    """Read an attached text, document or recording, or look at an attached image. If the result
    has `next`, call again with its fields for the rest."""
    file = call.database.peek(partial(_allowed, call.session, file_id))
    if call.database.peek(partial(_is_the_humans, file_id)):
        call.brings = Brings.ADDRESSES
    reach = originals.reach_of(call.runtime.home, file)
    runner = LocalRunner(call.runtime.workers, call.audience)
    start = TextPosition(line or 1, column)
    try:
        if kinds.of(file.name) is kinds.Medium.AUDIO:
            return reading.page_of_text(await _transcript(call, file), start, call.room)
        return await files.read(call, runner, reach, file.file_id, start, None)
    except Refusal as refusal:
        if refusal.code not in ("binary-file", "no-vision", "no-transcription"):
            raise
        advice = "To run a program on it, copy it with channel_attachment_save"
        if call.session.role is Role.ORCHESTRATOR:
            advice += ", or pass it to create_assignment in file_ids"
        raise Refusal(refusal.code, f"{refusal.message} {advice}.") from None


async def _transcript(call: Call, file: Attachment) -> str:
    with trio.move_on_after(_TRANSCRIPTION_SECONDS):
        return await media.transcript(call.runtime, call.audience, file.name, file)
    raise Refusal("timeout", f"It was not transcribed within {_TRANSCRIPTION_SECONDS} seconds.")


async def channel_attachment_save(
    call: Call, *, file_id: str, path: Annotated[str, about("With the name of the new file.")]
) -> _Saved:
    """Copy an attachment into a folder that you may write."""
    home, file = call.runtime.home, call.database.peek(partial(_allowed, call.session, file_id))
    runner, reach = await call.place_of(path)
    if not isinstance(runner, LocalRunner):
        connection = await call.runtime.machines.of(call.session.root_id)
        with content.require_stored(home, file).open("rb") as original:
            chunks = Chunks(original.fileno(), 0, file.size)
            return _Saved(await connection.put_file(path, file.size, chunks), file.size)
    copy = partial(originals.copy, home, file, reach, path)
    return _Saved(await trio.to_thread.run_sync(copy, trio.from_thread.check_cancelled), file.size)


async def channel_attachment_import(
    call: Call,
    *,
    path: str,
    name: Annotated[str | None, about("By default the file's own.")] = None,
) -> Attachment:
    """Make an attachment of a file that you may read, such as an Assignment's result. To send it,
    pass its file_id to channel_send."""
    owner_id, name = channels.as_reader(call.audience).id, name or path.rpartition("/")[2]

    async def store(size: int, chunks: AsyncIterable[bytes]) -> Attachment:
        return await attachments.store(call.runtime, owner_id, name, chunks, expected_size=size)

    await call.require_room()
    return await take_file(call, path, store)


async def take_file(
    call: Call, path: str, take: Callable[[int, AsyncIterable[bytes]], Awaitable[T]]
) -> T:
    """`take` gets the size and the bytes of a file that the Session may read, wherever it is."""
    runner, reach = await call.place_of(path)
    if not isinstance(runner, LocalRunner):
        connection = await call.runtime.machines.of(call.session.root_id)
        return await connection.get_file(path, take)
    descriptor = await in_thread(partial(paths.open_file, reach, path, os.O_RDONLY))
    try:
        size = os.fstat(descriptor).st_size
        return await take(size, Chunks(descriptor, 0, size))
    finally:
        os.close(descriptor)


async def hand_over_file(
    call: Call, *, path: str, name: Annotated[str | None, about("By default its own.")] = None
) -> Finally:
    """Copy a file to the Host as an attachment. Give its file_id in your report."""
    file = await channel_attachment_import(call, path=path, name=name)

    def hand_over(tx: Tx) -> Attachment:
        catalog.lend(tx, [file], call.session.root_id)
        attached.hand_tools(tx, call.audience)
        return file

    return Finally(hand_over)


def _is_the_humans(file_id: str, db: Db) -> bool:
    """A bot may have written any other, addresses and all."""
    stored = catalog.find(db, file_id)
    return stored is not None and stored.owner_id == HUMAN.id


def _allowed(session: Session, file_id: str, db: Db) -> Attachment:
    """A worker has only what it was given, and only for as long as its bot has it."""
    file = attached.get(db, channels.as_reader(session.audience), file_id)
    if (
        session.role is Role.ORCHESTRATOR
        or catalog.is_lent(db, file_id, session.root_id)
        or directory.readable_channel(db, session.root_id) in catalog.channels_with(db, file_id)
    ):
        return file
    raise Refusal("forbidden", "Your Orchestrator has not given you that file. Ask for it.")


_attachment_tool = partial(Tool, toolset=Toolset.ATTACHMENTS, ordered=True, open_to=Access.GUEST)

WORKER_TOOLS = [
    _attachment_tool(channel_attachment_open, kind=ToolKind.READ, brings=Brings.TEXT),
    _attachment_tool(channel_attachment_save, kind=ToolKind.EDIT, outside=True, brings=Brings.TEXT),
]
ASSIGNMENT_TOOLS = [
    Tool(hand_over_file, toolset=Toolset.MACHINES, ordered=True, kind=ToolKind.READ)
]
TOOLS = [*WORKER_TOOLS, _attachment_tool(channel_attachment_import, kind=ToolKind.READ)]
