"""The skills that one bot has: those of its Memory, then those of the profile.

A skill is read within its own folder. `harness.access.skill_folders` says which links are followed.
"""

import itertools
import os
import re
import shlex
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from harness import decoding
from harness.access import skill_folders
from harness.access.records import Reach, Root, RootKind
from harness.errors import Refusal
from harness.files import Found, walk
from harness.home import Home
from harness.ids import BotId, name_key
from harness.quoting import clip, clip_bytes
from harness.skills import front_matter, layout
from harness.skills.records import Shelf, Skill, SkillList, SkillPage, SkillProblem
from harness.workspace.paths import locate, open_file, printable

MAX_FILE_BYTES = 2_000_000

_COMPANIONS = 50
_MOST_FOLDERS = 200
_HARMLESS = {".DS_Store", ".env.example", ".gitattributes", ".gitignore", ".gitkeep"}
# How skills name their own folder for OpenClaw, Claude Code and Hermes.
_OWN_FOLDER = re.compile(r"\$?\{baseDir}|\$\{(?:CLAUDE|HERMES)_SKILL_DIR}|\$CLAUDE_SKILL_DIR\b")
_PROGRAM = re.compile(r"\b(python[\d.]*|(ba|z)?sh|node|bun|tsx|ruby|perl|run|source|cd) +\Z")


class MainFile(NamedTuple):
    shelf: Shelf
    path: str
    stamp: tuple[int, int, int]


class Stock(NamedTuple):
    """Equal for as long as no SKILL.md has come, changed or gone."""

    files: list[MainFile]
    problems: list[SkillProblem]


def has_folders(home: Home, bot_id: BotId, published: bool) -> bool:
    own = skill_folders.in_memory(home, bot_id, published=published)
    return bool(own) or os.path.isdir(home.skills)  # noqa: PTH112


def take_stock(home: Home, bot_id: BotId | None, published: bool = False) -> Stock:
    """Opens no file. Without a bot, it is of the profile alone.

    What is `published`, for guests and members, has no linked folder, which a bot might write.
    """
    own = skill_folders.in_memory(home, bot_id, published=published) if bot_id else []
    shelf, followed = os.path.realpath(home.skills), skill_folders.in_profile(home)
    surveys = [(Shelf.MEMORY, layout.survey(each, is_shelf=True)) for each in own]
    folders = dict.fromkeys([shelf, *followed])
    for each in [shelf] * (shelf == str(home.skills)) if published else folders:
        surveys.append(
            (Shelf.PROFILE, layout.survey(each, is_shelf=each == shelf, followed=followed))
        )
    stock = Stock([], [problem for _, survey in surveys for problem in survey.problems])
    for path, kind in {p: kind for kind, survey in surveys for p in survey.main_files}.items():
        with suppress(OSError):
            status = os.stat(path)  # noqa: PTH116 - It runs before every turn.
            stamp = (status.st_ino, status.st_size, status.st_ctime_ns)
            stock.files.append(MainFile(kind, path, stamp))
    return stock


def describe(home: Home, stock: Stock) -> SkillList:
    """Of two skills with one name, the first counts."""
    skills: dict[str, Skill] = {}
    problems = list(stock.problems)
    for main in stock.files:
        folder, _, file = printable(main.path).rpartition("/")
        try:
            start = _start(_reach(home, folder), file, front_matter.MAX_BYTES)
            text = front_matter.decoded(start, front_matter.MAX_BYTES)
            skill = Skill(*front_matter.parse(text, Path(folder).name), main.shelf, folder)
            if (first := skills.setdefault(name_key(skill.name), skill)) is not skill:
                raise Refusal("conflict", f"The skill in {first.folder} has the same name.")
        except Refusal as refusal:
            problems.append(SkillProblem(folder, refusal.message))
    return SkillList([skills[key] for key in sorted(skills)], problems)


def find(home: Home, bot_id: BotId | None) -> SkillList:
    return describe(home, take_stock(home, bot_id))


def without_hidden_files(skills: Sequence[Skill]) -> list[str]:
    """The folders that a guest or a member may have whole. A `.env` must stay closed to them."""

    def is_plain(folder: str) -> bool:
        folders = 1
        for each in walk(os.path.realpath(folder)):
            folders += each.is_folder
            if folders > _MOST_FOLDERS or (each.name[0] == "." and each.name not in _HARMLESS):
                return False
        return True

    return [each.folder for each in skills if is_plain(each.folder)]


def named(found: SkillList, name: str) -> Skill:
    for skill in found.skills:
        if name_key(skill.name) == name_key(name):
            return skill
    raise Refusal("not-found", f"There is no skill {clip(name, 80)!r}. Give no name to list.")


def read(
    home: Home, skill: Skill, file: str, offset: int, room: int, copy: str | None = None
) -> SkillPage:
    """`offset` counts characters. Only instructions have their folder filled in, not scripts.

    `copy` is the folder that its scripts run from, if that is not its own.
    """
    reach, main = _reach(home, skill.folder), skill_folders.main_file(skill.folder) or "SKILL.md"
    content = _start(reach, file or main, MAX_FILE_BYTES + 1)
    if len(content) > MAX_FILE_BYTES or (decoded := decoding.decode(content)) is None:
        raise Refusal("not-text", f"That file is binary, or over {MAX_FILE_BYTES:,} bytes.")
    text = decoded.text
    if (file or main).endswith(".md"):
        text = _OWN_FOLDER.sub(partial(_filled_in, copy or skill.folder), text)
    page = clip_bytes(text[offset:], room)
    end = offset + len(page)
    rest = end if end < len(text) else None
    if file or offset:
        return SkillPage(page, rest)
    return SkillPage(page, rest, _companions(reach, main), copy or skill.folder)


def _filled_in(folder: str, place: re.Match[str]) -> str:
    """The path may have a space, as on macOS. After a program, it must stay one word."""
    before = place.string[max(0, place.start() - 30) : place.start()]
    return shlex.quote(folder) if _PROGRAM.search(before) else folder


def _reach(home: Home, folder: str) -> Reach:
    return Reach(folder, (Root(folder, RootKind.SKILLS, writable=False),), str(home.real_root))


def _start(reach: Reach, file: str, size: int) -> bytes:
    try:
        descriptor = open_file(reach, file, os.O_RDONLY)
    except Refusal as refusal:
        if refusal.code != "out-of-reach":
            raise
        raise Refusal(refusal.code, f"{clip(file, 200)} leads out of the skill's folder.") from None
    with os.fdopen(descriptor, "rb") as opened:
        return opened.read(size)


def _companions(reach: Reach, main: str) -> tuple[str, ...]:
    entered = itertools.count(1)

    def enter(each: Found) -> bool:
        return each.name[0] != "." and next(entered) < _MOST_FOLDERS

    with locate(reach, ".") as place:
        below = walk(place.name, enter, parent=place.folder)
        found = [each.path for each in below if not each.is_folder and each.name[0] != "."]
    found.sort(key=lambda path: path.split("/")[:-1])  # A folder's files before its folders.
    return tuple(clip(printable(path), 120) for path in found if path != main)[:_COMPANIONS]
