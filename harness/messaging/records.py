from enum import StrEnum

from msgspec import Struct

from harness.attachments.records import Attachment
from harness.audiences.records import Via
from harness.ids import BotId, ChannelId, MessageId, SessionId, SourceEventId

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
    DM = "dm"  # The Human and one bot.
    BOT_DM = "bot-dm"  # Two bots. The Human may read it.
    GROUP = "group"
    EXTERNAL = "external"  # What was said in a conversation on a platform. It has no members.


class Channel(Struct, frozen=True):
    """A Channel as one member has it."""

    channel_id: ChannelId
    kind: ChannelKind
    name: str
    owner_bot_id: BotId | None  # The bot that created a group, and manages it beside the Human.
    can_send: bool


class ChannelPage(Struct, frozen=True):
    channels: list[Channel]
    cursor: str | None


class Member(Struct, frozen=True):
    kind: AuthorKind
    id: str
    name: str  # For the Human, their nickname here if they have one.
    can_send: bool


class Notice(Struct, frozen=True, omit_defaults=True):
    """What a program needs to know about a message from the Host."""

    code: str
    session_id: SessionId | None = None
    status: int | None = None
    bot_id: BotId | None = None
    item_id: str | None = None  # For a card: its item in the Human Inbox.
    options: tuple[str, ...] = ()


class Revision(StrEnum):
    EDITED = "edited"
    RECALLED = "recalled"
    CONFLICT = "conflict"  # One of two edits whose order is not known.
    UPDATED = "updated"  # A live location has moved, or a reaction has been taken back.


IMPORT = "import"  # Stands for the platform of a message that came in a PersonaBot Export.


class Imported(Struct, frozen=True):
    """What an export says of its message. The Host does not vouch for it."""

    event: int  # The Source Event's id,
    at: float  # and time, in the profile that made the export.
    sent_at: float
    author_kind: AuthorKind


class Answered(Struct, frozen=True, omit_defaults=True, kw_only=True):
    """What a bridged message answers: a stored message, a bot's send, or else a copy."""

    source_event_id: SourceEventId | None = None
    intent_id: int | None = None
    sender_id: str = ""
    sender: str = ""
    is_bot: bool = False
    text: str = ""
    files: tuple[str, ...] = ()
    brief: bool = False  # The root of a thread that has had replies before, or a reaction's.


class External(Struct, frozen=True, omit_defaults=True, kw_only=True):
    """Where a bridged message comes from."""

    platform: str
    conversation: str
    sender: str
    is_bot: bool = False
    trusted: bool = False
    files: tuple[str, ...] = ()  # Their names. The files stay on the platform until one is saved.
    revision: Revision | None = None
    imported: Imported | None = None
    answers: Answered | None = None
    forwarded: bool = False  # Not all of its text is the sender's own.

    @property
    def quoted(self) -> tuple[str, ...]:
        """The text and the files' names that it holds of another message."""
        return tuple(filter(None, (self.answers.text, *self.answers.files))) if self.answers else ()


class Quote(Struct, frozen=True, omit_defaults=True):
    author: Author
    excerpt: str
    from_outside: bool = False  # It was said on account of a guest or a member.


class Links(Struct, frozen=True, omit_defaults=True, kw_only=True):
    """What a message points at. Each is an id that its sender chose; text is never parsed."""

    mention_bot_ids: tuple[BotId, ...] = ()
    mention_all_bots: bool = False
    mention_human_ids: tuple[str, ...] = ()
    reference_channel_ids: tuple[ChannelId, ...] = ()
    reply_to: MessageId | None = None
    answer_to: SourceEventId | None = None  # The report or the card that this answers.


class Message(Links, frozen=True):
    message_id: MessageId
    revision: int
    author: Author
    text: str
    sent_at: float
    quote: Quote | None = None  # The start of the message that `reply_to` names.
    notice: Notice | None = None
    attachments: tuple[Attachment, ...] = ()
    external: External | None = None
    via: Via | None = None  # Set if it was said on account of a guest or a member.


class Placed(Struct, frozen=True):
    """A message together with where it is."""

    channel_id: ChannelId
    source_event_id: SourceEventId
    message: Message


class Sent(Struct, frozen=True):
    message_id: MessageId
    revision: int


class SentFile(Struct, frozen=True):
    attachment: Attachment
    message_id: MessageId
    author: Author
    sent_at: float


class FilePage(Struct, frozen=True):
    files: list[SentFile]
    cursor: str | None


class TimelinePage(Struct, frozen=True):
    messages: list[Message]
    older_cursor: str | None
    newer_cursor: str | None


class SentToBot(Struct, frozen=True):
    """Where one bot has written to another. It holds none of the text."""

    channel_id: ChannelId
    message_id: MessageId
    to_bot_id: BotId
    sent_at: float


class SentToBots(Struct, frozen=True):
    sent: list[SentToBot]  # Oldest first.
    truncated: bool  # There are older ones in that time.
