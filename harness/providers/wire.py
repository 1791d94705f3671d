"""What adapters and the Host tell each other. Every id here is the platform's own."""

from collections.abc import Sequence
from enum import StrEnum

from msgspec import Struct

MAX_FILES = 50  # Of one message. No platform allows more.


class Capabilities(Struct, frozen=True, kw_only=True):
    send: bool = True
    files: bool = True
    threads: bool = True
    history: bool = False
    edit_events: bool = False  # Without them, a source is fetched again before a reply to it.
    idempotent_seconds: float = 0  # How long repeating a send with the same key is harmless.
    max_file_bytes: int = 0  # Of a file that is sent.
    dm_has_senders_id: bool = False  # So a person's DM is known before they write.
    # Each of these turns on the methods of `Adapter` that name it.
    typing_seconds: float = 0  # How soon the sign that the bot is typing has to be renewed.
    edit_seconds: float = 0  # The pause between two edits of an account's own messages,
    most_edits: int = 1000  # and how many one message takes.
    buttons: bool = False
    commands: bool = False


class Credential(Struct, frozen=True):
    name: str
    title: str
    generated: bool = False  # The Host makes one up, and shows it once, if none is given.


class Platform(Struct, frozen=True, kw_only=True):
    name: str
    title: str
    base_url: str
    credentials: tuple[Credential, ...]
    capabilities: Capabilities
    steps: tuple[str, ...]  # How to get the credentials, with every scope that is needed.
    manifest: str | None = None  # To paste into the platform's console.
    pairs: bool = False  # Scanning a QR code yields the credentials.


class PairingState(StrEnum):
    WAITING = "waiting"
    SCANNED = "scanned"
    NEEDS_CODE = "needs-code"
    EXPIRED = "expired"
    PAIRED = "paired"


class Pairing(Struct, frozen=True):
    """One that is not done."""

    state: PairingState
    ticket: str  # All that the adapter needs to go on with it.
    link: str = ""  # What the QR code holds. Only the first step has it.


class Identity(Struct, frozen=True, kw_only=True):
    """Who some credentials are, as the platform says."""

    fingerprint: str  # Stays the same when a token is rotated.
    user_id: str  # The sender of its own messages.
    name: str
    realm: str = ""  # Accounts of one platform and realm know a shared conversation by one id.
    warnings: tuple[str, ...] = ()  # What will not work, naming the missing permission.


class ConversationKind(StrEnum):
    DM = "dm"
    GROUP = "group"
    FEED = "feed"  # Nobody there can be answered.


class Conversation(Struct, frozen=True):
    conversation_id: str
    kind: ConversationKind
    name: str = ""
    shared: bool = False  # Other accounts of the realm see the same messages, by the same ids.


class Sender(Struct, frozen=True):
    sender_id: str
    name: str
    is_bot: bool = False


class RemoteFile(Struct, frozen=True):
    ref: str  # Whatever the adapter needs to download it. Never a secret.
    name: str
    size: int | None = None


class Quoted(Struct, frozen=True, kw_only=True):
    """The message that another answers, as far as the platform tells."""

    message_id: str | None = None  # None if it is in another conversation.
    sender: Sender | None = None
    text: str = ""
    files: tuple[RemoteFile, ...] = ()
    is_root: bool = False  # It opened the thread, so every message there answers it.


class Incoming(Struct, frozen=True, kw_only=True):
    """A message as it now reads: new, edited, redelivered or fetched, all alike."""

    conversation: Conversation
    message_id: str
    sender: Sender
    text: str  # Plain text or Markdown, with mentions spelled as @name.
    sent_at: float
    version: float = 0  # Greater for each edit, such as its time. Zero if it was never edited.
    thread_id: str | None = None  # The thread that it is in or, on some platforms, would start.
    addressed: bool = False  # It mentions this account, or answers one of its messages.
    files: tuple[RemoteFile, ...] = ()
    key: str | None = None  # On the account's own message: the key that it was sent with.
    answers: Quoted | None = None
    forwarded: bool = False  # Some or all of its text is somebody else's, and is marked so.
    is_notice: bool = False  # The platform wrote it, of a pin, say. It is addressed to nobody.
    # A reaction, or a move of a live location: it wakes nobody, and makes no answer stale.
    is_quiet: bool = False


class Reaction(Struct, frozen=True, kw_only=True):
    conversation: Conversation
    message_id: str  # Of the message that it is on.
    sender: Sender
    emoji: str
    taken_back: bool
    at: float | None  # None if the platform does not say.
    thread_id: str | None = None


class Unplaced(Struct, frozen=True):
    """Something has come of which not even the conversation and the id can be read."""


class Recall(Struct, frozen=True):
    conversation_id: str
    message_id: str


class Command(Struct, frozen=True, kw_only=True):
    """One that the platform delivers as no message. The Host itself finds those in messages."""

    conversation: Conversation
    command_id: str  # The same if it is delivered again.
    sender: Sender
    text: str  # As in `/allow 7`.
    thread_id: str | None = None


class Click(Struct, frozen=True):
    conversation_id: str
    sender_id: str
    value: str  # The Button's.


class Moved(Struct, frozen=True):
    """A conversation has got a new id."""

    old_id: str
    new_id: str
    renumbered: bool = False  # The ids of its messages start anew.


Event = Incoming | Reaction | Recall | Moved | Command | Click | Unplaced
Backlog = Sequence[Incoming | Unplaced]


def readable(backlog: Backlog) -> list[Incoming]:
    return [each for each in backlog if isinstance(each, Incoming)]


class Route(Struct, frozen=True):
    """Where a send goes."""

    conversation_id: str
    thread_id: str | None = None
    reply_to: str | None = None


class Button(Struct, frozen=True):
    label: str  # At most 60 characters.
    value: str  # At most 40 in ASCII. A `Click` brings it back.


class CommandHelp(Struct, frozen=True):
    name: str  # Small letters, without the slash.
    description: str
    argument: str = ""  # What may follow it, in one word.
    in_groups: bool = True
