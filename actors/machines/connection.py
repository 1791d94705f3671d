"""The host's end of one worker. Nothing that comes from it is trusted, and no wait is endless.

A worker that breaks the protocol or a deadline is dropped. No request is ever repeated.
"""

import os
from collections.abc import AsyncIterable, AsyncIterator, Awaitable, Callable, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager, suppress
from math import inf
from pathlib import Path
from typing import Any, Self, TypeVar, TypeVarTuple

import trio
from msgspec import Raw, structs

from actors.machines import protocol
from actors.machines.link import MAX_FRAME_BYTES, Channel, Link, Violation
from actors.machines.protocol import Entered, How, Request, message
from actors.monitoring.tracebacks import first_cause
from actors.net import streams
from actors.net.chunks import Chunks
from actors.processes import runner
from actors.processes.workers import Workers
from harness import disk
from harness.errors import Refusal
from harness.mcp import answers
from harness.sessions.events import Image
from harness.signatures import Natural
from harness.workspace.documents import Excerpt
from harness.workspace.reading import Effort

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

ANSWER_SECONDS = runner.MAX_SECONDS + 30
_STOP_SECONDS = 15
_MOST_PICTURES = 20


class Connection:
    """It is a `Runner` for the functions in `protocol.OPERATIONS`."""

    entered: Entered  # Set before anyone gets to work there.

    def __init__(self, name: str, link: Link, workers: Workers) -> None:
        self.name = name  # Of its Machine.
        self.link = link
        self._workers = workers

    @asynccontextmanager
    async def asking(
        self, request: Request, *, changes: bool = False, seconds: float = ANSWER_SECONDS
    ) -> AsyncIterator[Channel]:
        """The channel of a request. If the block is cancelled, the work has ended when it is left.

        If the worker is lost meanwhile, one that `changes` something has an unknown outcome.
        """
        if self.link.problem:
            raise self.lost(in_doubt=False)
        if len(sent := message(request)) > protocol.MOST_BYTES:
            raise Refusal("too-large", "That is too much for one call on a Machine. Split it.")
        channel = self.link.open()
        try:
            with self.patience(seconds):
                await channel.send_all(sent)
                yield channel
        except Exception as error:
            if isinstance(cause := first_cause(error), Violation | EOFError):
                self.link.drop("broke the protocol")
            elif not isinstance(cause, trio.BrokenResourceError):
                raise
            self.link.drop("broke off a request")
            raise self.lost(in_doubt=changes) from None
        except BaseException:
            with trio.move_on_after(_STOP_SECONDS, shield=True) as stopping:
                await channel.close_and_wait()
            if stopping.cancelled_caught:
                self.link.drop("did not stop when it was told to")
            raise
        finally:
            channel.close()

    @contextmanager
    def patience(self, seconds: float = ANSWER_SECONDS) -> Iterator[None]:
        with trio.move_on_after(seconds) as waiting:
            yield
        if waiting.cancelled_caught:
            self.link.drop("did not answer in time")
            raise trio.BrokenResourceError

    def lost(self, *, in_doubt: bool) -> Refusal:
        what = f"The worker on the Machine {self.name} {self.link.problem}"
        if in_doubt:
            return Refusal(
                "outcome-unknown",
                f"{what}, so this call's outcome is unknown. It was not run again. Check before "
                "you repeat it.",
            )
        return Refusal("machine-unavailable", f"{what}. This call changed nothing. Try again.")

    async def ask(self, request: Request, expected: Any) -> Any:
        async with self.asking(request) as channel:
            return await protocol.receive(channel, expected)

    async def settle(self) -> None:
        """Its new folder is ready, and is kept from now on."""
        await self.ask(protocol.Settle(), None)
        self.entered = structs.replace(self.entered, is_new=False)

    async def stream(self, request: Request, seconds: float = ANSWER_SECONDS) -> Channel | None:
        """For a request whose yes is followed by bytes. The caller closes the channel."""
        with suppress(*streams.BROKEN, Refusal), ExitStack() as unless_taken:
            unless_taken.callback((channel := self.link.open()).close)
            try:
                with self.patience(seconds):
                    await channel.send_all(message(request))
                    is_taken = await protocol.receive(channel, bool)
            except (Violation, EOFError):
                self.link.drop("broke the protocol")
                return None
            if is_taken:
                unless_taken.pop_all()
                return channel
        return None

    async def in_thread(self, function: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
        return await self._perform(How.IN_THREAD, function, arguments)

    async def in_worker(self, function: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
        return await self._perform(How.IN_WORKER, function, arguments)

    async def lightly(
        self, function: Callable[[Effort, *Arguments], T], *arguments: *Arguments
    ) -> T:
        return await self._perform(How.LIGHTLY, function, arguments)

    async def put_file(self, path: str, size: int, chunks: AsyncIterable[bytes]) -> str:
        """Returns the whole path of the new file."""
        return await self._put(protocol.PutFile(path, size), chunks)

    async def put_copy(self, file: Path, cache: str) -> str:
        """Of a file of the host's own, under the same name. Returns its whole path."""
        with await trio.to_thread.run_sync(file.open, "rb") as opened:
            size = os.fstat(opened.fileno()).st_size
            request = protocol.PutCopy(cache, file.name, size)
            return await self._put(request, Chunks(opened.fileno(), 0, size))

    async def get_copy(self, path: str, copy: Path, most_bytes: int) -> int:
        """Returns its size. A failure leaves no part of it."""

        async def save(size: int, chunks: Download) -> int:
            if size > most_bytes:
                raise Refusal("too-large", f"That file has more than {most_bytes:,} bytes.")
            disk.require_room(copy.parent, size)
            try:
                async with await trio.open_file(copy, "wb") as file:
                    async for chunk in chunks:
                        await file.write(chunk)
            except BaseException:
                copy.unlink(missing_ok=True)  # noqa: ASYNC240
                raise
            return size

        return await self.get_file(path, save)

    async def _put(self, request: Request, chunks: AsyncIterable[bytes]) -> str:
        async with self.asking(request, changes=True, seconds=inf) as channel:
            with suppress(trio.BrokenResourceError):  # A refusal comes before it has read all.
                async for chunk in chunks:
                    with self.patience():
                        await channel.send_all(chunk)
            with self.patience():
                saved: str = await protocol.receive(channel, str)
        return saved

    async def get_file(self, path: str, take: Callable[[int, "Download"], Awaitable[T]]) -> T:
        """`take` gets its size and its bytes."""
        async with self.asking(protocol.GetFile(path), seconds=inf) as channel:
            with self.patience():
                size = await protocol.receive(channel, Natural)
            return await take(size, Download(self, channel, size))

    async def _perform(self, how: How, function: Callable[..., T], arguments: object) -> T:
        name = function.__name__
        request = protocol.Perform(name, how, Raw(protocol.encode(arguments)))
        most_bytes = protocol.MOST_BYTES if function in protocol.LARGE else protocol.USUAL_BYTES
        async with self.asking(request, changes=function in protocol.CHANGING) as channel:
            found = await protocol.receive(channel, protocol.types_of(name, how).result, most_bytes)
        if isinstance(found, Image):
            found = next(iter(await self._drawn_anew([found])), None)
        elif isinstance(found, Excerpt) and found.images:
            found.images = await self._drawn_anew(found.images)
        result: T = found
        return result

    async def _drawn_anew(self, pictures: list[Image]) -> list[Image]:
        """One bad picture in a history makes a model's server refuse all later requests."""
        encoded = [each.data for each in pictures[:_MOST_PICTURES]]
        return await runner.LocalRunner(self._workers).in_worker(answers.pictures, encoded)


class Download:
    """Exactly as many bytes as were announced."""

    def __init__(self, connection: Connection, channel: Channel, size: int) -> None:
        self._connection = connection
        self._channel = channel
        self._left = size

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> bytes:
        if not self._left:
            raise StopAsyncIteration
        try:
            with self._connection.patience():  # For a whole piece, so that a trickle is no answer.
                chunk = await protocol.exactly(self._channel, min(self._left, MAX_FRAME_BYTES))
        except EOFError:
            why = "The file shrank while it was being read. Try again."
            raise Refusal("file-error", why) from None
        self._left -= len(chunk)
        return bytes(chunk)
