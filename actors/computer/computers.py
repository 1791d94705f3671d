"""The desktops at work: one for each bot, whose Sessions and Human take turns at it."""

import base64
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import NoReturn

import trio

from actors.computer import launching, messages
from actors.computer.desktop import Desktop, open_desktop
from actors.computer.messages import Answer
from actors.devices.drivers import Drivers
from actors.kernel.actor import Context, Supervisor
from actors.kernel.pulse import Pulse
from actors.processes.piped import Child
from actors.processes.sandbox import Sandbox
from actors.processes.workers import Workers
from actors.store.database import Database
from actors.store.facts import Facts
from harness.access import grants
from harness.audiences.records import Audience
from harness.computer import access
from harness.computer.access import COMPUTER, ComputerChanged
from harness.computer.records import SCREEN, ComputerAccess, ComputerFrame
from harness.devices.records import Gesture
from harness.errors import Refusal
from harness.ids import BotId, SessionId
from harness.sandbox import limits

_FRAME_SECONDS = 0.15

_Key = tuple[BotId, str]  # With the target, so no call ever gets the driver of another.


@dataclass
class _User:
    """It outlasts a desktop, so no ref is used twice."""

    next_ref: int = 1
    turn: trio.Lock = field(default_factory=trio.Lock)


class Computers:
    def __init__(
        self,
        database: Database,
        facts: Facts,
        workers: Workers,
        sandbox: Sandbox,
        processes: Supervisor,
        on_machine: Callable[[BotId, str], AbstractAsyncContextManager[Child]],
    ) -> None:
        self._database = database
        self._facts = facts
        self._workers = workers
        self._sandbox = sandbox
        self._on_machine = on_machine
        self._drivers = Drivers(COMPUTER, processes, self._open, self._announce)
        self._users = defaultdict[BotId, _User](_User)
        self._changed = Pulse()

    def running(self, bot_id: BotId) -> Desktop | None:
        allowed = self._database.peek(partial(access.get, bot_id=bot_id))
        return self._drivers.running.get(_key(allowed))

    async def perform(
        self, allowed: ComputerAccess, session_id: SessionId, action: messages.Action
    ) -> tuple[Answer, str]:
        """Also returns the outline that the Session saw last.

        No checkpoint may lie between reading `allowed` and this.
        """
        async with self._use(allowed) as (desktop, user):
            if isinstance(action, messages.Input) and session_id not in desktop.seen:
                why = "The desktop is new to you, or the Human has used it. Call computer_observe."
                raise Refusal("observe-first", why)
            answer = await desktop.ask(action, user.next_ref)
            before = desktop.seen.get(session_id, "")
            if outline := answer.outline:
                user.next_ref = max(user.next_ref, outline.next_ref)
                desktop.seen[session_id] = outline.text
            elif answer.picture:
                desktop.seen[session_id] = before
            return answer, before

    async def steer(self, allowed: ComputerAccess, events: Sequence[Gesture]) -> None:
        async with self._use(allowed) as (desktop, _):
            await desktop.ask(messages.Steer(tuple(events)))

    async def follow(self, before: ComputerAccess, after: ComputerAccess) -> None:
        """Make a change of access hold for calls in flight, and for the desktop."""
        key = _key(before)
        if not after.enabled or after.target != before.target:
            why = COMPUTER.stopped if after.enabled else COMPUTER.off
            self._drivers.interrupt(lambda use: use.key == key, why)
            await self._drivers.stop(key)
        elif after.paused and not before.paused:
            self._drivers.interrupt(lambda use: use.key == key, COMPUTER.paused)
        elif before.paused and not after.paused and (desktop := self._drivers.running.get(key)):
            desktop.seen.clear()

    async def stop(self, allowed: ComputerAccess, *, erase: bool = False) -> None:
        folder = self._workers.home.desktop(allowed.bot_id)
        await self._drivers.stop(_key(allowed), folder if erase else None)

    async def watch(
        self, bot_id: BotId, show: Callable[[ComputerFrame], Awaitable[None]]
    ) -> NoReturn:
        """Through restarts and changes of target. It neither starts a desktop nor keeps one up."""
        while True:
            await self._changed.until(lambda: self.running(bot_id))
            desktop, shown = self.running(bot_id), None
            while desktop and desktop is self.running(bot_id):
                with suppress(Refusal):
                    if picture := (await desktop.ask(messages.Frame(shown))).picture:
                        shown, jpeg = picture.checksum, base64.b64encode(picture.jpeg).decode()
                        await show(ComputerFrame(bot_id, jpeg, picture.width, picture.height))
                await trio.sleep(_FRAME_SECONDS)

    @asynccontextmanager
    async def _use(self, allowed: ComputerAccess) -> AsyncIterator[tuple[Desktop, _User]]:
        key, user = _key(allowed), self._users[allowed.bot_id]
        with self._drivers.interruptible(Audience(allowed.bot_id), key):
            async with user.turn, self._drivers.borrow(key) as desktop:
                yield desktop, user

    def _announce(self, key: _Key) -> None:
        self._changed.fire()
        self._facts.publish(ComputerChanged(key[0]))

    @asynccontextmanager
    async def _open(self, key: _Key, actor: Supervisor) -> AsyncIterator[Desktop]:
        (bot_id, target), home, peek = key, self._workers.home, self._database.peek
        driver: AbstractAsyncContextManager[Child]
        if target == SCREEN:
            driver = launching.on_screen(home)
            # It never idles out: the Human may be working in a program that the bot started.
            actor.spawn("screen", _keep_awake)
        elif machine := ComputerAccess(bot_id, target=target).machine:
            driver = self._on_machine(bot_id, machine)
        else:
            granted = [each.path for each in peek(partial(grants.active, bot_id=None))]
            driver = launching.in_sandbox(
                self._workers, self._sandbox, home.desktop(bot_id), peek(limits.chosen), granted
            )

        def end_if_withdrawn(_: object = None) -> None:
            """Access can also end with something else, such as the grant of a Machine."""
            with suppress(Refusal):
                if (
                    not (now := peek(partial(access.get, bot_id=bot_id))).enabled
                    or _key(now) != key
                ):
                    desktop.end()

        async with open_desktop(driver) as desktop:
            with self._facts.listen(ComputerChanged, end_if_withdrawn, bot_id):
                end_if_withdrawn()
                yield desktop


def _key(allowed: ComputerAccess) -> _Key:
    return allowed.bot_id, allowed.target


async def _keep_awake(_: Context[None]) -> None:
    await trio.sleep_forever()
