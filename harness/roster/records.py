from collections.abc import Iterable
from typing import Any

from msgspec import Struct

from harness.audiences.records import Via
from harness.ids import ChannelId
from harness.messaging.records import Author, ChannelKind, Notice


class Preview(Struct, frozen=True):
    author: Author
    excerpt: str
    sent_at: float
    via: Via | None = None
    notice: Notice | None = None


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
    avatar: str | None = None  # Names a group's picture, at `/avatars/CHANNEL_ID/NAME`.
    recipe: dict[str, Any] | None = None  # As a bot's.


class Roster(Struct, frozen=True):
    """Pinned Channels come first, then each section's, then the rest.

    Within each, those that came since it was put in order lead, by their latest message.
    """

    sections: list[Section]
    entries: list[Entry]
    cursor: str | None = None

    @classmethod
    def in_order(
        cls, sections: list[Section], entries: Iterable[Entry], cursor: str | None = None
    ) -> "Roster":
        ranks: dict[str | None, int] = {each.section_id: n for n, each in enumerate(sections)}

        def rank(entry: Entry) -> tuple[object, ...]:
            group = -1 if entry.pinned else ranks.get(entry.section_id, len(sections))
            recency = (-entry.latest.sent_at, "") if entry.latest else (0, entry.name)
            return group, entry.position is not None, entry.position or 0, recency

        return cls(sections, sorted(entries, key=rank), cursor)
