"""The actor of one Session's sandbox. An Assignment shares its own with its Subagents.

| It ends, with all that runs in it | Unless |
|---|---|
| When the Session's actor does | The Human keeps it, and something still runs |
| On a stop, a pause, a revoked Grant, a purge, or the end of the bot or of the audience | |
| When a secret whose value it was given is changed or taken away | |
"""

from collections.abc import Callable, Container, Mapping
from contextlib import AbstractAsyncContextManager, ExitStack, nullcontext, suppress

import trio

from actors.kernel.actor import Context
from actors.kernel.pulse import Pulse
from actors.monitoring.tracebacks import first_cause
from actors.sandboxes.box import Box
from actors.sandboxes.hosted import Hosted, Services
from actors.sandboxes.viewing import View
from harness.access import secrets
from harness.access.secrets import Secret, SecretsChanged
from harness.audiences import registry as audiences
from harness.audiences.registry import AudiencesChanged
from harness.bots import registry as bots
from harness.bots.records import DELIBERATE
from harness.bots.registry import BotChanged
from harness.errors import Refusal
from harness.ids import SessionId
from harness.quoting import clip
from harness.sandbox.records import Limit, RunningSandbox, SandboxesChanged
from harness.sessions.log import LogRewritten
from harness.sessions.ownership import Interrupted, Unattended
from harness.sessions.records import Session

OpenBox = Callable[[], AbstractAsyncContextManager[Box]]

_ENDED = Refusal("cancelled", "The sandbox was stopped, and this command with it.")


