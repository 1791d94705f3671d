from enum import Enum, StrEnum, auto
from pathlib import Path

from msgspec import Struct

from harness.access.records import Reach
from harness.ids import BotId, SessionId
from harness.store.fact import Fact

OWNER_FILE = "botharness-owner"  # In a repository or a worktree that an Assignment made.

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
    LASTING = auto()  # A part of the RAM disks that the commands of a Session share.
    TEXT = auto()  # A read-only file that holds `source`.
    HIDDEN = auto()  # An empty folder that holds only the mounts inside it.
    BLANK = auto()  # A file that cannot be opened.
    DEVICES = auto()
    PROCESSES = auto()


class Mount(Struct, frozen=True):
    show: Show
    path: str
    source: str | None = None  # A link's target, or the real path to bind if that is not `path`.


class WorkTree(Struct, frozen=True):
    prefix: str  # Of its HEAD and index in the Git folder: "" or "worktrees/NAME/".
    path: str
    parts: tuple[str, ...]  # What the command can write of it: "" for all, or "FOLDER/".


class GitCopy(Struct, frozen=True):
    """The Git folder that one command has in place of a repository's own."""

    repository: str
    store: str  # The host's. Only `folder` is mounted.
    trees: tuple[WorkTree, ...]
    lent: str | None = None  # For subfolders, the partial clone whose objects it borrows.

    @property
    def folder(self) -> Path:
        return Path(self.store, "git")


class GitFilesBefore(Struct, frozen=True):
    """Git's files as they were before a command, to tell afterwards what it added."""

    reach: Reach
    owner: str | None  # The Assignment that may go on writing the repositories that it creates.
    known: frozenset[Identity]  # The folders that were mounted read-only.
    entrances: frozenset[str]  # Each `.git` that was there.
    # Hooks and config that no mount can hold, being absent or behind a link, and where each led.
    loose: dict[str, str | None]
    obeyed: frozenset[str]  # All hooks and config, by their names and by their real paths.
    read_only: frozenset[str]  # Those of them that a mount holds.
    home: str  # The Human's.
    copies: tuple[GitCopy, ...]


class Confinement(Struct, frozen=True):
    mounts: list[Mount]  # In order: each covers those before it.
    folder: str
    environment: dict[str, str]
    network: bool


class Limit(StrEnum):
    MEMORY = "memory"
    PROCESSES = "processes"
    DISK = "disk"
    RESERVE = "reserve"


class Outcome(Struct):
    """Of a command."""

    status: int | None = None  # None after a timeout.
    passed: Limit | None = None
    went_out: bool = False  # It may have read text from outside.
    git_notes: list[str] = []  # What was not kept of its changes to Git.
    limit_notes: list[str] = []
    notes: list[str] = []
    output: str = ""  # As much as there is room for.
    tail: str = ""
    output_file: str | None = None


class RunningSandbox(Struct, frozen=True):
    session_id: SessionId
    bot_id: BotId
    commands: list[str]  # Those that run, or have left processes.
    ports: list[int]  # Those that a server listens on.
    kept: bool  # It outlasts its Session's work.


class SandboxList(Struct, frozen=True):
    sandboxes: list[RunningSandbox]


class SandboxLink(Struct, frozen=True):
    url: str


class SandboxesChanged(Fact, frozen=True):
    bot_id: BotId
