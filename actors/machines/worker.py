"""`botharness worker`: does on this machine what one host asks, with the host's own tool code.

It decides nothing, and holds no key. When the host goes or falls silent, it kills all that it
started and exits.
"""

import logging
import os
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import (
    AbstractAsyncContextManager,
    ExitStack,
    asynccontextmanager,
    contextmanager,
    nullcontext,
    suppress,
)
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

import trio

from actors.browser.chromium import file_cache
from actors.kernel.actor import Supervisor, open_supervisor
from actors.machines import protocol
from actors.machines.bare_box import BareBox
from actors.machines.link import WORKER_PATIENCE_SECONDS, Channel, Link, Violation
from actors.machines.protocol import message
from actors.mcp import child
from actors.monitoring.tracebacks import first_cause
from actors.net import streams
from actors.net.chunks import Chunks
from actors.processes.piped import Child, Process
from actors.processes.runner import LocalRunner
from actors.processes.sandbox import Sandbox
from actors.processes.workers import Workers
from actors.sandboxes.box import Box, Listener, open_namespace_box
from actors.sandboxes.command import Command, run_unconfined
from harness import disk
from harness.access import grants
from harness.access.records import Reach, Root, RootKind
from harness.assignments import surroundings
from harness.errors import Refusal
from harness.home import Home
from harness.quoting import clip
from harness.redaction import Redactor
from harness.workspace import originals, paths, worker_folders

T = TypeVar("T")

_PROGRESS_SECONDS = 0.5
_LOCK_PAUSE_SECONDS = 0.1
_GONE = Refusal("cancelled", "The sandbox was stopped, and this command with it.")

logger = logging.getLogger(__name__)


async def serve_standard_streams(root: Path) -> None:
    requests, answers = (trio.lowlevel.FdStream(os.dup(each)) for each in (0, 1))
    os.dup2(2, 1)  # Whatever a library prints must not touch the conversation.
    await serve(trio.StapledStream(answers, requests), root)


async def serve(stream: trio.abc.Stream, root: Path) -> None:
    with suppress(trio.BrokenResourceError), ExitStack() as held:
        await stream.send_all(protocol.greeting())
        async with open_supervisor() as processes, trio.open_nursery() as nursery:
            worker = _Worker(Path(os.path.realpath(root)), processes, held)  # noqa: ASYNC240
            await Link(stream, lambda channel: worker.take(nursery, channel)).run()


@dataclass(frozen=True)
class _Place:
    home: Home
    reach: Reach
    workers: Workers
    sandbox: Sandbox | None  # None if the worker is enclosed in one.


