from enum import StrEnum

from msgspec import Struct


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
