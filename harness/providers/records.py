from enum import StrEnum

from msgspec import Struct

from harness.attention.records import DigestCount, DigestSeconds, Editor, Mode, Rule
from harness.audiences.records import HOME, Access, Audience
from harness.ids import AudienceId, BotId, ChannelId, FileId, MessageId, SourceEventId
from harness.providers.wire import ConversationKind, Route

ANY_CONVERSATION = "*"
NO_KEY = "restored"  # The `key_id` of a restored account whose credentials are not on this host.


class Account(Struct, frozen=True):
    account_id: str
    platform: str
    name: str
    fingerprint: str
    user_id: str
    realm: str
    base_url: str
    key_id: str | None
    binding_id: str | None
    bot_id: BotId | None
    paused: bool
    accept_after: float
    complete_until: float
    attempts: int
    attempted_at: float
    problem: str | None
    problem_at: float | None
    restored: bool = False  # It came from a backup, and may not connect yet.


class LinkState(StrEnum):
    UNBOUND = "unbound"
    PAUSED = "paused"
    CONNECTING = "connecting"
    ONLINE = "online"
    OFFLINE = "offline"  # It tries again by itself.
    STOPPED = "stopped"  # Until the Human acts.


class Collect(StrEnum):
    MENTIONS = "mentions"
    ALL = "all"


class ConversationGrant(Struct, frozen=True):
    grant_id: str
    account_id: str
    conversation_id: str
    can_post: bool  # The bot may also write there unasked.
    collect: Collect | None
    paused: bool
    accept_after: float
    granted_at: float
    revoked_at: float | None
    access: Access | None  # The Human's choice.


class Defaults(Struct, frozen=True):
    """For a platform's groups, where neither the Human nor the bot has chosen."""

    collect: Collect = Collect.MENTIONS
    mode: Mode = Mode.DIGEST
    count: DigestCount = 5
    seconds: DigestSeconds = 30


class Place(Struct, frozen=True):
    place_id: ChannelId
    platform: str
    realm: str
    conversation_id: str
    kind: ConversationKind
    name: str
    chain_root_id: SourceEventId | None
    chain_hop: int
    chain_at: float


class Standing(StrEnum):
    REQUESTED = "requested"
    DECLINED = "declined"
    HEARD = "heard"


class Sighting(Struct, frozen=True):
    account_id: str
    conversation_id: str
    kind: ConversationKind
    name: str
    sender_id: str  # Who first wrote to the bot there.
    sender_name: str
    standing: Standing
    first_at: float


class Target(Struct, frozen=True):
    target: str
    platform: str
    name: str


class TrustedSender(Struct, frozen=True):
    sender_id: str
    name: str


class LinkedIdentity(Struct, frozen=True):
    """A sender who is the Human."""

    account_id: str
    sender_id: str
    name: str
    conversation_id: str | None  # Their DM. On most platforms it is unknown until they write.


class LinkCode(Struct, frozen=True):
    code: str
    expires_at: float


class CollectionRule(Struct, frozen=True):
    place_id: ChannelId
    thread_id: str  # Empty for the whole conversation.
    collect: Collect
    editor: Editor
    edited_at: float


class IntentState(StrEnum):
    QUEUED = "queued"  # Its next part has provably not been sent.
    SENDING = "sending"  # A call for that part has begun, and its outcome is not known yet.
    SENT = "sent"
    FAILED = "failed"
    UNKNOWN = "unknown-outcome"
    ABANDONED = "abandoned"


class IntentKind(StrEnum):
    OWN = "own"  # A bot's reply, or its post.
    FOLLOW_UP = "follow-up"  # Its reminder, which goes whatever has become of the request.
    COPY = "copy"  # For the Human: what the bot has said in its DM.
    NOTICE = "notice"  # For the Human: what the Host has said there, or a guest passed on.
    LINE = "line"  # The Host's answer to a command, or its word of a failure.

    @property
    def is_private(self) -> bool:
        """Whether it goes only to a conversation that is still the Human's."""
        return self in (IntentKind.COPY, IntentKind.NOTICE)

    @property
    def is_hosts(self) -> bool:
        """Then no bot hears of it, and its failure asks nothing of the Human."""
        return self in (IntentKind.NOTICE, IntentKind.LINE)


class Buttons(StrEnum):
    LIVE = "live"
    SPENT = "spent"  # They do nothing, and are still to be removed.


class Settlement(StrEnum):
    ARRIVED = "arrived"
    SEND_AGAIN = "send-again"
    ABANDON = "abandon"


class Intent(Struct, frozen=True):
    intent_id: int
    bot_id: BotId
    account_id: str
    grant_id: str
    conversation_id: str
    thread_id: str | None
    reply_to: str | None
    source_event_id: SourceEventId | None
    root_id: SourceEventId
    hop: int
    file_id: FileId | None
    state: IntentState
    code: str | None
    detail: str | None
    dismissed: bool
    token: str
    part_count: int | None
    parts_sent: int
    started_at: float | None
    attempts: int
    not_before: float
    created_at: float
    settled_at: float | None
    text: str
    audience_id: AudienceId = HOME
    kind: IntentKind = IntentKind.OWN
    message_id: MessageId | None = None  # As a Channel has it. For a line, the one that failed.
    buttons: Buttons | None = None

    @property
    def audience(self) -> Audience:
        return Audience(self.bot_id, self.audience_id)

    @property
    def route(self) -> Route:
        return Route(self.conversation_id, self.thread_id, self.reply_to)

    @property
    def key(self) -> str:
        """Of its next part."""
        return f"{self.token}p{self.parts_sent}"


class IntentPage(Struct, frozen=True):
    intents: list[Intent]
    cursor: str | None


class AccountStatus(Struct, frozen=True):
    account_id: str
    platform: str
    name: str
    base_url: str
    binding_id: str | None
    bot_id: BotId | None
    state: LinkState
    detail: str | None  # Why it is not online.
    waiting_sends: int


class AccountList(Struct, frozen=True):
    accounts: list[AccountStatus]


class GrantDetail(Struct, frozen=True):
    grant_id: str
    conversation_id: str
    name: str
    can_post: bool
    collect: Collect | None  # Null where the bot, or else the platform's default, decides.
    paused: bool
    routes: list[ChannelId]
    place_id: ChannelId | None  # Its `channel_id` for `attention.set`, once it has been heard from.
    rules: list[CollectionRule]
    attention: Rule | None  # For what does not mention the bot there.
    access: Access  # Under `*`, the DM of a trusted sender is at least a member.
    audience_id: AudienceId | None  # Null until it has been heard from.


class AccountDetail(Struct, frozen=True):
    account: AccountStatus
    grants: list[GrantDetail]
    conversations: list[Sighting]
    trusted: list[TrustedSender]
    linked: tuple[LinkedIdentity, ...] = ()
    places: dict[str, ChannelId] = {}  # Those of `conversations` that have one, by their ids.
