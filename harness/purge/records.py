from enum import StrEnum
from typing import Literal

from msgspec import Struct

from harness.ids import AudienceId, BotId, SessionId, SourceEventId
from harness.roleplay.stories.records import Story

BEYOND_RECALL = (
    "Backups and exports that were already made, and any other copy of a granted folder.",
    "What was sent to a model's provider, another platform or an MCP server.",
    "Files on a Machine, and what a browser keeps, such as its history.",
    "The Git history of a Memory or a granted folder, even one set aside, and their remotes.",
    "What a bot said about it in its own words, in a later turn.",
    "Snapshots of the disk, and the blocks that it has freed.",
)


class Selection(Struct, frozen=True):
    """Some messages of a Channel, those of a time or all, and any Source Events by id.

    `conversation` stands alone. It selects all that is kept of a guest or a member.
    """

    channel_id: str | None = None
    message_ids: tuple[str, ...] = ()
    whole_channel: bool = False
    source_event_ids: tuple[SourceEventId, ...] = ()
    since: str | None = None  # An ISO date or time, in the profile's time zone.
    until: str | None = None
    conversation: str | None = None  # An audience's id, or `ACCOUNT/CONVERSATION`.
    thorough: bool = False  # Search all later logs and messages, however many.


FilePlace = Literal["memory", "workspace"]


class FileCopy(Struct, frozen=True):
    place: FilePlace
    bot_id: BotId
    path: str
    excerpt: str


class Repeat(Struct, frozen=True):
    source_event_id: SourceEventId
    excerpt: str


class Match(Struct, frozen=True):
    """The same words, in a place that is not known to have had them from the message."""

    key: str  # For `also` of `purge.run`.
    place: str  # A table's name.
    bot_id: BotId | None
    excerpt: str


class Published(Struct, frozen=True):
    """What came of a turn that read the messages, whatever it says."""

    key: str  # For `keep` of `purge.run`.
    place: str  # `messages`, `reports`, `outbox_intents`, `notes`, `schedules`, `files`, `scratch`.
    bot_id: BotId
    excerpt: str  # For a file or a folder, its path.


class Forgotten(Struct, frozen=True):
    """What goes whole with a conversation, as do its notes, its files and its people's names."""

    platform: str
    name: str
    bots: list[str]  # The names of those that have had an audience for it.
    audience_ids: list[AudienceId]
    sessions: int
    assignments: int
    schedules: int
    sends: int  # What bots sent there, as the Outbox has it.


class PurgeReport(Struct, frozen=True):
    confirmation: str  # Stands for exactly these messages, or for the conversation.
    messages: int  # Each Source Revision counts.
    attachments: int
    shared_attachments: int  # Something else carries them too, so they stay.
    sessions: list[SessionId]
    published: list[Published]  # They go whole unless each is kept.
    more_published: int  # Past the first 1,000. Files and folders are all listed.
    not_undone: list[str]  # Files and folders in which what those turns wrote stays.
    records: dict[str, int]  # What else quotes it: by table, `messages` and `spilled_output`.
    repeats: list[Repeat]  # Other messages with a passage of it. They stay unless selected.
    matches: list[Match]  # They stay unless each is confirmed.
    files: list[FileCopy]  # They stay unless each is confirmed.
    searched_all_files: bool
    exports: list[str]  # Where exports that may hold it were written. They stay.
    bot_names: dict[str, str]  # Of those in `published`, `matches` and `files`.
    beyond_recall: tuple[str, ...] = BEYOND_RECALL
    forgotten: Forgotten | None = None
    searched_all_logs: bool = True  # Else `thorough` may find more matches and repeats.


class StoryPurgeReport(Struct, frozen=True):
    confirmation: str  # Stands for exactly these stories.
    stories: list[Story]  # All of them go, or all of them lose the message.
    relatives: list[Story]  # These stay, and by a fork they hold copies of some of what goes.


class Purged(Struct, frozen=True):
    purge_id: str


class BotDeleted(Struct, frozen=True):
    bot_id: BotId
    memory_kept_at: str | None


class DependentKind(StrEnum):
    ASSIGNMENTS = "assignments"  # Those that are running. They stop.
    GROUPS = "groups"  # It leaves them.
    SCHEDULES = "schedules"  # They are removed.
    ACCOUNTS = "accounts"  # They are paused, and have no bot.
    GRANTS = "grants"  # They are revoked. The folders stay.
    MACHINES = "machines"  # Their grants are revoked.
    MCP_SERVERS = "mcp-servers"  # They are removed, with their own files.
    SECRETS = "secrets"  # They are removed.


class Dependents(Struct, frozen=True):
    kind: DependentKind
    count: int
    names: list[str]  # Of the first few.


class BotDependents(Struct, frozen=True):
    memory: str | None  # Its folder, if it has one yet.
    dependents: list[Dependents]  # The kinds of which it has any.
