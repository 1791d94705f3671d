from enum import StrEnum
from typing import Annotated

from msgspec import Meta, Struct

CommitId = Annotated[str, Meta(pattern="^[0-9a-f]{40}$", max_length=40)]

PERSONA = "PERSONA.md"
NOTES = "NOTES.md"
MAX_TEXT_BYTES = 1_000_000  # Of a file that is shown or saved, and of a patch.


class ChangeKind(StrEnum):
    ADDED = "added"
    MODIFIED = "modified"
    DELETED = "deleted"


class FileChange(Struct, frozen=True):
    path: str
    change: ChangeKind


class MemoryStatus(Struct, frozen=True):
    folder: str
    branch: str | None  # Null while HEAD is detached.
    head: str | None  # Null before the first commit.
    changes: list[FileChange]  # What a commit would record; the first 500.
    change_count: int
    left_out: list[str]  # Too large, unreadable, or repositories of their own.
    merging: bool
    conflicts: list[str]
    remote: str | None
    ahead: int  # Of the remote's branch, as of the last sync.
    behind: int
    remote_unconfirmed: bool  # It is where the clone came from. The bot cannot sync with it.


class EntryKind(StrEnum):
    FILE = "file"
    FOLDER = "folder"
    LINK = "link"
    OTHER = "other"


class TreeEntry(Struct, frozen=True):
    name: str
    kind: EntryKind
    size: int | None


class MemoryTree(Struct, frozen=True):
    entries: list[TreeEntry]
    cursor: str | None


class FileContent(StrEnum):
    TEXT = "text"
    BINARY = "binary"
    TOO_LARGE = "too-large"
    LINK = "link"  # The text is where it points.


class MemoryFile(Struct, frozen=True):
    path: str
    content: FileContent
    size: int
    text: str | None
    version: str | None  # With `head`, what a save of this file has to name.
    head: str | None


class MemoryCommit(Struct, frozen=True):
    commit: str
    parents: list[str]
    author: str
    at: float
    message: str


class MemoryHistory(Struct, frozen=True):
    commits: list[MemoryCommit]
    cursor: str | None


class MemoryDiff(Struct, frozen=True):
    changes: list[FileChange]  # The first 500.
    change_count: int
    patch: str
    truncated: bool


class MemoryBranch(Struct, frozen=True):
    name: str
    commit: str
    current: bool
    remote: bool


class MemoryBranches(Struct, frozen=True):
    branches: list[MemoryBranch]


class Committed(Struct, frozen=True):
    head: str | None
    files: int  # With none, and no merge to finish, no commit was made.
    left_out: list[str]


class MergeOutcome(StrEnum):
    UP_TO_DATE = "up-to-date"
    FAST_FORWARD = "fast-forward"
    MERGED = "merged"
    CONFLICTS = "conflicts"


class Merged(Struct, frozen=True):
    outcome: MergeOutcome
    conflicts: list[str]


class Synced(Struct, frozen=True):
    outcome: MergeOutcome
    conflicts: list[str]
    pushed: bool
    uncommitted: int  # Changed files, which a sync does not send.


class Occasion(StrEnum):
    """Why a checkpoint was taken: a change was seen, or one of the others was about to happen."""

    CHANGE = "change"
    SWITCH = "switch"
    MERGE = "merge"
    ABORT = "abort"
    SYNC = "sync"
    SAVE = "save"
    RESTORE = "restore"


class Checkpoint(Struct, frozen=True):
    checkpoint_id: int
    occasion: Occasion
    at: float
    branch: str | None
    head: str | None
    changed: tuple[str, ...] = ()  # The first files that differ from the checkpoint before.
    change_count: int = 0


class CheckpointList(Struct, frozen=True):
    checkpoints: list[Checkpoint]


class NewHistory(Struct, frozen=True):
    set_aside_at: str  # The folder that holds the old `.git`.


class Restored(Struct, frozen=True):
    undo_checkpoint_id: int
    kept_branch: str | None  # Holds the commits that the restore took off their branch.


class Work(Struct, frozen=True):
    """A time, on the file system's clock, in which one of the bot's tools could write."""

    began: float
    ended: float
    removes: bool  # Whether that tool can also delete files.


class Baseline(Struct, frozen=True):
    """The Memory as a scan saw it."""

    tree: str
    branch: str | None
    fingerprint: str  # Equal as long as nothing has changed.
    seen_at: float


class OutsideEdits(Struct, frozen=True, omit_defaults=True):
    changes: tuple[FileChange, ...] = ()
    more: int = 0
    switched_to: str | None = None


class ScanResult(Struct, frozen=True):
    baseline: Baseline
    edits: OutsideEdits


class UnpublishedFile(Struct, frozen=True):
    path: str
    digest: str
    change: str | None  # Lines of a diff. None if it is binary, or too long to show.


class Unpublished(Struct, frozen=True):
    files: list[UnpublishedFile]
    more: int  # How many did not fit.
