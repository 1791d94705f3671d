"""The seam: all that the Host asks of a browser, wherever that runs and however it is driven."""

from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Protocol

import trio
from msgspec import Struct

from actors.browser.actions import Action, Caller
from actors.net.addresses import Rules
from harness.browser.records import (
    BrowserDialog,
    BrowserFocus,
    BrowserFrame,
    BrowserInput,
    BrowserTab,
)
from harness.ids import BotId


@dataclass(eq=False)
class BrowserUser:
    """What a browser keeps about one bot. It outlasts the process, so no number is used twice."""

    bot_id: BotId
    changed: Callable[[], None]  # To be called when its tabs have.
    rules: Rules = field(default_factory=lambda: Rules(frozenset(), None))
    tab_ids: Iterator[int] = field(default_factory=lambda: count(1))
    next_ref: int = 1
    secret_refs: set[int] = field(default_factory=set)  # Of fields whose value is never shown.
    sees_secret: bool = False  # The page that was read last has such a field.
    paused: bool = False
    turn: trio.Lock = field(default_factory=trio.Lock)


class ActionResult(Struct, omit_defaults=True):
    """A result as the model reads it. A new page has an `outline`, and the same one `changed`."""

    tab_id: int | None = None
    url: str = ""
    title: str = ""
    outline: str | None = None
    page: str | None = None
    changed: str | None = None
    dialog: BrowserDialog | None = None
    tabs: list[BrowserTab] | None = None
    downloads: list[str] = []
    notes: list[str] = []
    jpeg: str | None = None


class Driver(Protocol):
    """Every failure is a `Refusal`. The caller holds the user's turn for `perform` and `steer`."""

    async def perform(self, user: BrowserUser, caller: Caller, action: Action) -> ActionResult: ...

    async def steer(
        self, user: BrowserUser, tab_id: int | None, events: Sequence[BrowserInput]
    ) -> BrowserFocus:
        """The Human's input."""

    async def hand_back(self, user: BrowserUser) -> None:
        """The Human is done: keep the logins, and have the bot look before it acts."""

    def tabs(self, user: BrowserUser) -> list[BrowserTab]: ...

    async def watch(
        self, user: BrowserUser, tab_id: int | None, show: Callable[[BrowserFrame], Awaitable[None]]
    ) -> None:
        """Until the bot has no tab. Frames that come during `show` are skipped."""

    async def dismiss(self, user: BrowserUser) -> None:
        """Close its tabs."""
