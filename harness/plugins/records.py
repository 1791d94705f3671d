from typing import Annotated

from msgspec import Meta, Struct

from harness.audiences.records import Access
from harness.ids import BotId
from harness.sessions.events import ToolSpec

MAX_TOOLS = 32


class PluginOffer(Struct, frozen=True):
    """What a plugin's `Toolset` says of itself."""

    summary: Annotated[str, Meta(min_length=1, max_length=100)]
    tools: Annotated[tuple[ToolSpec, ...], Meta(min_length=1, max_length=MAX_TOOLS)]
    open_to: Access
    secrets: tuple[str, ...]
    timeout_seconds: Annotated[float, Meta(gt=0, le=3600)]


class Plugin(Struct, frozen=True):
    name: str  # Of its entry point, and so of its toolset.
    package: str
    offer: PluginOffer | None = None
    problem: str | None = None  # Why there is no offer.
    on_host: str | None = None  # The raw error behind the problem, for repairs in a terminal.
    bot_ids: tuple[BotId, ...] = ()  # Those for which it is enabled.
    # What holds for each of those that has its tools. A new version's offer may be wider.
    open_to_by_bot: dict[BotId, Access] = {}


class PluginList(Struct, frozen=True):
    plugins: list[Plugin]
