from enum import StrEnum

from msgspec import Struct

from harness.ids import BotId, ChannelId, SessionId, SourceEventId


class Grant(Struct, frozen=True):
    grant_id: str
    bot_id: BotId
    path: str
    orchestrator_writes: bool
    granted_at: float
    revoked_at: float | None
    unmapped: bool = False  # Restored, and closed until `backup.map_workspace`.


class GrantList(Struct, frozen=True):
    grants: list[Grant]


class MemoryAccess(StrEnum):
    NONE = "none"
    READ = "read"
    WRITE = "write"


class RootKind(StrEnum):
    MEMORY = "memory"  # Its `.git` is never writable.
    SHARED = "shared"  # The part of a Memory that guests and members may read.
    SKILLS = "skills"
    SCRATCH = "scratch"
    OUTPUT = "output"  # Where this Session's long results are kept.
    GRANT = "grant"


class Root(Struct, frozen=True):
    path: str
    kind: RootKind
    writable: bool


class Reach(Struct, frozen=True):
    """All that one Session may touch, at one moment.

    Of several roots that hold a path, the deepest decides. `profile` is out of reach even inside a
    root, except for the roots that lie inside it.
    """

    folder: str  # Where relative paths start.
    roots: tuple[Root, ...]
    profile: str
    full_access: bool = False  # Everything but `profile`, unasked.
    for_visitors: bool = False
    on_machine: bool = False  # It works on a Machine, and this is only what it has on the host.

    @property
    def output(self) -> str:
        return next(root.path for root in self.roots if root.kind is RootKind.OUTPUT)


HOST_POWER = "open "  # And a host. Its rules hold for every tool, and under any access.


class Need(Struct, frozen=True):
    """Why a call cannot run unasked."""

    power: str  # A stable name for what it wants. A broad rule covers one tool and one power.
    title: str  # The same for a person, after "X wants to".
    input: str  # All that decides what the call will do.


class ApprovalState(StrEnum):
    PENDING = "pending"
    ALLOWED = "allowed"
    DENIED = "denied"
    EXPIRED = "expired"
    CANCELLED = "cancelled"  # Its call is gone.


class Approval(Struct, frozen=True):
    approval_id: int
    bot_id: BotId
    session_id: SessionId
    root_id: SessionId
    tool: str
    power: str
    scope: str  # The role and the access under which it was asked.
    state: ApprovalState
    decided_by: str | None  # `human`, `full-access`, `restart` or the id of a rule.
    asked_at: float
    expires_at: float
    decided_at: float | None
    title: str
    input: str
    asked_in: ChannelId | None = None  # What an Orchestrator's turn was for.


class ApprovalPage(Struct, frozen=True):
    approvals: list[Approval]
    cursor: str | None


class Remember(StrEnum):
    EXACT = "exact"  # This tool with this very input.
    BROAD = "broad"  # This tool with this power, whatever the input.


class ApprovalRule(Struct, frozen=True):
    rule_id: str
    bot_id: BotId
    tool: str
    power: str
    scope: str
    created_at: float
    input: str | None
    is_prefix: bool = False  # It covers each plain command that begins with `input`.


class ApprovalRuleList(Struct, frozen=True):
    rules: list[ApprovalRule]


class CardKind(StrEnum):
    QUESTION = "question"
    GRANT_REQUEST = "grant-request"
    SEARCH_REQUEST = "search-request"
    SECRET_REQUEST = "secret-request"


class HumanCard(Struct, frozen=True):
    card_id: SourceEventId
    bot_id: BotId
    kind: CardKind
    path: str | None  # A folder, or the name of a secret.
    options: tuple[str, ...]  # Answers, or the hosts of a secret.


class SecretSummary(Struct, frozen=True):
    name: str
    hosts: tuple[str, ...]  # With none, its commands get the value itself.
    audience_ids: tuple[str, ...]  # The members that have it too.


class SecretList(Struct, frozen=True):
    secrets: list[SecretSummary]


class FolderListing(Struct, frozen=True):
    path: str  # With no symbolic link in it.
    parent: str | None
    folders: list[str]  # By name, only those that could be granted.
    truncated: bool
