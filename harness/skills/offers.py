"""Copying the skills of a source, and describing the copy. Nothing in them is run."""

import hashlib
import os
import re
import stat
from collections.abc import Iterator, Sequence
from pathlib import Path

from harness.access.skill_folders import PASSED_OVER, main_file
from harness.errors import Refusal
from harness.files import sync_file, sync_folder, walk
from harness.ids import name_key
from harness.quoting import clip
from harness.skills import front_matter, layout
from harness.skills.records import OfferedSkill, Script, SkillOffer, SkillProblem
from harness.skills.scripts import Scripts, is_script, readable
from harness.skills.sources import Allowance, Fetched
from harness.workspace.paths import printable

MAX_TEXT_CHARACTERS = 400_000  # Of all the SKILL.md files of one offer.
MAX_LISTED = 50

_NOT_COPIED = "Links, submodules and special files are not copied."
_PRIVATE = re.compile(r"\.env(\.(?!example$|sample$|template$).*)?")


def stage(fetched: Fetched, only: Sequence[str], into: Path, *, synced: bool) -> SkillOffer:
    """`into` gets the source's layout, since skills refer to each other by relative paths."""
    top = fetched.folder
    # The record of an install lies beside its skills, never in one.
    inner = top.name.lstrip(".") if main_file(str(top)) else ""
    copy = _Copy(top, into / inner, synced)
    survey = layout.survey(str(top), is_shelf=False)
    for each in survey.problems:
        link = Path(each.folder).is_symlink()
        copy.leave_out(Path(each.folder), _NOT_COPIED if link else each.problem)
    found: dict[str, tuple[Path, str, str, str]] = {}
    for main in map(Path, survey.main_files):
        try:
            text = _start(main)
            name, description = front_matter.parse(text[: front_matter.MAX_BYTES], main.parent.name)
            if name_key(name) in found:
                raise Refusal("conflict", "An earlier skill has the same name.")
            found[name_key(name)] = main.parent, name, description, text
        except Refusal as refusal:
            copy.leave_out(main.parent, refusal.message)
    if missing := [name for name in only if name_key(name) not in found]:
        raise Refusal("not-found", f"The source has no skill {clip(missing[0], 80)!r}.")
    if not found:
        why = "".join(f" {each.folder}: {each.problem}" for each in copy.left_out[:3])
        raise Refusal("not-found", f"The source has no folder with a usable SKILL.md.{why}")
    chosen = sorted({name_key(name) for name in only} or found)
    room = MAX_TEXT_CHARACTERS // len(chosen)
    skills = [copy.skill(*found[key][:3], clip(readable(found[key][3]), room)) for key in chosen]
    if synced:
        for folder in (into, *(into / each.path for each in walk(into) if each.is_folder)):
            sync_folder(folder)
    name = re.sub(r"[^\w.-]+", "-", printable(fetched.name)).strip("-.")[:64] or "skills"
    return SkillOffer(name, fetched.commit, skills, copy.left_out[:MAX_LISTED])


def _start(main: Path) -> str:
    if main.is_symlink():
        raise Refusal("invalid-skill", "Its SKILL.md is a link.")
    with main.open("rb") as file:
        return front_matter.decoded(file.read(MAX_TEXT_CHARACTERS), MAX_TEXT_CHARACTERS)


class _Copy:
    def __init__(self, top: Path, into: Path, synced: bool) -> None:
        self.left_out: list[SkillProblem] = []
        self._top = top
        self._into = into
        self._synced = synced
        self._allowance = Allowance()
        self._scripts = Scripts()

    def leave_out(self, path: Path, why: str) -> None:
        self.left_out.append(SkillProblem(printable(os.path.relpath(path, self._top)), why))

    def skill(self, folder: Path, name: str, description: str, text: str) -> OfferedSkill:
        digest, files, size, count = hashlib.sha256(), 0, 0, 0
        scripts: list[Script] = []
        for path, is_program in self._files(folder, 0):
            content, inside = path.read_bytes(), path.relative_to(folder)
            self._write(self._into / path.relative_to(self._top), content, is_program)
            digest.update(b"%s\0%d %d\0" % (os.fsencode(inside), is_program, len(content)))
            digest.update(content)
            files, size = files + 1, size + len(content)
            if is_script(path.name, content, is_program=is_program):
                count += 1
                if count <= MAX_LISTED:
                    scripts.append(self._scripts.shown(str(inside), content))
        where = printable(str(folder.relative_to(self._top)))
        return OfferedSkill(
            name, description, where, text, files, size, scripts, count, digest.hexdigest()
        )

    def _files(self, folder: Path, depth: int) -> Iterator[tuple[Path, bool]]:
        for path in sorted(folder.iterdir()):
            status = path.lstat()
            if path.name in PASSED_OVER:
                continue
            if _PRIVATE.fullmatch(path.name):
                self.leave_out(path, "It may hold secrets.")
            elif stat.S_ISDIR(status.st_mode):
                self._allowance.take(0, depth)
                yield from self._files(path, depth + 1)
            elif stat.S_ISREG(status.st_mode):
                self._allowance.take(status.st_size, depth)
                yield path, bool(status.st_mode & stat.S_IXUSR)
            else:
                self.leave_out(path, _NOT_COPIED)

    def _write(self, path: Path, content: bytes, is_program: bool) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as file:
            file.write(content)
            os.fchmod(file.fileno(), 0o755 if is_program else 0o644)
            if self._synced:
                file.flush()
                sync_file(file.fileno())
