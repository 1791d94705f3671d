"""The Markdown files and the skills, which all three programs keep in much the same way."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from gateway.cli.migration.records import Found
from gateway.cli.terminal.asking import read_text
from gateway.cli.terminal.output import listed
from harness.access.skill_folders import main_file
from harness.bots.registry import MAX_PERSONA_CHARACTERS
from harness.errors import Refusal
from harness.memory import notes
from harness.memory.records import NOTES, PERSONA
from harness.skills import layout
from harness.workspace.paths import printable

INDEX = "README.md"
ORIGIN = "moved-in.md"

_OURS = {each.lower() for each in (PERSONA, NOTES, INDEX, ORIGIN)}
_PROGRAMS_OWN = ("memory", "skills", "cron", "cron.lock", "prompts", "sessions")
_NOTES_BYTES = notes.MAX_BYTES * 3 // 4  # The bot needs room for new ones.
_COMMENT = re.compile(r"(?s)<!--.*?-->")
_OUTDATED = re.compile(r"<!--[^>]*status: superseded[^>]*-->\s*.*(\n[ \t]+\S.*)*")
# What the programs' templates hold before anybody has filled them in.
_BLANK_FORM = re.compile(
    r"\[ \].*|\W*|\*[^*]+\*|Prefer \.{3}|[_*]?\(.*\)[_*]?"
    r"|\*\*[^:]*:\**( _?\(.*\)_?)?"
    r"|(Information about the user to help|This file stores important|Replace the example below).*"
)


def locate(found: Found, given: str, usual: str) -> Path:
    """A home that was copied still names its workspace by the old place."""
    path = Path(given or usual)
    for number, part in enumerate(path.parts):
        if part.startswith(f".{found.program.lower()}") and (
            (moved := found.folder.joinpath(*path.parts[number + 1 :])).is_dir()
        ):
            return moved
    return found.folder / (
        Path.home().joinpath(*path.parts[1:]) if path.parts[:1] == ("~",) else path
    )


def read(found: Found, folder: Path) -> None:
    """A workspace of OpenClaw or nanobot."""
    if not folder.is_dir():
        raise Refusal("not-found", f"The workspace {folder} is not there. Copy it to that place.")
    take(found, folder, [*folder.glob("*.md"), *folder.glob("memory/**/*.md")])
    found.files.pop("BOOTSTRAP.md", None)  # It tells a new bot to make up a persona.
    others = [
        each.name
        for each in sorted(folder.glob("[!.]*"))
        if each.suffix != ".md" and each.name not in _PROGRAMS_OWN
    ]
    others += [
        str(each.relative_to(folder))
        for each in sorted(folder.glob("memory/**/[!.]*"))
        if each.suffix != ".md" and each.is_file() and each.stat().st_size
    ]
    if others:
        why = "`botharness workspace grant` lets the bot work in a folder where it is."
        found.leave(f"{listed(others, 5)} in {folder}", why)
    if rules := [name for name in ("AGENTS.md", "TOOLS.md") if name in found.files]:
        why = f"Written for {found.program}'s tools, so kept in the Memory but not in the prompt."
        found.leave(f"The rules in {listed(rules)}", why)


def take(found: Found, top: Path, files: Iterable[Path]) -> None:
    for file in sorted(files):
        path = printable(file.relative_to(top).as_posix())
        try:
            if file.is_file() and (text := read_text(file)).strip():
                found.files[f"old-{path}" if path.lower() in _OURS else path] = text
        except Refusal as refusal:
            found.leave(path, refusal.message)


def take_skills(found: Found, shelf: Path, is_wanted: Callable[[Path], bool]) -> None:
    """Of two with one name, the one that was taken first counts."""
    survey = layout.survey(str(shelf), is_shelf=True)
    folders = [Path(each).parent for each in survey.main_files]
    for each in survey.problems:
        if main_file(each.folder):  # A link to a skill.
            folders.append(Path(each.folder))
        elif Path(each.folder).is_symlink() or each.folder == str(shelf):
            found.leave(each.folder, "Give this folder to `botharness skill install`.")
    for folder in filter(is_wanted, folders):
        name = re.sub(r"[^\w.-]+", "-", folder.name).strip("-.")[:64]
        found.skills.setdefault(name, folder.resolve())


def name_in_identity(found: Found) -> str:
    identity = found.files.get("IDENTITY.md", "")
    said = re.search(r"(?mi)^[-*\s]*Name\**:\**\s*([^\s(_*-][^\n(*]{0,60})", identity)
    return said[1].strip() if said else ""


def has_tasks(checklist: str) -> bool:
    return bool(notes.each_in(_COMMENT.sub("", checklist).replace("```", "#")))


def arrange(found: Found) -> None:
    """Make a persona, notes and an index of the files."""
    parts = [name for name in ("IDENTITY.md", "SOUL.md") if name in found.files]
    persona = "\n\n".join(found.files[name].strip() for name in parts)
    if len(persona) > MAX_PERSONA_CHARACTERS:
        found.persona = persona[:MAX_PERSONA_CHARACTERS].rsplit("\n", 1)[0]
        why = f"It can have {MAX_PERSONA_CHARACTERS:,} characters. The Memory has the whole."
        found.leave("The end of the persona", why)
    else:
        found.persona = persona
        found.files = {path: text for path, text in found.files.items() if path not in parts}
    if not found.files:
        return
    top = sorted({"".join(path.partition("/")[:2]) for path in found.files})
    known = [each for each in ("USER.md", "MEMORY.md", "memory/MEMORY.md") if each in found.files]
    if known:
        found.files[NOTES] = _notes(found, known)
    lines = [f"# Index\n\nFrom your time in {found.program}, whose tools you no longer have:\n"]
    found.files[INDEX] = "\n".join([*lines, *(f"- {each}" for each in top), ""])


def _notes(found: Found, sources: Sequence[str]) -> str:
    kept = f"- What you knew before you moved here is in {listed(sources)}.\n"
    for source in sources:
        for note in _notes_in(found.files[source]):
            if len(f"{kept}- {note}\n".encode()) > _NOTES_BYTES:
                why = "It is in the Memory, where the bot looks it up, but not in every request."
                found.leave(f"Part of {source}, as standing notes", why)
                break
            kept += f"- {note}\n"
    return kept


def _notes_in(text: str) -> Iterator[str]:
    """A note stands alone, so it takes its heading along: under "Allergies", "Nuts" says more."""
    if "\n## Directives\n" in text:  # OpenClaw's form, with its instructions around it.
        text = text.partition("\n## Directives\n")[2].partition("\n## Related\n")[0]
    text = _COMMENT.sub("", _OUTDATED.sub("", text))
    sections = ["", *re.split(r"(?m)^##+ +(.*)", text)]
    for heading, section in zip(sections[::2], sections[1::2], strict=True):
        said = [each for each in notes.each_in(section) if not _BLANK_FORM.fullmatch(each)]
        yield from (f"{heading.strip(' :')}: {each}" if heading else each for each in said)
