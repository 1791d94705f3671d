"""The skills that one bot has: those of its Memory, then those of the profile.

A skill is read within its own folder. The Human may link a folder into the profile's `skills`; in
the Memory, which the bot writes, such a link is not followed.
"""

import itertools
import os
from contextlib import suppress
from pathlib import Path

from harness import decoding
from harness.access.records import Reach, Root, RootKind
from harness.errors import Refusal
from harness.home import Home
from harness.ids import BotId, name_key
from harness.quoting import clip, clip_bytes
from harness.skills import front_matter
from harness.skills.records import Shelf, Skill, SkillList, SkillPage, SkillProblem
from harness.workspace.paths import locate, open_file, printable

MAX_SKILLS = 500  # On each shelf.
MAX_FILE_BYTES = 2_000_000

_MAIN = "SKILL.md"
_COMPANIONS = 50


def folders_of(home: Home, bot_id: BotId) -> dict[Shelf, Path]:
    both = {Shelf.MEMORY: home.memory(bot_id) / "skills", Shelf.PROFILE: home.skills}
    return {shelf: folder for shelf, folder in both.items() if folder.is_dir()}


def find(home: Home, bot_id: BotId) -> SkillList:
    """Of two skills with one name, the first counts."""
    skills: dict[str, Skill] = {}
    problems = []
    for shelf, parent in folders_of(home, bot_id).items():
        folders = _folders(shelf, parent)
        if len(folders) > MAX_SKILLS:
            problems.append(SkillProblem(str(parent), f"Only the first {MAX_SKILLS} are read."))
        for folder in folders[:MAX_SKILLS]:
            try:
                skill = _skill(home, shelf, folder)
                if (first := skills.setdefault(name_key(skill.name), skill)) is not skill:
                    raise Refusal("conflict", f"The skill in {first.folder} has the same name.")
            except Refusal as refusal:
                problems.append(SkillProblem(printable(str(folder)), refusal.message))
    return SkillList([skills[key] for key in sorted(skills)], problems)


def read(
    home: Home, bot_id: BotId, name: str, file: str | None, offset: int, room: int
) -> SkillPage:
    """`offset` counts characters."""
    named = (each for each in find(home, bot_id).skills if name_key(each.name) == name_key(name))
    if (skill := next(named, None)) is None:
        raise Refusal("not-found", f"There is no skill {clip(name, 80)!r}. Give no name to list.")
    reach = _reach(home, skill.folder)
    content = _start(reach, file or _MAIN, MAX_FILE_BYTES + 1)
    if len(content) > MAX_FILE_BYTES or (decoded := decoding.decode(content)) is None:
        raise Refusal("not-text", f"That file is binary, or over {MAX_FILE_BYTES:,} bytes.")
    text = decoded.text
    page = clip_bytes(text[offset:], room)
    end = offset + len(page)
    files = () if file or offset else _companions(reach)
    return SkillPage(page, end if end < len(text) else None, files)


def _folders(shelf: Shelf, parent: Path) -> list[Path]:
    if shelf is Shelf.MEMORY and parent.is_symlink():
        return []
    with suppress(OSError):
        return sorted(p for p in parent.iterdir() if p.is_dir() and not p.name.startswith("."))
    return []


def _skill(home: Home, shelf: Shelf, folder: Path) -> Skill:
    real = printable(str(folder.resolve() if shelf is Shelf.PROFILE else folder))
    start = _start(_reach(home, real), _MAIN, front_matter.MAX_BYTES)
    decoded = decoding.decode(start, whole=len(start) < front_matter.MAX_BYTES)
    text = decoded.text if decoded else ""
    return Skill(*front_matter.parse(text, folder.name), shelf, real)


def _reach(home: Home, folder: str) -> Reach:
    return Reach(folder, (Root(folder, RootKind.MEMORY, writable=False),), str(home.real_root))


def _start(reach: Reach, file: str, size: int) -> bytes:
    try:
        descriptor = open_file(reach, file, os.O_RDONLY)
    except Refusal as refusal:
        if refusal.code != "out-of-reach":
            raise
        raise Refusal(refusal.code, f"{clip(file, 200)} leads out of the skill's folder.") from None
    with os.fdopen(descriptor, "rb") as opened:
        return opened.read(size)


def _companions(reach: Reach) -> tuple[str, ...]:
    found: list[str] = []
    with locate(reach, ".") as place:
        walk = os.fwalk(place.name, dir_fd=place.folder)
        for folder, below, names, _ in itertools.islice(walk, 200):
            below[:] = sorted(name for name in below if not name.startswith("."))
            inside = Path(folder).relative_to(place.name)
            found += (str(inside / name) for name in sorted(names) if not name.startswith("."))
    return tuple(clip(printable(path), 120) for path in found if path != _MAIN)[:_COMPANIONS]
