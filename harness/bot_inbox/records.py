from enum import StrEnum

from msgspec import Struct

from harness.attention.records import AdmissionState, Grounds, Lane, SourceClass, Wake
from harness.audiences.records import Access, Via
from harness.bots.records import Pause
from harness.ids import AudienceId, BotId, ChannelId, MessageId, SessionId, SourceEventId
from harness.messaging.records import Author, Message
from harness.sessions.events import Failure, Outcome
from harness.usage.records import Spending


class InboxItem(Struct, frozen=True):
    source_event_id: SourceEventId
    source_class: SourceClass
    state: AdmissionState
    lane: Lane | None
    channel_id: ChannelId
    author: Author
    excerpt: str
    created_at: float
    session_id: SessionId | None
    turn: int | None
    message_id: str | None  # Null for what is not a message.
    audience_id: AudienceId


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


class ReceiptState(StrEnum):
    DELIVERED = "delivered"
    READ = "read"  # It is in a turn that it did not ask for.
    WORKING = "working"
    HANDLED = "handled"
    DEFERRED = "deferred"
    IGNORED = "ignored"
    RETRYABLE = "retryable"
    NEEDS_REPAIR = "needs-repair"


class Receipts(Struct, frozen=True):
    message_id: MessageId
    bots: dict[BotId, ReceiptState]
    read_by_human: bool


class ReceiptList(Struct, frozen=True):
    receipts: list[Receipts]


class Ending(StrEnum):
    """What came of a message that a turn has handled."""

    SENT = "sent"
    SILENT = "silent"  # The bot chose to send nothing.
    DEFERRED = "deferred"
    REFUSED = "refused"  # It tried to send.
    UNSENT = "unsent"  # Its model wrote plain text where only a send tool speaks.
    EMPTY = "empty"  # Its model returned nothing.


class TurnAccount(Struct, frozen=True):
    """The turn that saw a message. Its tokens are for everything that it saw."""

    session_id: SessionId
    turn: int
    outcome: Outcome | None  # Null while it runs.
    failure: Failure | None
    tools: list[str]
    spending: Spending
    plain_text: bool = False  # Whether its model wrote an answer with no call.
    refused_send: str | None = None  # What its last failed send was told.
    replied: bool = False  # Whether that plain text was sent as its reply.
    went_blank: bool = False  # Whether its model's last answer had neither text nor a call.


class Explanation(Struct, frozen=True, kw_only=True):
    """What became of a message for one bot."""

    bot_id: BotId
    name: str
    admitted: bool
    verdict: str  # The rest of this record, in sentences.
    paused: Pause | None = None
    source_class: SourceClass | None = None
    grounds: Grounds | None = None
    wake: Wake | None = None
    state: AdmissionState | None = None
    woke_at: float | None = None  # When it asked for a turn; null if it never did.
    due_at: float | None = None  # When its digest or its deferral is due.
    observed_at: float | None = None
    turn: TurnAccount | None = None
    ending: Ending | None = None  # Once it is handled.
    via: Via | None = None  # The guest or member in whose Session it is heard.


class Why(Struct, frozen=True):
    channel_id: ChannelId
    message: Message
    bots: list[Explanation]
    time_zone: str  # The profile's, in which the verdicts give their times.


class Reprocessing(Struct, frozen=True):
    count: int
    characters: int
    message_ids: list[MessageId]
    through_revision: int  # Go on after this for more.
    preview_id: str
    applied: bool


class AudienceDetail(Struct, frozen=True, kw_only=True):
    """One conversation that a bot holds apart from the Human's."""

    audience_id: AudienceId
    bot_id: BotId
    access: Access
    platform: str
    name: str
    place_id: ChannelId
    conversation_id: str
    account_id: str | None  # For `provider.grant`. Null if the bot has no Grant of its own there.
    session_id: SessionId  # Its newest Orchestrator Session.
    opened_at: float
    closed_at: float | None  # When its conversation lost this access.
    now_home: bool  # Its conversation has been raised to `home`, and it only finishes its work.
    browser_profile: str | None  # See `browser.set_member`.
    tokens_today: int
    held_because: str | None  # Why its messages wait until midnight.


class AudiencePage(Struct, frozen=True):
    audiences: list[AudienceDetail]
    cursor: str | None


class AudienceNotes(Struct, frozen=True):
    folder: str  # Its own, on the host.
    text: str
