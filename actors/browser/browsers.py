"""The browsers at work: an actor for each profile, from its first call until it has long idled.

An actor owns the process and lends its driver out, so bots act side by side in their own tasks. It
ends with the process. The next call starts another, and no action is ever repeated.
"""

import importlib
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import NoReturn

import trio

from actors.browser.driver import BrowserUser, Driver
from actors.kernel.actor import Context, Policy, Supervisor
from actors.kernel.lending import Lender, Loan
from actors.kernel.pool import Pool
from actors.kernel.pulse import Pulse
from actors.kernel.reply import ActorGone
from actors.net import network
from actors.store.facts import Facts
from harness.audiences.records import HOME, Audience
from harness.browser import access
from harness.browser.access import BrowserChanged
from harness.browser.records import BrowserAccess, BrowserFrame, BrowserTab
from harness.errors import Refusal
from harness.files import remove_tree
from harness.home import Home
from harness.ids import AudienceId, BotId
from harness.settings import hosts

IDLE_SECONDS = 900
STOPPED = ("browser-stopped", "The Human stopped the browser or changed its settings.")

_POLICY = Policy(passivate_after=IDLE_SECONDS, grace=5)
_REMEDY = "among its private hosts. See `botharness browser on BOT --private-host HOST:PORT`"


@dataclass(eq=False)
class _Use:
    audience: Audience
    profile: str
    scope: trio.CancelScope
    why: tuple[str, str] = STOPPED


class Browsers:
    def __init__(self, home: Home, facts: Facts, processes: Supervisor) -> None:
        self._home = home
        self._facts = facts
        self._pool = Pool(processes, "browser", self._serve, _POLICY)
        self._users: dict[Audience, BrowserUser] = {}
        self._uses: set[_Use] = set()
        self._drivers: dict[str, Driver] = {}
        self._changed = Pulse()
        self._erasing = trio.Lock()

    def is_running(self, profile: str) -> bool:
        return profile in self._drivers

    def tabs(self, allowed: BrowserAccess) -> list[BrowserTab]:
        driver = self._drivers.get(allowed.profile)
        return driver.tabs(self._user(Audience(allowed.bot_id))) if driver else []

    def is_secret(self, audience: Audience, ref: int) -> bool | None:
        """Whether a field hides its value. None for a ref from before a restart."""
        user = self._user(audience)
        return ref in user.secret_refs if ref < user.next_ref else None

    def sees_secret(self, audience: Audience) -> bool:
        return self._user(audience).sees_secret

    @asynccontextmanager
    async def use(
        self, allowed: BrowserAccess, audience_id: AudienceId = HOME
    ) -> AsyncIterator[tuple[Driver, BrowserUser]]:
        """One at a time for each audience, with tabs of its own.

        No checkpoint may lie between reading `allowed` and this.
        """
        audience = Audience(allowed.bot_id, audience_id)
        user, returned = self._user(audience), trio.Event()
        user.paused = allowed.paused
        with self._interruptible(audience, allowed.profile):
            async with user.turn:
                opened = hosts.parse(" ".join(allowed.private_hosts))
                user.rules = replace(await network.rules(self._home, opened), remedy=_REMEDY)
                try:
                    async with self._erasing:
                        actor = self._pool.activate(allowed.profile)
                        reply = await actor.submit(partial(Loan, returned))
                    yield await reply.wait(), user
                except ActorGone:
                    raise Refusal("browser-gone", "The browser was closing. Try again.") from None
                finally:
                    returned.set()

    async def follow(self, before: BrowserAccess, after: BrowserAccess) -> None:
        """Make a change of access hold for calls in flight and for pages that are open."""
        user = self._user(Audience(before.bot_id))
        for audience in self._audiences(before.bot_id):
            self._user(audience).paused = after.paused
        narrowed = set(before.private_hosts) - set(after.private_hosts)
        if not after.enabled or after.profile != before.profile or narrowed:
            await self.dismiss(before, STOPPED if after.enabled else access.OFF)
        elif after.paused and not before.paused:
            self._interrupt(lambda use: use.audience.bot_id == before.bot_id, access.PAUSED)
        elif before.paused and not after.paused and (driver := self._drivers.get(after.profile)):
            await driver.hand_back(user)

    async def dismiss(self, allowed: BrowserAccess, why: tuple[str, str] = STOPPED) -> None:
        """Cancel a bot's calls and close its tabs, also those of its members."""
        audiences = self._audiences(allowed.bot_id)
        self._interrupt(lambda use: use.audience in audiences, why)
        for audience in audiences:
            await self.close_tabs(audience)

    async def close_tabs(self, audience: Audience) -> None:
        self._interrupt(
            lambda use: use.audience == audience and not use.scope.cancel_called, STOPPED
        )
        user = self._user(audience)
        async with user.turn:
            for driver in list(self._drivers.values()):
                if driver.tabs(user):
                    await driver.dismiss(user)

    async def stop(self, profile: str, *, erase: bool = False) -> None:
        folder = access.folder(self._home, profile)
        async with self._erasing:
            self._interrupt(lambda use: use.profile == profile, STOPPED)
            if actor := self._pool.find(profile):
                await actor.stop()
            if erase and folder.exists():
                await trio.to_thread.run_sync(remove_tree, folder)

    async def watch(
        self, bot_id: BotId, tab_id: int | None, show: Callable[[BrowserFrame], Awaitable[None]]
    ) -> NoReturn:
        """Through restarts and changes of profile. It neither starts a browser nor keeps one up."""
        user = self._user(Audience(bot_id))

        def hosting() -> list[Driver]:
            return [driver for driver in self._drivers.values() if driver.tabs(user)]

        while True:
            await self._changed.until(hosting)
            await hosting()[0].watch(user, tab_id, show)

    def _audiences(self, bot_id: BotId) -> list[Audience]:
        return [each for each in self._users if each.bot_id == bot_id]

    def _user(self, audience: Audience) -> BrowserUser:
        if audience not in self._users:
            bot_id = audience.bot_id
            self._users[audience] = BrowserUser(bot_id, partial(self._announce, bot_id))
        return self._users[audience]

    def _announce(self, *bot_ids: BotId) -> None:
        self._changed.fire()
        for bot_id in bot_ids:
            self._facts.publish(BrowserChanged(bot_id))

    @contextmanager
    def _interruptible(self, audience: Audience, profile: str) -> Iterator[None]:
        use = _Use(audience, profile, trio.CancelScope())
        self._uses.add(use)
        try:
            with use.scope:
                yield
        finally:
            self._uses.remove(use)
        if use.scope.cancel_called:
            code, message = use.why
            raise Refusal(code, f"{message} This call was cut short, and may have had its effect.")

    def _interrupt(self, chosen: Callable[[_Use], bool], why: tuple[str, str]) -> None:
        for use in filter(chosen, self._uses):
            use.why = why
            use.scope.cancel()

    async def _serve(self, profile: str, context: Context[Loan[Driver]]) -> None:
        await trio.to_thread.run_sync(importlib.import_module, "actors.browser.chromium.browser")
        from actors.browser.chromium.browser import open_chromium

        lender = Lender(context)
        try:
            async with open_chromium(self._home, access.folder(self._home, profile)) as driver:
                self._drivers[profile] = driver
                self._announce(*{each.bot_id for each in self._users})
                try:
                    await lender.lend(driver)
                finally:
                    del self._drivers[profile]
                    self._announce(*{each.bot_id for each in self._users})
        except Refusal as refusal:
            lender.refuse(refusal)
