"""What an Assignment and its Subagents are told of when and where they work."""

import os
import platform
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import NamedTuple

from harness import decoding, times
from harness.access import reach
from harness.access.records import Reach, Root, RootKind
from harness.errors import Refusal
from harness.home import Home
from harness.quoting import clip, clip_bytes
from harness.sessions.facts import StandingFact
from harness.sessions.records import Session
from harness.settings import values as settings
from harness.store.transaction import Db
from harness.workspace.paths import open_file

GUIDE = "AGENTS.md"
MOST_GUIDE_BYTES = 16_000

_MOST_GIT_LINES = 22
_LINE_CHARACTERS = 250
_NO_REPOSITORY = "not a Git repository"
_PART_OF_ONE = "part of a Git repository that is kept outside it"


class Look(NamedTuple):
    """At its folder."""

    git: list[str] | None  # None: it holds a repository, which is not read yet or could not be.
    guide: str
    folder: str
    system: str

    def within_bounds(self) -> "Look":
        """No larger than an honest one. A Machine's worker may say anything."""
        git = self.git and [clip(each, _LINE_CHARACTERS) for each in self.git[:_MOST_GIT_LINES]]
        return self._replace(git=git, system=clip(self.system, _LINE_CHARACTERS))


def open_reach(db: Db, home: Home, session: Session) -> Reach | None:
    """Unless its folder is closed to it."""
    try:
        return reach.of(db, home, session)
    except Refusal:
        return None


def look(within: Reach) -> Look:
    """A few small reads, for a thread."""
    folder = Path(within.folder)
    git: list[str] | None = [_NO_REPOSITORY]
    if os.path.isdir(folder / ".git"):  # noqa: PTH112 - Never raises.
        git = None
    elif any(os.path.lexists(each / ".git") for each in (folder, *folder.parents)):
        git = [_PART_OF_ONE]
    return Look(git, _guide(within), within.folder, this_system())


def repository_state(folder: Path) -> list[str] | None:
    """For a worker process."""
    from harness.workspace import git_state  # The host itself never imports pygit2.

    return git_state.describe(folder)


def facts(
    db: Db, home: Home, session: Session, now: float, seen: Look | None, window: int
) -> list[StandingFact]:
    """Those that most Assignments share come first."""
    zone = times.zone(settings.current(db).time_zone)
    today = f"{datetime.fromtimestamp(now, zone):%A %Y-%m-%d} in {zone}"
    folder = seen.folder if seen else reach.folder(db, home, session.audience, session.root_id)
    found = [
        StandingFact("system", "The system", [seen.system if seen else this_system()]),
        StandingFact("date", "The date", [today]),
        StandingFact("folder", "Your folder, where relative paths and commands start", [folder]),
    ]
    if seen is None:
        return found
    git = seen.git or ["a Git repository, whose state `git status` shows"]
    guide = clip_bytes(seen.guide, min(MOST_GUIDE_BYTES, window // 2))  # An eighth of the window.
    rest = [f"(It is cut off here. Read {GUIDE} for the rest.)"] * (guide != seen.guide)
    lead = f"The folder's {GUIDE}, to follow unless your task says otherwise"
    return [
        *found,
        StandingFact("guide", lead, [guide, *rest] if guide else []),
        StandingFact("git", "The folder's Git state when the Host last looked", git),
    ]


def _guide(within: Reach) -> str:
    """A link may lead nowhere but into the folder, even with full access: nobody asked for this."""
    only = Root(within.folder, RootKind.GRANT, writable=False)
    try:
        descriptor = open_file(Reach(only.path, (only,), within.profile), GUIDE, os.O_RDONLY)
        with os.fdopen(descriptor, "rb") as file:
            content = file.read(most := 4 * (MOST_GUIDE_BYTES + 8))
    except (Refusal, OSError):
        return ""
    decoded = decoding.decode(content, whole=len(content) < most)
    return decoded.text.rstrip() if decoded else ""


@cache
def this_system() -> str:
    if version := platform.mac_ver()[0]:
        return f"macOS {version} on {platform.machine()}"
    try:
        edition = f" ({platform.freedesktop_os_release()['PRETTY_NAME']})"
    except OSError:
        edition = ""
    return f"{platform.system()}{edition} on {platform.machine()}"
