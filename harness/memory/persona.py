"""PERSONA.md, and the copy of it that prompts use. None of this needs Git."""

import os
from pathlib import Path

from msgspec import structs

from harness.bots import registry as bots
from harness.errors import Refusal
from harness.ids import BotId
from harness.memory.commits import has_markers
from harness.memory.notes import reach
from harness.memory.records import PERSONA
from harness.quoting import clip
from harness.store.transaction import Tx
from harness.workspace.paths import open_file
from harness.workspace.reading import is_binary


def read(folder: Path, profile: Path) -> str:
    """Clipped to the limit of a persona."""
    with os.fdopen(open_file(reach(folder, profile), PERSONA, os.O_RDONLY), "rb") as file:
        content = file.read(4 * (bots.MAX_PERSONA_CHARACTERS + 2))
    if is_binary(content):
        raise Refusal("binary-file", f"{PERSONA} is binary, or text in UTF-16. Save it as UTF-8.")
    if has_markers(content) and (folder / ".git" / "MERGE_HEAD").exists():
        raise Refusal("unresolved-conflicts", f"Resolve the conflict in {PERSONA} first.")
    return clip(content.decode("utf-8-sig", errors="replace"), bots.MAX_PERSONA_CHARACTERS)


def freeze(tx: Tx, bot_id: BotId, persona: str) -> None:
    if (bot := bots.get(tx, bot_id)).persona != persona:
        bots.save(tx, structs.replace(bot, persona=persona))
