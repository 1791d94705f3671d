from msgspec import Struct

from harness.ids import ChannelId, MessageId, SourceEventId
from harness.messaging.records import Placed


class SearchPage(Struct, frozen=True):
    hits: list[Placed]  # Newest first.
    cursor: str | None


class Recalled(Struct, frozen=True, omit_defaults=True, kw_only=True):
    """A line of a file, or a message."""

    file: str | None = None
    line: int | None = None
    channel_id: ChannelId | None = None
    message_id: MessageId | None = None
    source_event_id: SourceEventId | None = None  # For a message on another platform.
    sender: str | None = None
    at: str | None = None
    text: str

    @property
    def is_from_outside(self) -> bool:
        return self.sender not in (None, "human", "you", "host")


class Recollection(Struct, frozen=True):
    found: list[Recalled]  # The best first.