class _Worker:
    def __init__(self, root: Path, processes: Supervisor, held: ExitStack) -> None:
        self._root = root
        self._processes = processes
        self._held = held
        self._entered: _Place | None = None
        # Each by the number of the channel that it lasts with.
        self._boxes: dict[int, tuple[Box, trio.CancelScope]] = {}
        self._listeners: dict[int, Sequence[Listener]] = {}
        self._programs: dict[int, Process] = {}

    def take(self, nursery: trio.Nursery, channel: Channel) -> None:
        scope = trio.CancelScope()
        channel.on_parted = scope.cancel
        nursery.start_soon(self._serve, channel, scope)

    @property
    def _place(self) -> _Place:
        if self._entered is None:
            raise Violation
        return self._entered

    async def _serve(self, channel: Channel, scope: trio.CancelScope) -> None:
        async with channel:
            with scope, suppress(*streams.BROKEN):
                try:
                    request = await protocol.receive(channel, protocol.Request, protocol.MOST_BYTES)
                    await self._answer(channel, request)
                except Exception as error:
                    await channel.send_all(message(_as_refusal(error), raised=True))

    async def _answer(self, channel: Channel, request: protocol.Request) -> None:
        answer: object = None
        match request:
            case protocol.Perform(name, how, given):
                arguments = protocol.decode(given, protocol.types_of(name, how).arguments)
                run = getattr(LocalRunner(self._place.workers), how)
                answer = await run(protocol.OPERATIONS[name], *arguments)
            case protocol.Enter():
                answer = await self._enter(request)
            case protocol.Settle():
                await trio.to_thread.run_sync(worker_folders.settle, self._place.home)
            case protocol.PutFile(path, size):
                answer = await _receive_file(channel, self._place.reach, path, size)
            case protocol.PutCopy(cache, name, size):
                folder = str(await trio.to_thread.run_sync(file_cache.make_room, Path(cache)))
                only = Root(folder, RootKind.OUTPUT, writable=True)
                reach = Reach(folder, (only,), self._place.reach.profile)
                answer = await _receive_file(channel, reach, name, size)
            case protocol.GetFile(path):
                return await self._send_file(channel, path)
            case protocol.OpenBox():
                return await self._hold_box(channel, request)
            case protocol.RunCommand():
                return await self._run(channel, request)
            case protocol.Accept(program, entrance):
                return await _accept(channel, _one_of(self._listeners, program)[entrance])
            case protocol.Connect(box, port):
                return await self._connect(channel, box, port)
            case protocol.ListPorts(box):
                answer = sorted(await _one_of(self._boxes, box)[0].ports())[:1000]
            case protocol.StartProgram():
                return await self._hold(channel, self._open_program(request))
            case protocol.StartDesktop():
                return await self._hold(channel, self._open_desktop(request))
            case protocol.StartBrowser():
                return await self._hold(channel, self._open_browser(channel))
            case protocol.Attach(program, errors):
                return await _attach(channel, _one_of(self._programs, program), errors=errors)
            case protocol.ListFolders(owner):
                answer = await trio.to_thread.run_sync(worker_folders.of_owner, self._root, owner)
            case protocol.RemoveFolder(key):
                await trio.to_thread.run_sync(worker_folders.remove, self._root / key)
        return await channel.send_all(message(answer))

    async def _enter(self, request: protocol.Enter) -> protocol.Entered:
        home = Home(self._root / request.key)
        with trio.move_on_after(WORKER_PATIENCE_SECONDS + 10) as waiting:
            # An earlier worker may not have noticed yet that its host is gone.
            while (lock := worker_folders.lock(home.root)) is None:  # noqa: ASYNC110
                await trio.sleep(_LOCK_PAUSE_SECONDS)
            self._held.callback(os.close, lock)
        if waiting.cancelled_caught:
            raise Refusal("conflict", f"Another worker is still using {home.root}.")
        prepare = partial(worker_folders.prepare, home, request.owner, request.path)
        reach, is_new = await trio.to_thread.run_sync(prepare)
        workers, sandbox, no_sandbox = Workers(home, self._processes), None, None
        if not request.is_enclosed:
            sandbox = Sandbox(lambda: [reach.folder], workers, self._processes)
            if not (status := await sandbox.check()).works:
                no_sandbox = clip(f"{status.problem} {status.fix}", 900)
        self._entered = _Place(home, reach, workers, sandbox)
        return protocol.Entered(reach, surroundings.this_system(), no_sandbox, is_new)

    async def _send_file(self, channel: Channel, path: str) -> None:
        opening = partial(paths.open_file, self._place.reach, path, os.O_RDONLY)
        descriptor = await trio.to_thread.run_sync(opening)
        try:
            await channel.send_all(message(size := os.fstat(descriptor).st_size))
            with suppress(Refusal):  # It has shrunk. The host sees that bytes are missing.
                async for chunk in Chunks(descriptor, 0, size):
                    await channel.send_all(chunk)
        finally:
            os.close(descriptor)

    async def _connect(self, channel: Channel, box: int, port: int) -> None:
        server = await _one_of(self._boxes, box)[0].connect(port)
        async with server or nullcontext():
            await channel.send_all(message(server is not None))
            if server:
                await streams.splice(channel, server)

    async def _hold_box(self, channel: Channel, request: protocol.OpenBox) -> None:
        place = self._place
        if place.sandbox and not place.sandbox.works:
            raise Refusal("no-sandbox", "This Machine has no sandbox, so nothing was run.")
        box: Box
        async with (
            open_namespace_box(place.sandbox, place.workers, request.limits)
            if place.sandbox
            else nullcontext(BareBox(place.home))
        ) as box:
            with trio.CancelScope() as life, _listed(self._boxes, channel.number, (box, life)):
                await channel.send_all(message(box.has_ram_disks))
                await trio.sleep_forever()

    def _open_desktop(self, request: protocol.StartDesktop) -> AbstractAsyncContextManager[Child]:
        from actors.computer import launching

        place, folder = self._place, Path(self._place.reach.folder)
        if place.sandbox is None:
            return launching.enclosed(place.home, folder, request.limits)
        unsafe = (*request.granted, str(self._root))
        return launching.in_sandbox(place.workers, place.sandbox, folder, request.limits, unsafe)

    @asynccontextmanager
    async def _open_browser(self, channel: Channel) -> AsyncIterator[Child]:
        from actors.browser import programs
        from actors.browser.chromium.process import open_process

        place, folder = self._place, Path(self._place.reach.folder)
        if programs.find() is None:
            raise Refusal("no-browser", programs.MISSING_ON_MACHINE)
        async with open_process(place.home, folder, is_enclosed=place.sandbox is None) as running:
            with _listed(self._listeners, channel.number, running.entrances):
                yield Child(running.process, running.last_words)

    def _open_program(self, request: protocol.StartProgram) -> AbstractAsyncContextManager[Child]:
        place, server, variables = self._place, request.confined_as, request.variables
        if server and request.limits and place.sandbox:
            for each in (*server.folders, *server.read_folders):
                if grants.real_folder(place.home, each) != each:
                    raise Refusal("not-found", f"On the Machine, {each} is not a real path.")
            unsafe = (*request.granted, str(self._root))
            return child.open_confined(
                place.workers, place.sandbox, server, variables, unsafe, request.limits
            )
        return child.open_unconfined(place.home, request.argv, request.cwd, variables)

    async def _hold(self, channel: Channel, opening: AbstractAsyncContextManager[Child]) -> None:
        async with opening as (process, fate):
            with _listed(self._programs, channel.number, process):
                await channel.send_all(message(None))
                await channel.send_all(message(protocol.Exited(await process.wait(), fate())))
                await trio.sleep_forever()

    async def _run(self, channel: Channel, request: protocol.RunCommand) -> None:
        """Messages go through a queue, so that no cancellation cuts one short."""
        events, queued = trio.open_memory_channel[bytes](5)
        redactor = Redactor(request.given.values.values())

        async def show_progress() -> None:
            shown = ""
            while True:
                await trio.sleep(_PROGRESS_SECONDS)
                if command.tail() != shown and not events.statistics().current_buffer_used:
                    events.send_nowait(message(protocol.Printed(shown := command.tail())))

        async def tell_of_a_call(listener: trio.SocketListener) -> None:
            with suppress(trio.ClosedResourceError):
                if listener.socket.fileno() != -1:
                    await trio.lowlevel.wait_readable(listener.socket)
                    events.send_nowait(message(protocol.Calling()))

        def began() -> None:
            events.send_nowait(message(protocol.Began(command.proxy_port)))
            progress.start_soon(show_progress)
            for listener in self._listeners.get(channel.number, ()):
                assert isinstance(listener, trio.SocketListener)
                nursery.start_soon(tell_of_a_call, listener)

        def ended(*, lingers: bool) -> None:
            if not progress.cancel_scope.cancel_called:
                progress.cancel_scope.cancel()
                events.send_nowait(message(protocol.Ended(command.outcome, lingers)))

        async def execute() -> None:
            with events:
                try:
                    await self._execute(channel, request.box, command, partial(ended, lingers=True))
                    ended(lingers=False)
                except Exception as error:
                    events.send_nowait(message(_as_refusal(error), raised=True))
                progress.cancel_scope.cancel()

        async def forward() -> None:
            async for each in queued:
                await channel.send_all(each)

        command = Command(request.terms, redactor, began, request.given)
        async with trio.open_nursery() as nursery, trio.open_nursery() as progress:
            nursery.start_soon(forward)
            nursery.start_soon(execute)
            await trio.sleep_forever()

    async def _execute(
        self, channel: Channel, box: int | None, command: Command, lingers: Callable[[], None]
    ) -> None:
        if box is None:
            return await run_unconfined(self._place.home, command)
        inside, life = _one_of(self._boxes, box)
        with command.scope, ExitStack() as listed:

            def serve(listener: Listener) -> None:
                listed.enter_context(_listed(self._listeners, channel.number, [listener]))

            try:
                return await inside.run(command, serve, lingers)
            finally:
                if not inside.is_alive:
                    life.cancel()
        raise _GONE.with_traceback(None)


