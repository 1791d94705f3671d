from enum import StrEnum

from msgspec import Struct

from harness.ids import BotId, ChannelId, MessageId, SessionId

MAX_MESSAGE_CHARACTERS = 100_000


class AuthorKind(StrEnum):
    HUMAN = "human"
    BOT = "bot"
    SYSTEM = "system"
    BRIDGED = "bridged"


class Author(Struct, frozen=True):
    kind: AuthorKind
    id: str


HUMAN = Author(AuthorKind.HUMAN, "local")
HOST = Author(AuthorKind.SYSTEM, "host")


class ChannelKind(StrEnum):
    DM = "dm"


class Channel(Struct, frozen=True):
    channel_id: ChannelId
    kind: ChannelKind
    name: str


class ChannelPage(Struct, frozen=True):
    channels: list[Channel]
    cursor: str | None


class Notice(Struct, frozen=True, omit_defaults=True):
    """What a program needs to know about a message from the Host."""

    code: str
    session_id: SessionId | None = None
    status: int | None = None


class Quote(Struct, frozen=True):
    author: Author
    excerpt: str


class Message(Struct, frozen=True, omit_defaults=True):
    message_id: MessageId
    revision: int
    author: Author
    text: str
    sent_at: float
    mention_bot_ids: tuple[BotId, ...] = ()
    reply_to: MessageId | None = None
    quote: Quote | None = None  # The start of the message that `reply_to` names.
    notice: Notice | None = None


class Sent(Struct, frozen=True):
    message_id: MessageId
    revision: int


class TimelinePage(Struct, frozen=True):
    messages: list[Message]
    older_cursor: str | None
    newer_cursor: str | None
