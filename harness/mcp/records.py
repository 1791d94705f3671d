from msgspec import Struct

from harness.ids import BotId
from harness.sessions.events import ToolSpec

DEFAULT_TIMEOUT_SECONDS = 300.0


class McpTool(Struct, frozen=True):
    name: str  # As its server knows it.
    spec: ToolSpec  # As a model does.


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
    purpose: str = ""
    command: tuple[str, ...] = ()
    cwd: str | None = None
    origin: str | None = None  # The start of its URL. The rest may hold a token.
    secret_names: tuple[str, ...] = ()  # Of its variables or headers.
    ask: bool = False  # Whether each call needs the Human's approval.
    timeout_seconds: float = DEFAULT_TIMEOUT_SECONDS
    only: tuple[str, ...] = ()  # The tools to offer; with none, all.
    offer: Offer = Offer()


class McpServerList(Struct, frozen=True):
    servers: list[McpServer]


class Listed(Struct, frozen=True):
    """A tool as a server lists it."""

    name: str
    description: str
    schema: str  # JSON.
