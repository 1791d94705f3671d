"""Wire types that belong to no harness module. Clients import this, so it imports no host code."""

from enum import StrEnum

from msgspec import Struct

from actors.monitoring.records import BotActivity
from harness.assignments.records import Assignment
from harness.attention.records import Rule, RuleEdit, SourceClass, Trigger
from harness.bot_inbox.records import Progress, ReceiptState
from harness.bots.records import Contact
from harness.browser.records import BrowserFrame
from harness.computer.records import ComputerFrame
from harness.groups.records import GroupRequest
from harness.ids import BotId, ChannelId, MessageId
from harness.messaging.records import Channel, Member, Message
from harness.models.presets import ServerPreset
from harness.models.records import Model, ModelPreset
from harness.overview.records import Today
from harness.providers.records import Defaults
from harness.providers.wire import PairingState, Platform
from harness.roleplay.stories.records import StoryChanged, StoryDraft, StoryGone
from harness.sessions.events import Usage

DEFAULT_PORT = 7311
MAX_FRAME_BYTES = 2 * 1024 * 1024


class Endpoint(Struct, frozen=True, omit_defaults=True):
    """The content of `gateway.json`."""

    url: str
    token: str
    pid: int
    public_names: tuple[str, ...] = ()

    @property
    def origin(self) -> str:
        """Where the same gateway answers HTTP."""
        return "http" + self.url.removeprefix("ws").removesuffix("/ws")


class Done(Struct, frozen=True):
    """The result of a method that has nothing to tell."""


class HostStatus(Struct, frozen=True):
    version: str
    pid: int
    home: str
    started_at: float
    clients: int
    problem: str | None  # Why the host is in recovery mode; null when it is ready.


class SignInLink(Struct, frozen=True):
    path: str
    expires_in_seconds: int


class Rendered(Struct, frozen=True):
    html: list[str]


class ModelNamed(Struct, frozen=True):
    name: str


class ModelList(Struct, frozen=True):
    models: list[Model]
    key_missing: list[str] = []  # Those whose saved key or headers are not on this host.


class PresetList(Struct, frozen=True):
    presets: list[ServerPreset]


class ModelPresetList(Struct, frozen=True):
    presets: list[ModelPreset]


class PlatformInfo(Struct, frozen=True):
    platform: Platform
    defaults: Defaults


class PlatformList(Struct, frozen=True):
    platforms: list[PlatformInfo]


class AccountAdded(Struct, frozen=True):
    account_id: str
    name: str
    warnings: list[str]
    generated: dict[str, str]  # Credentials that the Host made up. They are shown this once.


class PairingStep(Struct, frozen=True):
    state: PairingState
    ticket: str = ""
    link: str = ""  # What the QR code holds. Only the first step has this and `qr`.
    qr: list[str] = []  # Its rows, with their margin. `1` is dark.
    added: AccountAdded | None = None


class AccountTried(Struct, frozen=True):
    name: str
    warnings: list[str]


class Bound(Struct, frozen=True):
    binding_id: str


class ModelTried(Struct, frozen=True):
    seconds: float
    usage: Usage | None
    called_tool: bool  # Whether the model made the call that it was asked for.
    context_tokens: int  # This and the next are what the host now goes by.
    images: bool


class TurnStopped(Struct, frozen=True):
    was_busy: bool


class Subscribed(Struct, frozen=True):
    channel_id: ChannelId
    revision: int  # The Channel's newest revision when the subscription began.


class Waited(Struct, frozen=True):
    progress: Progress
    revision: int  # The Channel's newest revision when the wait ended.


class AssignmentDetail(Struct, frozen=True):
    assignment: Assignment
    folder: str  # On a Machine, `NAME:FOLDER`.
    full_report: str | None
    is_own_folder: bool = False  # The host made the folder for it; otherwise it is a Grant.


class ChannelDetail(Struct, frozen=True):
    channel: Channel
    members: list[Member]
    requests: list[GroupRequest]  # Invitations and join requests that are still open.
    revision: int
    read_revision: int
    loop_limit: int | None = None  # See `group.set_limit`.


class Recipients(Struct, frozen=True):
    bots: list[Contact]


class GroupRule(Struct, frozen=True):
    channel_id: ChannelId
    name: str
    rule: Rule


class MemberRules(Struct, frozen=True):
    rules: dict[str, Rule]  # By bot id.


class AttentionPolicy(Struct, frozen=True):
    sources: dict[SourceClass, Rule]
    groups: list[GroupRule]
    triggers: list[Trigger]


class AttentionAudit(Struct, frozen=True):
    edits: list[RuleEdit]


