"""A running account, as the rest of the host sees it, and as its adapter sees the host."""

import logging
from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import aclosing
from functools import partial
from math import inf
from time import thread_time
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

import trio

from actors.kernel.pulse import Pulse
from actors.kernel.threads import in_thread
from actors.monitoring.activity import LiveActivity
from actors.providers.adapter import Adapter, Fault
from actors.store.database import Database
from actors.store.facts import Facts
from harness.chat import receiving
from harness.errors import Refusal
from harness.home import Home
from harness.providers import accounts, credentials, dispatch, humans
from harness.providers.accounts import BridgesChanged
from harness.providers.records import LinkState
from harness.providers.wire import (
    Backlog,
    Click,
    Command,
    Event,
    Incoming,
    Reaction,
    Recall,
    RemoteFile,
    Route,
    Unplaced,
)
from harness.store.transaction import Fact, Tx

if TYPE_CHECKING:
    from actors.providers.clock import PlatformClock

logger = logging.getLogger(__name__)

_BATCH = 5  # Events in one command, which then takes about as long as a wake.
# Storing a burst gets a sixth of the event loop's time, but for its start. Less would take too
# long: Slack sends again what is not acknowledged in three seconds.
_STRETCH = 6
_STRETCH_AHEAD_OF_THE_HUMAN = 3  # Without lanes, their next message waits for the whole burst.
_LONGEST_WAKE_SECONDS = 0.012
_HEAD_START_SECONDS = 0.1
_LONGEST_PAUSE_SECONDS = 0.5


class BurstArriving(Fact, frozen=True):
    """An account has more events than it stores at once."""


class AccountLink:
    def __init__(
        self,
        account_id: str,
        adapter: Adapter,
        clock: "PlatformClock",
        database: Database,
        facts: Facts,
        keep: Callable[[dict[str, str]], None],
    ) -> None:
        self.account_id = account_id
        self.adapter = adapter
        self.clock = clock
        self.state = LinkState.CONNECTING
        self.detail: str | None = None  # Why it is not online.
        self.identified = False
        self.gaps = 1  # How often events may have been missed. Any time before it ran is one.
        self.gaps_read = 0
        self.changed = Pulse()
        self._paid_until = -inf
        self._turns = WeakValueDictionary[str, trio.Lock]()
        self._database = database
        self._facts = facts
        self._keep = keep

    def online(self, *, resumed: bool = False) -> None:
        self.gaps += not resumed
        self.enter(LinkState.ONLINE, None)

    def own_chats(self) -> list[str]:
        return self._database.peek(partial(humans.dms, account_id=self.account_id))

    async def accept(self, *events: Event) -> None:
        """The Human's own go first. The rest is paced."""
        if lost := events.count(Unplaced()):
            logger.warning("events of account %s that cannot be read: %d", self.account_id, lost)
        chats = self.own_chats() if len(events) > 1 or self._due() > trio.current_time() else []
        own = [each for each in events if _conversation(each) in chats]
        others = [each for each in events if _conversation(each) not in chats]
        stretch = _STRETCH_AHEAD_OF_THE_HUMAN if chats and not self.adapter.has_lanes else _STRETCH
        for group, is_paced in (own, False), (others, True):
            for start in range(0, len(group), _BATCH):
                if is_paced and self._due() > trio.current_time():
                    await trio.sleep_until(self._due())
                    with trio.move_on_after(_LONGEST_WAKE_SECONDS):
                        await self._database.lull(at_once=True)
                await self._store(group[start : start + _BATCH], stretch)

    async def keep(self) -> None:
        await in_thread(partial(self._keep, dict(self.adapter.kept)))

    async def retry_sends(self) -> None:
        await self._database.write(partial(dispatch.hasten, account_id=self.account_id))

    async def history(self, route: Route, since: float, until: float, limit: int) -> Backlog:
        """Between two times of the host's clock."""
        ahead = self.clock.ahead
        return await self.adapter.history(route, since + ahead, until + ahead, limit)

    async def download(self, file: RemoteFile) -> AsyncGenerator[bytes, None]:
        """Raises a Refusal that holds no credential."""
        try:
            async with aclosing(self.adapter.download(file)) as chunks:
                async for chunk in chunks:
                    yield chunk
        except Fault as fault:
            told = credentials.redacted(str(fault), self.adapter.credentials)
            raise Refusal("provider-unavailable", f"It could not be downloaded. {told}") from None

    def turn_in(self, conversation_id: str) -> trio.Lock:
        """Held while writing there, so that no edit of a draft can land on the answer itself."""
        return self._turns.setdefault(conversation_id, trio.Lock())

    def enter(self, state: LinkState, detail: str | None) -> None:
        self.state, self.detail = state, detail
        self.changed.fire()
        self._facts.publish(BridgesChanged())

    def _due(self) -> float:
        return self._paid_until - _HEAD_START_SECONDS

    async def _store(self, events: Sequence[Event], stretch: int) -> None:
        """It pays for processor time, or a busy machine would slow a burst down twice over."""

        def command(tx: Tx) -> tuple[float, float]:
            began, ahead = (trio.current_time(), thread_time()), self.clock.ahead
            kept = [receiving.accept(tx, self.account_id, each, ahead) for each in events]
            if any(kept) and self.gaps == self.gaps_read:
                accounts.note_complete(tx, self.account_id, tx.now)
            return began

        began, used = await self._database.commit(command)
        took = min(trio.current_time() - began, thread_time() - used)
        cost = min(took * stretch, _LONGEST_PAUSE_SECONDS)
        self._paid_until = max(self._paid_until, trio.current_time() - took) + cost
        if self._due() > trio.current_time():
            self._facts.publish(BurstArriving())
        await self._database.durable()


def _conversation(event: Event) -> str | None:
    if isinstance(event, Incoming | Command | Reaction):
        return event.conversation.conversation_id
    return event.conversation_id if isinstance(event, Recall | Click) else None


class AccountLinks(dict[str, AccountLink]):
    """By account id. An account that is unbound, paused or stopped by a problem has none."""

    def __init__(
        self,
        home: Home,
        database: Database,
        facts: Facts,
        activity: LiveActivity,
        now: Callable[[], float],
    ) -> None:
        self.home = home
        self.database = database
        self.facts = facts
        self.activity = activity
        self.now = now

    def usable(self, account_id: str) -> AccountLink:
        link = self.get(account_id)
        if link is None or not link.identified:
            raise Refusal("provider-unavailable", "That account is not connected now.")
        return link