async def _receive_file(channel: Channel, reach: Reach, path: str, size: int) -> str:
    read = partial(trio.from_thread.run, channel.receive_some)
    return await trio.to_thread.run_sync(originals.create, reach, path, size, read)


async def _accept(channel: Channel, listener: Listener) -> None:
    async with await listener.accept() as client:
        channel.on_parted = lambda: None  # What the host has sent is still to be passed on.
        await channel.send_all(message(True))
        await streams.splice(client, channel)


async def _attach(channel: Channel, process: Process, *, errors: bool) -> None:
    assert process.stdio
    await channel.send_all(message(True))
    if not errors:
        return await streams.splice(channel, process.stdio)
    if process.stderr:
        async for chunk in process.stderr:
            await channel.send_all(chunk)
    return None


@contextmanager
def _listed(among: dict[int, T], number: int, value: T) -> Iterator[None]:
    among[number] = value
    try:
        yield
    finally:
        del among[number]


def _one_of(among: dict[int, T], number: int) -> T:
    if number not in among:
        raise _GONE.with_traceback(None)
    return among[number]


def _as_refusal(error: Exception) -> Refusal:
    cause = disk.explained(first_cause(error))
    if isinstance(cause, Refusal):
        return cause
    if isinstance(cause, (*streams.BROKEN, EOFError)) and not isinstance(cause, OSError):
        return _GONE
    if isinstance(cause, OSError):
        return Refusal("file-error", f"On the Machine: {clip(str(cause), 300)}.")
    logger.error("a request failed", exc_info=cause)
    return Refusal(
        "tool-failed", f"The worker failed with an internal error: {type(cause).__name__}."
    )
