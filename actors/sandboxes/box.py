"""The inside of a Session's sandbox: where its commands run, and what they share."""

import os
import socket
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, closing, suppress
from functools import partial
from subprocess import DEVNULL
from typing import NamedTuple, Protocol

import trio

from actors.kernel.pulse import Pulse
from actors.processes.children import Reaper
from actors.processes.namespaces import Namespaces
from actors.processes.sandbox import Launch, Sandbox
from actors.processes.workers import Workers
from actors.sandboxes.command import Command, Run
from actors.sandboxes.provisions import FOLDER, Provisions
from harness.home import Home
from harness.sandbox import layout, system
from harness.sandbox.limits import Limits

MOST_LINGERING = 8  # Commands of one sandbox that have ended and left processes running.

# The text is in no command line but its shell's, or `pkill -f` would end the sandbox's own helpers.
_TEXT = "BOTHARNESS_COMMAND"
_RUN_TEXT = f'set -- "${_TEXT}"; unset {_TEXT}; exec "$0" -c -- "$1"'
_LOOPBACKS = ((socket.AF_INET, "127.0.0.1"), (socket.AF_INET6, "::1"))

Listener = trio.abc.Listener[trio.SocketStream]


class Box(Protocol):
    has_ram_disks: bool

    @property
    def is_alive(self) -> bool: ...

    async def run(
        self, command: Command, serve: Callable[[Listener], None], lingers: Callable[[], None]
    ) -> None:
        """Until the last of its processes has ended. Cancelling this kills them.

        `serve` gets the listener that is the command's way out, which is closed at the end. If
        the command leaves processes running, `lingers` is called once its outcome is whole.
        """

    async def ports(self) -> set[int]:
        """Those that something listens on."""

    async def connect(self, port: int) -> trio.abc.Stream | None:
        """To a server on its loopback."""


class Started(NamedTuple):
    process: Reaper
    settle: Callable[[], Awaitable[list[str]]] | None = None  # Takes over its changes to Git.


class LocalBox(ABC):
    """One on this machine."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._lingering: set[Command] = set()

    @abstractmethod
    async def _new_socket(self, family: int) -> trio.socket.SocketType:
        """On the network that its commands have."""

    @abstractmethod
    def _start(
        self, run: Run, argv: list[str], output: int, report: int
    ) -> AbstractAsyncContextManager[Started]:
        """`report` is as for `entering.py`."""

    async def run(
        self, command: Command, serve: Callable[[Listener], None], lingers: Callable[[], None]
    ) -> None:
        # A socket's own `with` would close it without waking the task that waits to accept.
        with closing(await self._new_socket(socket.AF_INET)) as listening:
            await listening.bind(("127.0.0.1", 0))
            listening.listen(socket.SOMAXCONN)
            command.proxy_port = listening.getsockname()[1]
            if not command.terms.network:
                serve(trio.SocketListener(listening))
            try:
                await self._execute(Run(self._home, command), lingers)
            finally:
                self._lingering.discard(command)

    async def connect(self, port: int) -> trio.SocketStream | None:
        for family, address in _LOOPBACKS:
            with suppress(OSError):
                inside = await self._new_socket(family)
                try:
                    await inside.connect((address, port))
                except BaseException:
                    inside.close()
                    raise
                return trio.SocketStream(inside)
        return None

    async def _provisions(self, command: Command, folder: str) -> Provisions:
        provisions, proxied = Provisions(folder, {_TEXT: command.terms.text}), command.proxy_port
        if command.given.secrets:
            add = partial(provisions.add_secrets, command.given, proxied=not command.terms.network)
            await trio.to_thread.run_sync(add)
        if proxied and not command.terms.network:
            provisions.add_proxy(proxied)
        return provisions

    async def _execute(self, run: Run, lingers: Callable[[], None]) -> None:
        command, shell, (reports, report) = run.command, system.shell(), os.pipe()
        outcome = command.outcome
        async with (
            trio.lowlevel.FdStream(reports) as reading,
            trio.lowlevel.FdStream(report) as writing,
            run.output.collecting() as output,
            self._start(run, ["/bin/sh", "-c", _RUN_TEXT, shell], output, report) as (
                process,
                settle,
            ),
        ):
            writing.close()
            command.on_started()
            left = b""
            with trio.move_on_after(command.terms.seconds):
                left = await reading.receive_some()
                outcome.status = int(left) if left else await process.wait()
            outcome.passed = run.limiter.passed()
            if left and len(self._lingering) >= MOST_LINGERING:
                outcome.notes.append(
                    f"What it left running was killed: {MOST_LINGERING} other commands have "
                    "left processes already. End some of those."
                )
            elif left:
                async with run.output.discarding_the_rest():
                    outcome.git_notes += await settle() if settle else []
                    self._lingering.add(command)
                    run.conclude()
                    lingers()
                    await process.wait()
                return
        run.conclude()


class NamespaceBox(LocalBox):
    """Each command gets a bubblewrap of its own, inside the namespaces that they share."""

    has_ram_disks = True

    def __init__(self, sandbox: Sandbox, workers: Workers, within: Namespaces) -> None:
        super().__init__(workers.home)
        self._sandbox = sandbox
        self._workers = workers
        self._within = within
        self._fitting = trio.Lock()
        self._running: set[Command] = set()
        self._ended = Pulse()

    @property
    def is_alive(self) -> bool:
        return self._within.is_alive

    async def ports(self) -> set[int]:
        return await self._within.ports()

    async def _new_socket(self, family: int) -> trio.socket.SocketType:
        return await self._within.new_socket(family)

    @asynccontextmanager
    async def _start(
        self, run: Run, argv: list[str], output: int, report: int
    ) -> AsyncIterator[Started]:
        command, terms, within = run.command, run.command.terms, self._within
        provisions = await self._provisions(command, FOLDER)
        plan, watch = await self._workers.run(
            layout.plan, terms.reach, terms.owner, run.environment(), terms.network
        )
        async with self._fitting:
            if not within.fits(plan):
                await self._clear_for(command)
                await within.make_fit(plan)
            self._running.add(command)
        launch = Launch(
            argv, output, run.limiter, variables=provisions.variables, within=(within, report)
        )
        plan, notes = provisions.added_to(plan), command.outcome.git_notes
        try:
            async with self._sandbox.open(launch, plan, watch, notes) as process:
                yield Started(process, partial(self._sandbox.settle, watch))
        finally:
            self._running.remove(command)
            self._ended.fire()

    async def _clear_for(self, command: Command) -> None:
        if self._running:
            command.outcome.notes.append(
                "Your folders have changed, so what still ran in the sandbox was ended first."
            )
        for each in self._running:
            each.scope.cancel()
        await self._ended.until(lambda: not self._running)


@asynccontextmanager
async def open_namespace_box(
    sandbox: Sandbox, workers: Workers, limits: Limits
) -> AsyncIterator[NamespaceBox]:
    async with sandbox.namespaces(limits.here().ram_disk_mb, DEVNULL) as within:
        yield NamespaceBox(sandbox, workers, within)
