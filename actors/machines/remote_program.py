"""A program on a Machine, with a stream to it: an MCP server, or whatever a driver talks to."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from math import inf

import trio

from actors.machines import protocol
from actors.machines.connection import Connection
from actors.machines.link import Channel
from actors.machines.protocol import Attach, Exited, StartBrowser, StartDesktop, StartProgram
from harness.errors import Refusal

Start = StartProgram | StartDesktop | StartBrowser

_LOST = 255  # As from `ssh`.


class RemoteProgram:
    """As a `trio.Process` with pipes. Its streams break if the worker is lost."""

    def __init__(self, number: int, stdio: Channel, stderr: Channel) -> None:
        self.number = number  # Of the channel that it lasts with.
        self.stdio: trio.abc.HalfCloseableStream = stdio
        self.stderr = stderr
        self.returncode: int | None = None
        self.fate: str | None = None  # If it did not end by itself. It ends a sentence about it.
        self._ended = trio.Event()

    async def wait(self) -> int:
        await self._ended.wait()
        assert self.returncode is not None
        return self.returncode

    def end(self, exited: Exited) -> None:
        self.returncode, self.fate = exited.status, exited.fate
        self._ended.set()


@asynccontextmanager
async def open_program(connection: Connection, request: Start) -> AsyncIterator[RemoteProgram]:
    """Like `open_child`: all that it started is dead once the block is left."""
    async with trio.open_nursery() as nursery:
        program: RemoteProgram = await nursery.start(_follow, connection, request)
        yield program
        nursery.cancel_scope.cancel()


async def _follow(
    connection: Connection,
    request: Start,
    task_status: trio.TaskStatus[RemoteProgram],
) -> None:
    program = None
    try:
        async with AsyncExitStack() as stack:
            channel = await stack.enter_async_context(connection.asking(request, seconds=inf))
            with connection.patience():
                await protocol.receive(channel, None)
            streams = []
            for errors in (False, True):
                if not (attached := await connection.stream(Attach(channel.number, errors))):
                    raise trio.BrokenResourceError
                streams.append(await stack.enter_async_context(attached))
            task_status.started(program := RemoteProgram(channel.number, *streams))
            program.end(await protocol.receive(channel, Exited))
            await trio.sleep_forever()  # What it printed last is still to be read.
    except Refusal:
        if program is None:
            raise
        program.end(Exited(_LOST, f"was lost with its worker on the Machine {connection.name}"))
