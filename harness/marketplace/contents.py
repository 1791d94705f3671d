"""What a third party's repository holds, read from the very commit. For a worker only."""

from collections.abc import Iterator
from pathlib import Path

import pygit2
from pygit2.enums import FileMode

from harness import decoding
from harness.access.skill_folders import SKILLS
from harness.bots.registry import MAX_PERSONA_CHARACTERS
from harness.errors import Refusal, require
from harness.marketplace.indexes import as_date, one_line
from harness.marketplace.records import RepositoryOffer, Ware
from harness.memory.records import NOTES, PERSONA
from harness.quoting import clip, visible
from harness.skills import offers, scripts, sources
from harness.skills.records import SkillOffer

MAX_README_CHARACTERS = 50_000

_MAX_BYTES = 1_000_000
_READMES = ("readme.md", "readme.markdown", "readme.txt", "readme.rst", "readme")


def offer(kind: Ware, url: str, reached: sources.Reached, work: Path) -> RepositoryOffer:
    persona = notes = skills = None
    loose: list[tuple[str, pygit2.Blob]] = []
    if kind is Ware.SKILL:
        skills = _skills(reached, work)
    else:
        require(reached.url == url, "A bot is a whole repository. Give its own address.")
        if PERSONA not in reached.tree:
            raise Refusal("not-found", f"This is no bot: the repository has no {PERSONA}.")
        persona, notes = _instructions(reached.tree, PERSONA), _instructions(reached.tree, NOTES)
        skills = _own_skills(reached, work)
        shown = (
            {f"{SKILLS}/{each.path}/".replace("/./", "/") for each in skills.skills}
            if skills
            else set()
        )
        loose = list(_scripts(reached.tree, "", shown, sources.Allowance()))
    room = scripts.Scripts()
    found = reached.commit
    name = reached.url.rstrip("/").removesuffix(".git").rpartition("/")[2]
    return RepositoryOffer(
        url=url,
        name=one_line(name, 80).strip("- "),
        commit=str(found.id),
        subject=one_line(_decoded(found.raw_message).partition("\n")[0], 200),
        author=one_line(_decoded(found.author.raw_name), 80),
        committed_at=as_date(found.commit_time),
        readme=_readme(reached.tree) or _readme(found.tree),
        persona=persona,
        notes=notes,
        skills=skills,
        scripts=[room.shown(path, blob.data) for path, blob in loose[: offers.MAX_LISTED]],
        script_count=len(loose),
    )


def _skills(reached: sources.Reached, work: Path) -> SkillOffer:
    try:
        return offers.stage(sources.write_out(reached, work), (), work / "staged", synced=False)
    except OSError as error:
        raise Refusal("file-error", f"Its skills cannot be read: {error.strerror}.") from None


def _own_skills(reached: sources.Reached, work: Path) -> SkillOffer | None:
    try:
        if isinstance(tree := _named(reached.tree, SKILLS), pygit2.Tree):
            return _skills(reached._replace(inside=SKILLS, tree=tree), work)
    except Refusal as refusal:
        if refusal.code != "not-found":
            raise
    return None


def _scripts(
    tree: pygit2.Tree, folder: str, shown: set[str], allowance: sources.Allowance
) -> Iterator[tuple[str, pygit2.Blob]]:
    for entry in () if folder in shown else tree:
        path = folder + _decoded(entry.raw_name or b"")
        allowance.take(entry.size if isinstance(entry, pygit2.Blob) else 0, folder.count("/"))
        if isinstance(entry, pygit2.Tree):
            yield from _scripts(entry, f"{path}/", shown, allowance)
        elif isinstance(entry, pygit2.Blob):
            is_program = entry.filemode == FileMode.BLOB_EXECUTABLE
            if scripts.is_script(path, entry.data, is_program=is_program):
                yield path, entry


def _instructions(tree: pygit2.Tree, name: str) -> str | None:
    """All that a model would be told, with nothing in it hidden from the reader."""
    if (entry := _named(tree, name)) is None:
        return None
    if (text := _text(entry)) is None or len(text) > MAX_PERSONA_CHARACTERS:
        raise Refusal(
            "invalid-params",
            f"Its {name} cannot be shown whole: it is a link, binary, or longer than "
            f"{MAX_PERSONA_CHARACTERS:,} characters.",
        )
    return visible(text)


def _named(tree: pygit2.Tree, name: str) -> pygit2.Object | None:
    """In any case of letters, as some file systems would find it."""
    found = [each for each in tree if (each.name or "").casefold() == name.casefold()]
    require(len(found) < 2, f"The repository has {name} in several spellings.")
    return next(iter(found), None)


def _readme(tree: pygit2.Tree) -> str | None:
    entries = {(each.name or "").casefold(): each for each in tree}
    texts = (_text(entries[name]) for name in _READMES if name in entries)
    return next((clip(text, MAX_README_CHARACTERS) for text in texts if text), None)


def _text(entry: pygit2.Object) -> str | None:
    if not isinstance(entry, pygit2.Blob) or entry.filemode == FileMode.LINK:
        return None
    decoded = decoding.decode(entry.data[:_MAX_BYTES], whole=entry.size <= _MAX_BYTES)
    return decoded.text.replace("\r\n", "\n") if decoded else None


def _decoded(raw: bytes) -> str:
    return raw.decode(errors="replace")
