from enum import Enum, auto

from msgspec import Struct

from harness.access.records import Reach

Identity = tuple[int, int]  # A device and an inode.


class SandboxStatus(Struct, frozen=True):
    works: bool
    program: str | None  # The bubblewrap that was tried.
    problem: str | None = None
    fix: str | None = None


class Show(Enum):
    READ = auto()
    WRITE = auto()
    LINK = auto()
    PRIVATE = auto()  # An empty folder in memory, which ends with the command.
    HIDDEN = auto()  # An empty folder that holds only the mounts inside it.
    BLANK = auto()  # A file that cannot be opened.
    DEVICES = auto()
    PROCESSES = auto()


class Mount(Struct, frozen=True):
    show: Show
    path: str
    source: str | None = None  # A link's target, or the real path to bind if that is not `path`.


class GitFilesBefore(Struct, frozen=True):
    """Git's files as they were before a command, to tell afterwards what it added."""

    reach: Reach
    owner: str | None  # The Assignment that may go on writing the repositories that it creates.
    known: frozenset[Identity]  # The folders that were mounted read-only.
    entrances: frozenset[str]  # Each `.git` that was there.
    # Hooks and config that no mount can hold, being absent or behind a link, and where each led.
    loose: dict[str, str | None]


class Confinement(Struct, frozen=True):
    mounts: list[Mount]  # In order: each covers those before it.
    folder: str
    environment: dict[str, str]
    network: bool