class SessionSandbox:
    def __init__(
        self,
        services: Services,
        session: Session,
        attended: Container[SessionId],
        open_box: OpenBox,
    ) -> None:
        self.session = session
        self._services = services
        self._attended = attended
        self._open_box = open_box
        self._kept = False
        self._values_given: set[tuple[str, str]] = set()
        self._commands: list[Hosted] = []
        self._failures: dict[Hosted, BaseException] = {}
        self._views: dict[int, View] = {}
        self._scope = trio.CancelScope()
        self._viewing = trio.Lock()
        self._running: tuple[Box, trio.Nursery] | None = None
        self._failure: BaseException = _ENDED
        self._over = False
        self._changed = Pulse()

    @property
    def is_open(self) -> bool:
        return not self._scope.cancel_called and (not self._running or self._running[0].is_alive)

    async def live(self, context: Context[None]) -> None:
        if self._over:  # Its supervisor restarts what crashes, but the next command makes another.
            return
        try:
            with self._scope, self._listening():
                self._end_unless_needed()
                async with self._open_box() as box, trio.open_nursery() as nursery:
                    self._running = box, nursery
                    self._changed.fire()
                    try:
                        await context.rest()
                    finally:
                        self._scope.cancel()  # It takes no command while its box is closing.
        except (Refusal, OSError) as failure:
            self._failure = failure
        finally:
            self._scope.cancel()
            self._over = True
            self._tell()

    async def run(self, hosted: Hosted) -> None:
        """Cancelling this kills the command, unless the Human keeps it past the Session's end."""
        box, nursery = await self._started()
        hosted.secrets = secrets.of_session(self._services.home, self.session)
        self._values_given |= _values(hosted.secrets)
        self._commands.append(hosted)
        nursery.start_soon(self._run, hosted, box)
        try:
            await hosted.answered.wait()
        except trio.Cancelled:
            if self.session.root_id in self._attended or not (self._kept and self.is_open):
                hosted.command.scope.cancel()
                with trio.CancelScope(shield=True):
                    await hosted.ended.wait()
            raise
        finally:
            failure = self._failures.pop(hosted, None)
        if failure:
            raise failure.with_traceback(None) if failure is _ENDED else failure

    def keep(self, kept: bool) -> None:
        self._kept = kept
        self._end_unless_needed()
        self._tell()

    async def stop(self) -> None:
        self._scope.cancel()
        await self._changed.until(lambda: self._over)

    async def describe(self) -> RunningSandbox | None:
        """None if nothing runs in it."""
        if not (self._commands and self._running and self.is_open):
            return None
        with suppress(Refusal):
            ports = await self._running[0].ports()
            return RunningSandbox(
                self.session.root_id,
                self.session.bot_id,
                [clip(each.command.terms.text, 500) for each in self._commands],
                sorted(ports - {each.command.proxy_port for each in self._commands}),
                self._kept,
            )
        return None

    async def view(self, port: int) -> str:
        """The address at which the Human's browser reaches that port."""
        async with self._viewing:
            box, nursery = await self._started()
            if port not in self._views:
                (listener,) = await trio.open_tcp_listeners(0, host="127.0.0.1")
                if not self.is_open:
                    listener.socket.close()
                    raise _ENDED.with_traceback(None)
                self._views[port] = View(box, port, listener)
                nursery.start_soon(self._views[port].serve)
            return self._views[port].url

    async def _started(self) -> tuple[Box, trio.Nursery]:
        await self._changed.until(
            lambda: self._over or (self._running and not self._scope.cancel_called)
        )
        if self._over or self._running is None:
            raise self._failure.with_traceback(None)
        return self._running

    async def _run(self, hosted: Hosted, box: Box) -> None:
        failure: BaseException = _ENDED
        command = hosted.command
        try:
            self._tell()
            bot_id, is_home = self.session.bot_id, self.session.audience.is_home
            with self._services.writing(bot_id) if is_home else nullcontext(), command.scope:
                await hosted.run(self._services, box)
        except Exception as error:
            failure = first_cause(error)
        finally:
            self._commands.remove(hosted)
            if not hosted.answered.is_set():
                self._failures[hosted] = failure
            if command.outcome.passed is Limit.MEMORY and box.has_ram_disks and not self._commands:
                # Full RAM disks count as memory, and would end every command that follows.
                command.outcome.notes.append("/tmp and HOME were emptied.")
                self._scope.cancel()
            if not box.is_alive:
                self._scope.cancel()
            hosted.answered.set()
            hosted.ended.set()
            self._end_unless_needed()
            self._tell()

    def _listening(self) -> ExitStack:
        listen, session, stack = self._services.facts.listen, self.session, ExitStack()
        for ending in (Interrupted, LogRewritten):
            stack.enter_context(listen(ending, lambda _: self._scope.cancel(), session.root_id))
        for change in (BotChanged, AudiencesChanged):
            stack.enter_context(listen(change, self._end_unless_allowed, session.bot_id))
        stack.enter_context(listen(Unattended, self._end_unless_needed, session.root_id))
        stack.enter_context(listen(SecretsChanged, self._end_if_withdrawn, session.bot_id))
        return stack

    def _end_if_withdrawn(self, _: SecretsChanged) -> None:
        if self._values_given - _values(secrets.of_session(self._services.home, self.session)):
            self._scope.cancel()

    def _end_unless_needed(self, _: object = None) -> None:
        if self.session.root_id not in self._attended and not (self._kept and self._commands):
            self._scope.cancel()

    def _end_unless_allowed(self, _: object) -> None:
        """Nothing interrupts an Assignment that has finished, though its sandbox may be kept."""
        peek, session = self._services.database.peek, self.session
        with suppress(Refusal):
            paused = peek(lambda db: bots.get(db, session.bot_id)).paused
            if paused not in DELIBERATE and peek(
                lambda db: audiences.is_open(db, session.audience)
            ):
                return
        self._scope.cancel()

    def _tell(self) -> None:
        self._changed.fire()
        self._services.facts.publish(SandboxesChanged(self.session.bot_id))


def _values(held: Mapping[str, Secret]) -> set[tuple[str, str]]:
    """Those that enter a sandbox. One that the host no longer holds would not be blanked."""
    return {(name, each.secret) for name, each in held.items() if not each.hosts}
