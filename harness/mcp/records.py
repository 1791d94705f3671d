from typing import Literal

from msgspec import Struct

from harness import cursors
from harness.ids import BotId
from harness.sessions.events import ToolSpec

DEFAULT_TIMEOUT_SECONDS = 300.0
SIGN_IN_NEEDED = "mcp-sign-in"  # The code of a refusal.


class McpTool(Struct, frozen=True):
    name: str  # As its server knows it.
    spec: ToolSpec  # As a model does.
    declarable: bool = True  # Whether model APIs take its schema. If not, a search still finds it.


class LeftOut(Struct, frozen=True):
    name: str
    reason: str


class Offer(Struct, frozen=True):
    """What became of the tools that a server listed last."""

    tools: tuple[McpTool, ...] = ()
    left_out: tuple[LeftOut, ...] = ()
    digest: str = ""  # Of that listing.


class McpServer(Struct, frozen=True, kw_only=True):
    """It holds no secret, and has either a `command` or an `origin`."""

    server_id: str  # Names its file in the profile's `keys` folder. A replacement gets a new one.
    bot_id: BotId
    name: str
    slug: str = ""  # Stands for its name in those of its tools and its folder, where they differ.
    purpose: str = ""
    command: tuple[str, ...] = ()
    cwd: str | None = None
    machine: str | None = (
        None  # The name of the Machine that runs its command, and has its folders.
    )
    unconfined: bool = False  # The Human chose to run its command outside the sandbox.
    folders: tuple[str, ...] = ()  # What it may change in the sandbox, beside its own folder.
    read_folders: tuple[str, ...] = ()  # What it may only read there.
    origin: str | None = None  # The start of its URL. The rest may hold a token.
    sse: bool = False  # Its URL speaks the older transport, HTTP with SSE.
    sign_in: Literal["needed", "done", "lapsed"] | None = (
        None  # None unless it has asked for OAuth.
    )
    sign_in_asked_at: float | None = None  # Since when the Human Inbox asks for it.
    secret_names: tuple[str, ...] = ()  # Of its variables or headers.
    ask: bool = False  # Whether each call needs the Human's approval.
    timeout_seconds: float = DEFAULT_TIMEOUT_SECONDS
    only: tuple[str, ...] = ()  # The tools to offer; with none, all.
    offer: Offer = Offer()

    @property
    def plain_name(self) -> str:
        return self.slug or self.name

    @property
    def key(self) -> str:
        """Of its own folder on a Machine. It goes by its name, so a replacement finds its data."""
        return f"mcp_{cursors.digest((self.bot_id, self.name))}"

    @property
    def owes_a_listing(self) -> bool:
        """It may have more tools than are stored, as after an upgrade that lifted a limit."""
        return not self.offer.digest and self.sign_in in (None, "done")

    @property
    def is_confined(self) -> bool:
        return bool(self.command) and not self.unconfined

    @property
    def confinement(self) -> str:
        """Of its command, for the Human."""
        writes = [f"changes {each}" for each in self.folders]
        reads = [f"reads {each}" for each in self.read_folders]
        how = "unconfined" if self.unconfined else "in the sandbox"
        return ", ".join([f"{how} on {self.machine}" if self.machine else how, *writes, *reads])


class McpServerList(Struct, frozen=True):
    servers: list[McpServer]


class McpSignInLink(Struct, frozen=True):
    url: str  # For the Human's browser. It works once, for 30 minutes.


class Listed(Struct, frozen=True):
    """A tool as a server lists it."""

    name: str
    description: str
    schema: str  # JSON.
