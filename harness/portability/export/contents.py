"""What an export may hold. Anybody may have made the file, so all of it is checked here."""

import hashlib
import re
from pathlib import Path

import msgspec

from harness.bots import recipes
from harness.bots import registry as bots
from harness.errors import Refusal, require_at_most, require_name
from harness.ids import name_key
from harness.memory.records import PERSONA
from harness.portability.container.layout import Entry
from harness.portability.container.reading import Container, path_of
from harness.portability.container.space import refusing_file_errors
from harness.portability.export.records import ExportedSkill, ExportFacts, ExportPreview
from harness.quoting import clip
from harness.workspace import bounds

KIND = "export"
VERSION = 1
MEMORY, ARCHIVE, AVATAR = "memory", "archive", "avatar.webp"

MAX_MEMORY_FILES = 5000
MAX_MEMORY_BYTES = 500_000_000
MAX_SKILL_BYTES = 500_000  # Of all together, since each is shown in full.
MAX_ARCHIVE_FILES = 200_000
MAX_PART_BYTES = 4_000_000
MAX_PATH_CHARACTERS = 400

_PART = re.compile(rf"{ARCHIVE}/(channels/\w+|attention|outbox|events)/\d+\.ndjson", re.ASCII)
_ATTACHMENT = re.compile(rf"{ARCHIVE}/files/\w+", re.ASCII)
_SKILL = re.compile(rf"{MEMORY}/skills/.+/skill\.md")


class _Versioned(msgspec.Struct):
    version: int


def can_travel(path: str) -> bool:
    """For a path in a Memory. The persona travels in the manifest, so only one can be meant."""
    names = path.split("/")
    return (
        path.isprintable()
        and len(path) <= MAX_PATH_CHARACTERS
        and name_key(names[0]) != name_key(PERSONA)
        and not any(map(bounds.is_git, names))
    )


def _is_skill(path: str) -> bool:
    """Some file systems take any case for the same name."""
    return _SKILL.fullmatch(name_key(path)) is not None


def require_room_for(memory: dict[str, int]) -> None:
    """`memory` has the size of each of the export's Memory files."""
    skills = sum(size for path, size in memory.items() if _is_skill(path))
    for amount, limit, what in (
        (len(memory), MAX_MEMORY_FILES, "Memory files"),
        (sum(memory.values()), MAX_MEMORY_BYTES, "bytes of Memory"),
        (skills, MAX_SKILL_BYTES, "bytes of SKILL.md files"),
    ):
        _require_within(amount, limit, what)


def open_export(path: Path) -> tuple[Container, ExportFacts]:
    container = Container(path, KIND)
    if container.about(_Versioned).version > VERSION:
        raise Refusal(
            "upgrade-required", f"{path} was made by a newer BotHarness. Upgrade this one."
        )
    facts = container.about(ExportFacts)
    require_name(facts.name, "The bot's name")
    require_at_most(bots.MAX_PERSONA_CHARACTERS, facts.persona, "The persona")
    require_at_most(bots.MAX_DESCRIPTION_CHARACTERS, facts.description, "The description")
    _require_within(len(msgspec.json.encode(facts.policies)), MAX_PART_BYTES, "bytes of policies")
    if facts.recipe is not msgspec.UNSET:
        recipes.require_sound(facts.recipe)
    for entry in container.entries:
        if not _belongs(entry):
            raise Refusal(
                "file-altered",
                f"{path} holds {clip(entry.path, 200)!r}, which no export may. Use another copy.",
            )
    memory = _memory_of(container)
    require_room_for(memory)
    if not {PERSONA, *map(_inside, memory)}.issuperset(facts.unpublished or ()):
        raise Refusal("file-altered", f"{path} names a file that it lacks. Use another copy.")
    _require_within(len(container.entries) - len(memory), MAX_ARCHIVE_FILES, "archive files")
    return container, facts


def digest_of(container: Container, facts: ExportFacts) -> str:
    return hashlib.sha256(msgspec.json.encode((facts, container.entries))).hexdigest()


def preview(path: Path) -> ExportPreview:
    """Verifies the whole file, and writes nothing."""
    with refusing_file_errors():
        container, facts = open_export(path)
        skills = [
            ExportedSkill(_inside(path_of(entry)), b"".join(chunks).decode(errors="replace"))
            for entry, chunks in container.contents()
            if _is_skill(path_of(entry))
        ]
    memory = list(map(_inside, _memory_of(container)))
    return ExportPreview(digest_of(container, facts), facts, skills, memory, container.size)


def _belongs(entry: Entry) -> bool:
    path = path_of(entry)
    if path.startswith(f"{MEMORY}/"):
        return entry.kind in ("file", "program") and can_travel(_inside(path))
    if path == AVATAR or _PART.fullmatch(path):
        return entry.kind == "file" and entry.size <= MAX_PART_BYTES
    return entry.kind == "file" and _ATTACHMENT.fullmatch(path) is not None


def _memory_of(container: Container) -> dict[str, int]:
    sizes = ((path_of(entry), entry.size) for entry in container.entries)
    return {path: size for path, size in sizes if path.startswith(f"{MEMORY}/")}


def _inside(path: str) -> str:
    return path.removeprefix(f"{MEMORY}/")


def _require_within(amount: int, limit: int, what: str) -> None:
    if amount > limit:
        raise Refusal(
            "too-large", f"An export holds up to {limit:,} {what}, not {amount:,}.", limit=limit
        )
