from enum import StrEnum

from msgspec import Struct

from harness.store.fact import Fact


class Shelf(StrEnum):
    MEMORY = "memory"
    PROFILE = "profile"


class Skill(Struct, frozen=True):
    name: str
    description: str
    shelf: Shelf
    folder: str


class SkillProblem(Struct, frozen=True):
    folder: str
    problem: str


class SkillList(Struct, frozen=True):
    skills: list[Skill]
    problems: list[SkillProblem]


class SkillPage(Struct, frozen=True, omit_defaults=True):
    text: str
    next_offset: int | None = None
    files: tuple[str, ...] = ()  # Its companions.
    folder: str | None = None  # Where those are, to be read or run.
    note: str | None = None


class SkillsInstalled(Fact, frozen=True):
    """Or updated, or removed."""


class Installed(Struct, frozen=True):
    """What one `skill.install` put into the profile."""

    name: str  # Of its folder in the profile's `skills`.
    source: str
    ref: str | None
    commit: str | None  # None for a copy of a folder.
    only: tuple[str, ...]  # The skills that were asked for. Empty for all.
    skills: dict[str, str]  # The digest of each, by name.


class InstalledList(Struct, frozen=True):
    installed: list[Installed]


class Script(Struct, frozen=True):
    path: str
    text: str
    is_whole: bool  # Else it is binary, or there was no room for all of it.


class OfferedSkill(Struct, frozen=True):
    name: str
    description: str
    path: str  # Within the source.
    text: str  # The start of its SKILL.md.
    files: int
    size: int
    scripts: list[Script]  # The first 50.
    script_count: int
    digest: str


class SkillChanges(Struct, frozen=True):
    added: list[str]
    changed: list[str]
    removed: list[str]


class SkillOffer(Struct, frozen=True):
    """What a source holds now."""

    name: str
    commit: str | None
    skills: list[OfferedSkill]
    left_out: list[SkillProblem]
    changes: SkillChanges | None = None  # Against what is installed, for an update.
