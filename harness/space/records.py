from collections.abc import Container
from enum import StrEnum

from msgspec import Struct

from harness.ids import BotId, SessionId


class StorageKind(StrEnum):
    MESSAGES = "messages"  # With the Inboxes and the search index.
    LOGS = "logs"  # Of Sessions.
    DATABASE = "database"  # The rest of it. Its free pages can be cleared.
    MEMORY = "memory"  # Files and commits, and the folders of guests and members.
    CHECKPOINTS = "checkpoints"  # Those that were dropped.
    ATTACHMENTS = "attachments"
    OUTPUT = "output"  # Long results, commands' output and fetched pages.
    SAVED = "saved"  # Downloads, and the old content of files that a bot wrote over.
    SCRATCH = "scratch"
    BROWSER = "browser"
    COMPUTER = "computer"
    MCP = "mcp"
    OTHER = "other"


TITLES = {
    StorageKind.MESSAGES: "Messages",
    StorageKind.LOGS: "Session logs",
    StorageKind.DATABASE: "The rest of the database",
    StorageKind.MEMORY: "Memory",
    StorageKind.CHECKPOINTS: "Dropped checkpoints",
    StorageKind.ATTACHMENTS: "Attachments",
    StorageKind.OUTPUT: "Spilled output and fetched pages",
    StorageKind.SAVED: "Downloads and replaced files",
    StorageKind.SCRATCH: "Scratch folders",
    StorageKind.BROWSER: "Browser profiles",
    StorageKind.COMPUTER: "Desktops' home folders",
    StorageKind.MCP: "MCP servers' folders",
    StorageKind.OTHER: "Skills, the log and the rest",
}
# Clearing these loses nothing that could not be made again, unlike the next.
EXPIRING = (StorageKind.OUTPUT, StorageKind.CHECKPOINTS, StorageKind.DATABASE)
RESULTS = (StorageKind.SCRATCH, StorageKind.SAVED)


class StoragePart(Struct, frozen=True):
    kind: StorageKind
    bytes: int
    clearable: int  # Of those bytes.


class ScratchFolder(Struct, frozen=True):
    """Of an Assignment whose work is over."""

    assignment_id: SessionId
    bot_id: BotId
    purpose: str
    finished_at: float
    path: str
    bytes: int


class BotStorage(Struct, frozen=True):
    bot_id: BotId
    name: str
    bytes: int  # Of its Memory, scratch folders and output.


class Storage(Struct, frozen=True):
    bytes: int
    free_bytes: int  # On the disk.
    before: float  # What is clearable is from before this time. Pass it to `storage.clear`.
    parts: list[StoragePart]  # These three: the largest first.
    bots: list[BotStorage]
    scratch: list[ScratchFolder]
    scratch_count: int  # Of all that are clearable, listed or not.

    def clearable(self, kinds: Container[StorageKind]) -> int:
        return sum(each.clearable for each in self.parts if each.kind in kinds)


class StorageCleared(Struct, frozen=True):
    bytes: int
