"""The browsers at work: one for each profile, in which bots act side by side."""

import importlib
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, NoReturn

import trio

from actors.browser.driver import BrowserUser, Driver
from actors.devices.drivers import Drivers
from actors.kernel.actor import Supervisor
from actors.kernel.pulse import Pulse
from actors.net import network
from actors.store.facts import Facts
from harness.audiences.records import HOME, Audience
from harness.browser import profiles
from harness.browser.access import BROWSER, BrowserChanged
from harness.browser.records import BrowserAccess, BrowserFrame, BrowserTab
from harness.errors import Refusal
from harness.home import Home
from harness.ids import AudienceId, BotId
from harness.settings import hosts

if TYPE_CHECKING:
    from actors.browser.chromium.process import Running

_REMEDY = "among its private hosts. See `botharness browser on BOT --private-host HOST:PORT`"
_AWAY = (
    "The Human shares their own browser with you, but it is not connected now. They can open it, "
    "or stop sharing with `botharness browser unshare BOT`."
)
_SHARED = ""  # In place of a profile's name.


class Browsers:
    def __init__(
        self,
        home: Home,
        facts: Facts,
        processes: Supervisor,
        on_machine: "Callable[[str], AbstractAsyncContextManager[Running]]",
    ) -> None:
        self._home = home
        self._on_machine = on_machine
        self._facts = facts
        self._drivers = Drivers(BROWSER, processes, self._open, self._announce_to_all)
        self._users: dict[Audience, BrowserUser] = {}
        self._changed = Pulse()
        self._shared: dict[BotId, Driver] = {}
        self.links: dict[str, trio.CancelScope] = {}  # Of the extensions that are connected.
        self.unshared: dict[Audience, str] = {}  # Why, until it turns to its own browser.

    def is_running(self, profile: str) -> bool:
        return profile in self._drivers.running

    def tabs(self, allowed: BrowserAccess) -> list[BrowserTab]:
        driver = self._running(allowed)
        return driver.tabs(self.home_user(allowed.bot_id)) if driver else []

    def home_user(self, bot_id: BotId) -> BrowserUser:
        return self._user(Audience(bot_id))

    def begin_share(self, bot_id: BotId, driver: Driver) -> None:
        self._drivers.interrupt(lambda use: use.audience == Audience(bot_id), BROWSER.stopped)
        self._shared[bot_id] = driver
        self.unshared.pop(Audience(bot_id), None)
        self._announce(bot_id)

    def end_share(self, bot_id: BotId, driver: Driver, why: str) -> None:
        if self._shared.get(bot_id) is driver:
            del self._shared[bot_id]
            home = Audience(bot_id)
            said = self.unshared[home] = f"Sharing has ended: {why}."
            self._drivers.interrupt(
                lambda use: (use.audience, use.key) == (home, _SHARED), ("sharing-ended", said)
            )
            self._announce(bot_id)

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
        user = self._user(audience)
        user.paused = allowed.paused
        with self._drivers.interruptible(audience, _SHARED if allowed.shared else allowed.profile):
            async with user.turn:
                opened = hosts.parse(" ".join(allowed.private_hosts))
                user.rules = replace(await network.rules(self._home, opened), remedy=_REMEDY)
                if not allowed.shared:
                    self.unshared.pop(audience, None)
                    async with self._drivers.borrow(allowed.profile) as driver:
                        yield driver, user
                elif shared := self._running(allowed):
                    yield shared, user
                else:
                    raise Refusal("browser-away", _AWAY)

    async def follow(self, before: BrowserAccess, after: BrowserAccess) -> None:
        """Make a change of access hold for calls in flight and for pages that are open."""
        user = self._user(Audience(before.bot_id))
        for audience in self._audiences(before.bot_id):
            self._user(audience).paused = after.paused
        narrowed = set(before.private_hosts) - set(after.private_hosts)
        if not after.enabled or after.profile != before.profile or narrowed:
            await self.dismiss(before, BROWSER.stopped if after.enabled else BROWSER.off)
        elif after.paused and not before.paused:
            self._drivers.interrupt(
                lambda use: use.audience.bot_id == before.bot_id, BROWSER.paused
            )
        elif before.paused and not after.paused and (driver := self._running(after)):
            await driver.hand_back(user)

    async def dismiss(self, allowed: BrowserAccess, why: tuple[str, str] = BROWSER.stopped) -> None:
        """Cancel a bot's calls and close its tabs, also those of its members."""
        audiences = self._audiences(allowed.bot_id)
        self._drivers.interrupt(lambda use: use.audience in audiences, why)
        for audience in audiences:
            await self.close_tabs(audience)

    async def close_tabs(self, audience: Audience) -> None:
        self._drivers.interrupt(
            lambda use: use.audience == audience and not use.scope.cancel_called, BROWSER.stopped
        )
        user = self._user(audience)
        async with user.turn:
            for driver in list(self._drivers.running.values()):
                if driver.tabs(user):
                    await driver.dismiss(user)

    async def stop(self, profile: str, *, erase: bool = False) -> None:
        folder = profiles.folder(self._home, profile)
        await self._drivers.stop(profile, folder if erase else None)

    async def watch(
        self, bot_id: BotId, tab_id: int | None, show: Callable[[BrowserFrame], Awaitable[None]]
    ) -> NoReturn:
        """Through restarts and changes of profile. It neither starts a browser nor keeps one up."""
        user = self._user(Audience(bot_id))

        def hosting() -> list[Driver]:
            return [driver for driver in self._drivers.running.values() if driver.tabs(user)]

        while True:
            await self._changed.until(hosting)
            await hosting()[0].watch(user, tab_id, show)

    def _running(self, allowed: BrowserAccess) -> Driver | None:
        if allowed.shared:
            return self._shared.get(allowed.bot_id)
        return self._drivers.running.get(allowed.profile)

    def _audiences(self, bot_id: BotId) -> list[Audience]:
        return [each for each in self._users if each.bot_id == bot_id]

    def _user(self, audience: Audience) -> BrowserUser:
        if audience not in self._users:
            bot_id = audience.bot_id
            self._users[audience] = BrowserUser(bot_id, partial(self._announce, bot_id))
        return self._users[audience]

    def _announce_to_all(self, _: str) -> None:
        self._announce(*{each.bot_id for each in self._users})

    def _announce(self, *bot_ids: BotId) -> None:
        self._changed.fire()
        for bot_id in bot_ids:
            self._facts.publish(BrowserChanged(bot_id))

    @asynccontextmanager
    async def _open(self, profile: str, _: Supervisor) -> AsyncIterator[Driver]:
        await trio.to_thread.run_sync(importlib.import_module, "actors.browser.chromium.browser")
        from actors.browser.chromium.browser import open_chromium
        from actors.browser.chromium.process import open_process

        folder = profiles.folder(self._home, profile)
        if profiles.machine_of(profile):
            opening = self._on_machine(profile)
        else:
            opening = open_process(self._home, folder)
        async with open_chromium(opening, folder) as driver:
            yield driver
