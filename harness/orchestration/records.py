from enum import StrEnum

from msgspec import Struct

from harness.attention.records import AdmissionState, SourceClass
from harness.ids import BotId, ChannelId, SessionId, SourceEventId
from harness.messaging.records import Author


class CreatedBot(Struct, frozen=True):
    bot_id: BotId
    dm_channel_id: ChannelId


class InboxItem(Struct, frozen=True):
    source_event_id: SourceEventId
    source_class: SourceClass
    state: AdmissionState
    channel_id: ChannelId
    author: Author
    excerpt: str
    created_at: float
    session_id: SessionId | None
    turn: int | None


class InboxPage(Struct, frozen=True):
    items: list[InboxItem]
    cursor: str | None


class Repair(StrEnum):
    RETRY = "retry"
    DROP = "drop"


class Progress(StrEnum):
    """How far the work that a message caused has come."""

    WORKING = "working"
    DONE = "done"
    FAILED = "failed"
    PAUSED = "paused"