class Overview(Struct, frozen=True):
    working: list[BotActivity]
    today: Today


class ActivityBaseline(Struct, frozen=True):
    """A bot that is not listed is idle, is not paused, and waits for nothing."""

    generation: str  # New each time the host starts; revisions compare only within one.
    revision: int
    bots: list[BotActivity]


class ChannelMessage(Struct, frozen=True):
    """A message was committed."""

    channel_id: ChannelId
    message: Message


class ChannelRevised(Struct, frozen=True):
    """A bridged message was edited or recalled. It keeps its id and its revision."""

    channel_id: ChannelId
    message: Message


class ChannelDraft(Struct, frozen=True):
    """A bot wrote more of a message. Drafts are previews: never stored and never replayed."""

    channel_id: ChannelId
    draft_id: str
    delta: str
    bot_id: BotId


class ChannelDraftEnded(Struct, frozen=True):
    """A draft is over. `message_id` names the message that it became, or is null."""

    channel_id: ChannelId
    draft_id: str
    message_id: MessageId | None


class ChannelReceipts(Struct, frozen=True):
    """One bot's receipts for some messages have changed."""

    channel_id: ChannelId
    bot_id: BotId
    states: dict[MessageId, ReceiptState]


class ChannelRead(Struct, frozen=True):
    """The Human has marked the Channel read up to `revision`."""

    channel_id: ChannelId
    revision: int


class View(StrEnum):
    APPROVALS = "approvals"
    ASSIGNMENTS = "assignments"
    ATTENTION = "attention"
    BOTS = "bots"
    BROWSER = "browser"
    COMPUTER = "computer"
    GRANTS = "grants"
    HUMAN_INBOX = "human-inbox"
    LIBRARY = "library"
    MACHINES = "machines"
    MCP_SERVERS = "mcp-servers"
    MEMORY = "memory"
    MODELS = "models"
    PLUGINS = "plugins"
    PROVIDERS = "providers"
    ROSTER = "roster"
    SANDBOXES = "sandboxes"
    SCHEDULES = "schedules"
    SECRETS = "secrets"
    SETTINGS = "settings"
    STORIES = "stories"


MAX_NAMED = 100


class BackupProgress(Struct, frozen=True):
    """Of this client's own `backup.*` or `transfer.start` call. In bytes; the total is rough."""

    done: int
    total: int


class BackupReplaced(Struct, frozen=True):
    """A backup has replaced the profile. Forget all that was read, and subscribe again."""


class WritesPaused(Struct, frozen=True):
    """After `views.subscribe`. Repeated while a purge keeps every write waiting. None is lost."""

    paused: bool


class ViewsChanged(Struct, frozen=True, omit_defaults=True):
    """These may have changed since they were last read.

    With `channel_ids`, only those entries of the roster have. With `bot_ids`, only those bots.
    """

    views: list[View]
    channel_ids: list[str] | None = None
    bot_ids: list[str] | None = None


class ActivityChanged(Struct, frozen=True):
    """One bot's whole activity, as of `revision`."""

    generation: str
    revision: int
    bot: BotActivity


class SessionGrew(Struct, frozen=True):
    """A Session's log now ends at `seq`."""

    session_id: str
    seq: int


NOTIFICATIONS: dict[str, type[Struct]] = {
    "channel.message": ChannelMessage,
    "channel.revised": ChannelRevised,
    "channel.draft": ChannelDraft,
    "channel.draft_ended": ChannelDraftEnded,
    "channel.receipts_changed": ChannelReceipts,
    "channel.read": ChannelRead,
    "backup.progress": BackupProgress,
    "backup.replaced": BackupReplaced,
    "views.changed": ViewsChanged,
    "writes.paused": WritesPaused,
    "activity.changed": ActivityChanged,
    "session.grew": SessionGrew,
    "browser.frame": BrowserFrame,
    "computer.frame": ComputerFrame,
    "story.changed": StoryChanged,
    "story.draft": StoryDraft,
    "story.gone": StoryGone,
}


class App(StrEnum):
    FILE_MANAGER = "file-manager"
    EDITOR = "editor"


class Place(Struct, frozen=True, forbid_unknown_fields=True):
    """A folder that a bot works in, or something in it. Give one of the three ids."""

    memory_of: str | None = None  # A bot's id or name.
    grant_id: str | None = None
    assignment_id: str | None = None
    inside: str = ""  # Like notes/people.md.


class Located(Struct, frozen=True):
    path: str  # On the host's machine, or `NAME:FOLDER` on a Machine.
    is_local: bool  # Whether this client is on that machine.
    apps: list[App]  # What `path.open` can open it in for this client.
