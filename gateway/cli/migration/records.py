"""What another program's home holds, in our terms."""

from dataclasses import dataclass, field
from pathlib import Path

from msgspec import Struct

from harness.models.records import Model


class Left(Struct, frozen=True):
    """Something that is not carried over, or not whole."""

    what: str
    why: str


@dataclass(frozen=True)
class FoundModel:
    model: Model
    key: str = field(repr=False)


@dataclass(frozen=True)
class FoundSchedule:
    name: str
    text: str
    when: dict[str, str | float]  # As `schedule.create` takes it.


@dataclass(frozen=True)
class FoundServer:
    name: str
    shown: str
    has_secrets: bool
    params: dict[str, object] = field(repr=False)  # Of `mcp.add`.


@dataclass(frozen=True)
class FoundAccount:
    platform: str
    base_url: str | None
    credentials: dict[str, str] = field(repr=False)


@dataclass
class Found:
    program: str
    folder: Path
    name: str
    agent: str = ""  # Which of the home's agents, where it can have several.
    persona: str = ""
    files: dict[str, str] = field(default_factory=dict)  # For the Memory, by path.
    skills: dict[str, Path] = field(default_factory=dict)
    schedules: list[FoundSchedule] = field(default_factory=list)
    models: list[FoundModel] = field(default_factory=list)  # The main one, then its fallbacks.
    servers: list[FoundServer] = field(default_factory=list)
    accounts: list[FoundAccount] = field(default_factory=list)
    left: list[Left] = field(default_factory=list)
    secrets: set[str] = field(default_factory=set, repr=False)  # To keep out of every text.

    def leave(self, what: str, why: str) -> None:
        if Left(what, why) not in self.left:
            self.left.append(Left(what, why))
