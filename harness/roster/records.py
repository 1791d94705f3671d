from msgspec import Struct

from harness.ids import ChannelId
from harness.messaging.records import Author, ChannelKind


class Preview(Struct, frozen=True):
    author: Author
    excerpt: str
    sent_at: float


class Section(Struct, frozen=True):
    section_id: str
    name: str


class Entry(Struct, frozen=True, kw_only=True):
    channel_id: ChannelId
    kind: ChannelKind
    name: str
    pinned: bool
    hidden: bool
    section_id: str | None
    position: int | None  # Among its neighbours, if the Human has put them in order.
    revision: int
    read_revision: int
    unread: int
    unread_mentions: int
    latest: Preview | None


class Roster(Struct, frozen=True):
    """Pinned Channels come first, then each section's, then the rest.

    Within each, those that were put in order lead, and the others follow by their latest message.
    """

    sections: list[Section]
    entries: list[Entry]
