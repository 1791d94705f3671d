"""Making a new bot from an export: its Memory, its history, and then in one command the bot."""

import os
from dataclasses import dataclass
from pathlib import Path

import msgspec

from harness.bots import avatars
from harness.bots import registry as bots
from harness.errors import Refusal
from harness.files import opened_folder, remove_tree, sync_folder, walk
from harness.home import Home
from harness.ids import BotId
from harness.memory import creating, publications
from harness.memory.records import PERSONA
from harness.orchestration import lifecycle
from harness.portability.container.space import refusing_file_errors
from harness.portability.export import contents, history, policies, receipts
from harness.portability.export.contents import ARCHIVE, AVATAR, MEMORY
from harness.portability.export.records import AccessNotes, ExportFacts, ImportReceipt
from harness.store.transaction import Tx
from harness.workspace import images


@dataclass
class Unpacked:
    archive: str | None = None
    avatar: avatars.Avatar | None = None


def require_same(digest: str, shown: str) -> None:
    if digest != shown:
        raise Refusal("conflict", "The file is not the one that you were shown. Inspect it again.")


def unpack(home: Home, path: Path, digest: str, bot_id: BotId, name: str) -> Unpacked:
    unpacked = Unpacked()

    def fill(folder: Path) -> None:
        incoming = folder / ".git" / "incoming"
        (incoming / MEMORY).mkdir(parents=True)
        container.unpack(incoming)
        for each in list((incoming / MEMORY).iterdir()):
            each.rename(folder / each.name)
        if (incoming / AVATAR).exists():
            picture = images.square(incoming / AVATAR, avatars.EDGE)
            unpacked.avatar = avatars.Avatar(picture, facts.recipe or None)
        archive = incoming / ARCHIVE
        if facts.access != AccessNotes():
            archive.mkdir(exist_ok=True)
            (archive / "access.json").write_bytes(msgspec.json.encode(facts.access))
        if archive.exists():
            # Out of the history, so that it is not pushed, and deleting it deletes it.
            (archive / ".gitignore").write_text("*\n")
            unpacked.archive = f"{ARCHIVE}-{digest[:12]}"
            archive.rename(folder / unpacked.archive)
        remove_tree(incoming)
        _sync_all(folder)

    with refusing_file_errors():
        container, facts = contents.open_export(path)
        require_same(contents.digest_of(container, facts), digest)
        creating.create_filled(home.memory(bot_id), facts.persona, name, fill)
    return unpacked


def drop_messages(memory: Path, unpacked: Unpacked) -> None:
    """They are in the timeline now, and a second copy would outlive a purge."""
    assert unpacked.archive
    archive = memory / unpacked.archive
    with refusing_file_errors():
        for folder in filter(Path.exists, (archive / "channels", archive / "files")):
            remove_tree(folder)
        if [each.name for each in archive.iterdir()] == [".gitignore"]:
            remove_tree(archive)
            unpacked.archive = None
        sync_folder(memory / (unpacked.archive or ""))


def enter(
    tx: Tx, bot_id: BotId, name: str, model: str, facts: ExportFacts, unpacked: Unpacked
) -> ImportReceipt:
    created = lifecycle.create(tx, name, model, facts.persona, facts.description, bot_id)
    avatars.put(tx, bot_id, unpacked.avatar)
    policies.apply(tx, bots.get(tx, bot_id), facts.policies)
    if facts.unpublished:
        publications.hold(tx, bot_id, dict.fromkeys(facts.unpublished, ""))  # Until a review.
        if PERSONA in facts.unpublished:
            publications.keep_persona(tx, bot_id, "")
    history.reveal(tx, created.dm_channel_id)
    receipts.complete(tx, bot_id, unpacked.archive)
    return ImportReceipt(bot_id, name, created.dm_channel_id, facts.export_id, unpacked.archive)


def _sync_all(folder: Path) -> None:
    for each in walk(folder, lambda each: each.name != ".git"):
        if each.is_folder:
            with opened_folder(each.name, each.parent) as inner:
                os.fsync(inner)
        else:
            with each.open() as file:
                os.fsync(file)
    sync_folder(folder)
