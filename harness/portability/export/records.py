from datetime import datetime
from enum import StrEnum
from typing import Annotated, Any

from msgspec import UNSET, Meta, Struct, UnsetType

from harness.attachments.records import MAX_FILES, Attachment
from harness.attention.records import (
    AdmissionState,
    Delivery,
    DigestCount,
    DigestSeconds,
    Mode,
    SourceClass,
    Trigger,
    Wake,
)
from harness.audiences.records import Access
from harness.ids import BotId, ChannelId
from harness.messaging.records import MAX_MESSAGE_CHARACTERS, AuthorKind, Channel, ChannelKind
from harness.providers.records import IntentState
from harness.schedules.records import LONGEST_SECONDS

SUFFIX = ".botharness-export"

_Label = Annotated[str, Meta(max_length=200)]
_Time = Annotated[float, Meta(ge=0, le=2**37)]

Purged = frozenset[tuple[int, float]]  # The id and time of each event in the Purge Ledger.


class Redaction(StrEnum):
    """What the Human can hold back from the Channels that they chose."""

    HUMAN = "human"  # Their own messages.
    OTHERS = "others"  # Those of other bots and of people on other platforms, and their names.
    FILES = "files"


class Omission(StrEnum):
    """Why a line of the Messaging Archive is a Redaction Tombstone."""

    HUMAN = "human"
    OTHERS = "others"
    PICKED = "picked"
    HOST = "host"  # Notices and cards name the Human's folders and commands.
    NOT_CHOSEN = "not-chosen"
    PURGED = "purged"


class Choice(Struct, frozen=True, kw_only=True):
    """What an export holds besides the bot's name, description, avatar and persona."""

    memory: tuple[str, ...] = ()
    channels: tuple[str, ...] = ()
    attention: bool = False
    policies: bool = False
    outbox: bool = False
    access: bool = False
    redact: tuple[Redaction, ...] = ()
    redact_message_ids: tuple[str, ...] = ()


class Order(Struct, frozen=True):
    """A `Choice`, with its names looked up."""

    export_id: str
    bot_id: BotId
    choice: Choice
    channels: list[Channel]
    files: list[str]
    purged: Purged


class Relayed(Struct, frozen=True):
    """A bot said it on account of a guest or a member, who may have dictated it."""

    access: Access
    platform: _Label
    conversation: _Label


class ArchivedEvent(Struct, frozen=True, omit_defaults=True, kw_only=True):
    """One line of the Messaging Archive."""

    event: Annotated[int, Meta(ge=0, le=2**53)]
    at: _Time  # With `event`, what the Purge Ledger knows it by.
    time: Annotated[datetime, Meta(tz=True)]  # When it was sent.
    author_kind: AuthorKind
    author: str | None = None
    message_id: str | None = None
    reply_to: str | None = None
    text: Annotated[str, Meta(max_length=MAX_MESSAGE_CHARACTERS)] | None = None
    files: Annotated[tuple[Attachment, ...], Meta(max_length=MAX_FILES)] = ()
    via: Relayed | None = None
    redacted: Omission | None = None
    redacted_files: int = 0


class ArchivedAdmission(Struct, frozen=True):
    event: int
    source_class: SourceClass
    wake: Wake
    state: AdmissionState


class ArchivedIntent(Struct, omit_defaults=True, kw_only=True):
    """An Outbox message as it stood. Whatever its state, no import sends it."""

    intent: int
    at: float  # With `intent`, what its own profile knows it by.
    time: datetime
    account_id: str
    grant_id: str
    event: int | None = None  # The message that it answers.
    state: IntentState
    code: str | None = None
    text: str | None = None
    redacted: Omission | None = None
    redacted_files: int = 0


class AccountNote(Struct, frozen=True):
    account_id: _Label
    platform: _Label
    name: _Label


class ConversationNote(Struct, frozen=True, omit_defaults=True):
    grant_id: _Label
    account_id: _Label
    name: _Label | None  # `*` is every conversation. None is redacted or not known.
    can_post: bool
    revoked: bool
    access: Access | None = None  # None if it is revoked, or the export does not say.


class FolderNote(Struct, frozen=True):
    name: _Label
    writes: bool


class AccessNotes(Struct, frozen=True):
    """Descriptions, for the Human to set the same up again. They grant nothing."""

    accounts: Annotated[tuple[AccountNote, ...], Meta(max_length=1000)] = ()
    conversations: Annotated[tuple[ConversationNote, ...], Meta(max_length=10_000)] = ()
    folders: Annotated[tuple[FolderNote, ...], Meta(max_length=1000)] = ()


class ArchivedChannel(Struct, frozen=True):
    channel_id: _Label
    kind: ChannelKind
    name: _Label
    messages: int
    redacted: int


class PortableRule(Struct, frozen=True):
    source_class: SourceClass
    mode: Mode
    count: DigestCount
    seconds: DigestSeconds
    delivery: Delivery


class PortableSchedule(Struct, frozen=True):
    name: str
    text: str
    at: _Time | None
    every_seconds: Annotated[float, Meta(ge=1, le=LONGEST_SECONDS)] | None
    cron: str | None
    time_zone: _Label


class Policies(Struct, frozen=True):
    rules: Annotated[tuple[PortableRule, ...], Meta(max_length=20)] = ()
    triggers: Annotated[tuple[Trigger, ...], Meta(max_length=50)] = ()
    schedules: Annotated[tuple[PortableSchedule, ...], Meta(max_length=100)] = ()


class ExportFacts(Struct, frozen=True):
    """The facts in the file's manifest."""

    version: int
    export_id: _Label
    exported_at: _Time
    name: str
    description: str
    persona: str
    policies: Policies = Policies()
    channels: Annotated[tuple[ArchivedChannel, ...], Meta(max_length=1000)] = ()
    admissions: int = 0
    outbox: int = 0
    access: AccessNotes = AccessNotes()
    recipe: dict[str, Any] | UnsetType = UNSET  # The avatar's, as in a `Bot`.
    unpublished: tuple[str, ...] | UnsetType = UNSET  # Memory files that its guests did not have.


class ExportedSkill(Struct, frozen=True):
    path: str
    text: str


class ExportPreview(Struct, frozen=True):
    """All in an export that a model would take as instructions, and an outline of the rest."""

    digest: str  # Changes with any of the content.
    facts: ExportFacts
    skills: list[ExportedSkill]
    memory: list[str]
    size: int  # In bytes, unpacked.


class Exported(Struct, frozen=True):
    path: str
    preview: ExportPreview
    left_out: list[str]  # What was chosen and could not travel, each with its reason.
    url: str | None = None  # Where the gateway hands it out, once, if no path was given.


class ImportReceipt(Struct, frozen=True):
    bot_id: BotId
    name: str
    dm_channel_id: ChannelId
    export_id: str
    archive: str | None  # The folder in its Memory with its old Inbox, Outbox and access.
    repeated: bool = False  # An earlier import made the bot.
