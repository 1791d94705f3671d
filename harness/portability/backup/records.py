from collections.abc import Callable
from enum import StrEnum
from typing import Literal

from msgspec import Struct

from harness.ids import BotId

KIND = "backup"
SUFFIX = ".botharness-backup"

Progress = Callable[[int, int], object]  # Is told the bytes done, and about how many there are.


class Dependency(Struct, frozen=True):
    """Something outside the profile's own data that a bot relies on."""

    bot_id: BotId
    kind: Literal["model", "workspace", "machine", "mcp", "provider", "remote", "full-access"]
    name: str
    detail: str = ""
    fix: str | None = None  # Set in a checklist, while it does not work here.


class Obstacle(StrEnum):
    """Why a backup left something out."""

    TOO_LONG = "too-long"
    UNREADABLE = "unreadable"
    HOLLOW = "hollow"
    HARD_LINK = "hard-link"
    CROWDED = "crowded"
    CHANGED = "changed"
    MISSING = "missing"
    FOREIGN = "foreign"
    LINK = "link"
    SPECIAL = "special"
    GIT = "git"


class Omitted(Struct, frozen=True):
    path: str  # From the profile's folder, and for showing. A folder stands for all that is in it.
    why: Obstacle


class Backup(Struct, frozen=True, kw_only=True):
    """What a backup's manifest says of it."""

    created_at: float
    version: str
    generation: int
    bots: dict[BotId, str]  # Their names.
    sessions: bool
    dependencies: list[Dependency]
    missing_files: int  # Attachments that the database names, and that were not on disk.
    left_out: list[str] = []  # What lay in the profile's folder, and is not BotHarness's.
    transfer: str | None = None  # Set if its source has stopped for good: the move's id.
    omissions: list[Omitted] = []  # All that it left out, those two kinds included.


class BackupSize(Struct, frozen=True):
    """What a backup would hold now. The file is smaller, since it is compressed."""

    bytes: int
    parts: dict[str, int]  # `database`, and each of the profile's folders.
    needed_bytes: int  # The room that the disk must have where it is written.
    omission_count: int


class Summary(Struct, frozen=True):
    path: str
    file_bytes: int
    unpacked_bytes: int
    entries: int
    backup: Backup  # In a page, with only some of its bots, dependencies and omissions.
    bot_count: int = 0
    omission_count: int = 0
    cursor: str | None = None  # For `backup.inspect`, if there are more.
    url: str | None = None  # Where to download it, if no path was given.
    kept: int = 0  # After a restore in place: the things that stayed, as it could not hold them.
    # After a restore: files in Workspaces that the turns of a purged message wrote. They are in no
    # backup, so the purge that it has repeated did not look at them.
    unpurged: tuple[str, ...] = ()


class Staged(Struct, frozen=True):
    """A verified backup that is ready to replace the profile."""

    stage_id: str
    summary: Summary


class TransferStatus(Struct, frozen=True):
    # `arrived` lasts until a bot is activated or an account connected.
    state: Literal["here", "departed", "arrived", "released"]
    url: str | None = None  # Of the file, if it departed as a download.
    transfer_id: str | None = None  # If it arrived.
    code: str | None = None  # For the old host, if it was released.


class Released(Struct, frozen=True):
    code: str


class ColdBot(Struct, frozen=True):
    bot_id: BotId
    name: str
    dependencies: list[Dependency]
    cold: bool = True  # False once it is activated.


class Checklist(Struct, frozen=True):
    bots: list[ColdBot]  # The restored ones that are not yet activated, or have a closed folder.
    warning: str | None  # Set if the original may still be running.
    cursor: str | None = None
