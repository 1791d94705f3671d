"""Running a PersonaBot Export or Import. The heavy part of each is a worker's."""

import os
from contextlib import suppress
from functools import partial
from pathlib import Path

import trio
from msgspec import structs

from actors import attachments
from actors.admin import backups
from actors.kernel.reply import ActorGone
from actors.memory.memories import tolerating
from actors.net.chunks import Chunks
from actors.runtime import Runtime
from harness.attachments import names
from harness.attachments.records import Attachment
from harness.bots import registry as bots
from harness.errors import Refusal, require
from harness.home import Home
from harness.ids import BotId
from harness.memory import creating
from harness.messaging import channels
from harness.portability.backup import temporary
from harness.portability.container.space import refusing_file_errors
from harness.portability.export import contents, exporting, history, importing, receipts
from harness.portability.export.records import (
    SUFFIX,
    ArchivedChannel,
    Choice,
    Exported,
    ExportPreview,
    ImportReceipt,
    Order,
    Purged,
)
from harness.purge import ledger


async def export(runtime: Runtime, bot_id: str, file: str | None, choice: Choice) -> Exported:
    bot = runtime.database.peek(partial(bots.get, id_or_name=bot_id))
    if file is not None:
        path = await trio.to_thread.run_sync(_unused_path, runtime.home.real_root, file)
        return await _write(runtime, bot.bot_id, path, str(path), choice)
    async with backups.temporary_folder(runtime, "download") as folder:
        path = folder / (names.file_name(bot.name) + SUFFIX)
        done = await _write(runtime, bot.bot_id, path, f"{path.name} (downloaded)", choice)
    return structs.replace(done, url=temporary.url(path))


async def _write(
    runtime: Runtime, bot_id: BotId, path: Path, where: str, choice: Choice
) -> Exported:
    """`where` is how a purge's report will name the file."""
    database = runtime.database
    member = channels.as_author(bot_id)
    named = await database.query(lambda db: [channels.get(db, member, c) for c in choice.channels])
    chosen = {channel.channel_id: channel for channel in named}
    files = []
    if choice.memory:
        files = await runtime.memories.run(bot_id, exporting.files_under, choice.memory)
        with suppress(OSError):  # Then the Human's latest edits travel as unpublished.
            await runtime.memories.publisher.review(bot_id)
    purged = await trio.to_thread.run_sync(_purged, runtime.home)
    export_id = await database.write(lambda tx: receipts.note_export(tx, bot_id, where, [*chosen]))
    order = Order(export_id, bot_id, choice, [*chosen.values()], files, purged)
    try:
        return await runtime.workers.run(exporting.write, runtime.home, path, order)
    except Refusal:
        if not await trio.Path(path).exists():
            await database.write(partial(receipts.forget_export, export_id=export_id))
        raise


async def inspect(runtime: Runtime, file: str) -> ExportPreview:
    return await runtime.workers.run(contents.preview, _absolute(file))


async def import_bot(
    runtime: Runtime, file: str, digest: str, model: str, name: str | None, *, another: bool
) -> ImportReceipt:
    database = runtime.database
    async with runtime.memories.importing:
        if not another and (earlier := database.peek(partial(receipts.find, digest=digest))):
            return earlier
        await _clear_unfinished(runtime)
        preview = await inspect(runtime, file)
        importing.require_same(preview.digest, digest)
        called = preview.facts.name if name is None else name
        bot_id = database.peek(lambda db: bots.draft(db, called, model, "", "")).bot_id
        try:
            await database.write(lambda tx: receipts.reserve(tx, bot_id, preview))
            unpacked = await runtime.workers.run(
                importing.unpack, runtime.home, _absolute(file), digest, bot_id, called
            )
            if unpacked.archive:
                memory = runtime.home.memory(bot_id)
                await _add_history(
                    runtime, bot_id, called, memory / unpacked.archive, preview.facts.channels
                )
                await trio.to_thread.run_sync(importing.drop_messages, memory, unpacked)
            with trio.CancelScope(shield=True):
                receipt = await database.write(
                    lambda tx: importing.enter(tx, bot_id, called, model, preview.facts, unpacked)
                )
        except BaseException:
            with trio.CancelScope(shield=True), suppress(Refusal, ActorGone):
                await _clear_unfinished(runtime)
            raise
    with tolerating(bot_id):
        await runtime.memories.scan(bot_id)
    return receipt


async def _add_history(
    runtime: Runtime, bot_id: BotId, name: str, archive: Path, known: tuple[ArchivedChannel, ...]
) -> None:
    database, in_thread = runtime.database, trio.to_thread.run_sync
    purged = await database.query(lambda db: history.with_originals(db, _purged(runtime.home)))
    if purged:
        with refusing_file_errors():
            await database.query(partial(history.scrub_outbox, archive=archive))
    packed = await in_thread(lambda: {each.name: each for each in archive.glob("files/*")})
    files: dict[str, Attachment] = {}
    for channel, part in await in_thread(history.parts, archive, known):
        lines = await in_thread(history.read, part, purged)
        if purged:
            lines = await database.query(partial(history.as_purged_here, lines=lines))
        for file in (each for line in lines for each in line.files if each.file_id not in files):
            if file.file_id not in packed:
                raise history.altered()
            async with await trio.open_file(packed[file.file_id], "rb") as opened:
                chunks = Chunks(opened.fileno(), 0, os.fstat(opened.fileno()).st_size)
                files[file.file_id] = await attachments.store(runtime, bot_id, file.name, chunks)
        for rows in history.batches(bot_id, channel, lines, files):
            await database.write(partial(history.add, bot_id=bot_id, name=name, rows=rows))


async def _clear_unfinished(runtime: Runtime) -> None:
    for bot_id in runtime.database.peek(receipts.unfinished):
        while await runtime.database.write(partial(history.remove_batch, bot_id=bot_id)):
            pass
        await trio.to_thread.run_sync(creating.discard, runtime.home.memory(bot_id))
        await runtime.database.write(partial(receipts.forget_import, bot_id=bot_id))


def _purged(home: Home) -> Purged:
    return frozenset(event for entry in ledger.entries(home) for event in entry.blanked)


def _absolute(file: str) -> Path:
    path = Path.home() / file[2:] if file.startswith("~/") else Path(file)
    require(
        path.is_absolute() and path.name and file.isprintable() and len(file) < 1000,
        "Give the file's full path on the host's machine.",
    )
    return path


def _unused_path(profile: Path, file: str) -> Path:
    path = _absolute(file)
    with refusing_file_errors():
        require(not path.resolve().is_relative_to(profile), "Choose a place outside the profile.")
        if path.exists():
            raise Refusal("conflict", f"{path} exists already. Choose another name.")
    return path
