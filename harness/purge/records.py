from typing import Literal

from msgspec import Struct

from harness.ids import BotId, SessionId, SourceEventId

BEYOND_RECALL = (
    "Backups and exports that were already made.",
    "What was sent to a model's provider, another platform or an MCP server.",
    "The Git history of a Memory or a Workspace, and their remotes.",
    "Whatever a bot put in its own words, also in a summary of its history.",
    "Snapshots of the disk, and the blocks that it has freed.",
)


class Selection(Struct, frozen=True):
    """Some messages of a Channel, or all of them, and any Source Events by id."""

    channel_id: str | None = None
    message_ids: tuple[str, ...] = ()
    whole_channel: bool = False
    source_event_ids: tuple[SourceEventId, ...] = ()


class FileCopy(Struct, frozen=True):
    place: Literal["memory", "workspace"]
    bot_id: BotId
    path: str


class Repeat(Struct, frozen=True):
    source_event_id: SourceEventId
    excerpt: str


class PurgeReport(Struct, frozen=True):
    confirmation: str  # Stands for exactly these messages.
    messages: int  # Each Source Revision counts.
    attachments: int
    shared_attachments: int  # Something else carries them too, so they stay.
    sessions: list[SessionId]
    records: dict[str, int]  # Other rows that quote it, by table, and `spilled_output`.
    repeats: list[Repeat]  # Other messages with a passage of it. They stay unless selected.
    files: list[FileCopy]  # They stay unless each is confirmed.
    searched_all_files: bool
    exports: list[str]  # Where exports that may hold it were written. They stay.
    beyond_recall: tuple[str, ...] = BEYOND_RECALL


class Purged(Struct, frozen=True):
    purge_id: str


class BotDeleted(Struct, frozen=True):
    bot_id: BotId
    memory_kept_at: str | None
