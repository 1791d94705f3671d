"""From a command line to a connection, and back to no process."""

from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from subprocess import PIPE

import trio

from actors.machines import protocol
from actors.machines.connection import Connection
from actors.machines.kinds import Programs, keep_end
from actors.machines.link import Link
from actors.monitoring.tracebacks import first_cause
from actors.processes import open_child
from actors.processes.workers import Workers
from harness.errors import Refusal

GREETING_SECONDS = 90

_MOST_JUNK_BYTES = 2**16  # A login script may print something first.
_EXIT_SECONDS = 10


@asynccontextmanager
async def open_connection(
    programs: Programs, workers: Workers, argv: Sequence[str]
) -> AsyncIterator[Connection]:
    """Raises `machine-unavailable`, with the last words of a program that started no worker."""
    complaints, complained = bytearray(), trio.Event()

    async def listen() -> None:
        assert process.stderr
        await keep_end(process.stderr, complaints)
        complained.set()

    try:
        async with AsyncExitStack() as stack:
            async with programs.turns:
                process = await _start(stack, programs, argv)
                assert process.stdio
                nursery = await stack.enter_async_context(trio.open_nursery())
                nursery.start_soon(listen)
                early = await _greeted(programs, process.stdio)
            if early is None:
                with trio.move_on_after(_EXIT_SECONDS):
                    await complained.wait()
                    await process.wait()
                said = complaints.decode(errors="replace").strip()[-500:]
                silent = (
                    f"{argv[0]} ended with the status {process.returncode}, and no worker spoke"
                )
                raise programs.unavailable(said or silent)
            link = Link(process.stdio)
            nursery.start_soon(link.run, early)
            yield Connection(programs.name, link, workers)
            was_sound = link.problem is None
            link.drop("was stopped")
            await process.stdio.send_eof()  # It then ends what it runs, in order.
            with trio.move_on_after(_EXIT_SECONDS * was_sound):
                await process.wait()
            nursery.cancel_scope.cancel()
    except ExceptionGroup as group:
        raise first_cause(group) from None


async def _start(stack: AsyncExitStack, programs: Programs, argv: Sequence[str]) -> trio.Process:
    environment = programs.environment()
    child = open_child(programs.home, argv, env=environment, stdin=PIPE, stdout=PIPE, stderr=PIPE)
    try:
        return await stack.enter_async_context(child)
    except OSError as error:
        raise programs.not_started(argv[0], error) from None


async def _greeted(programs: Programs, stream: trio.abc.ReceiveStream) -> bytes | None:
    """What followed the greeting. None if the program ended first."""
    received = b""
    with trio.move_on_after(GREETING_SECONDS):
        while not (found := protocol.GREETING.search(received)):
            if len(received) > _MOST_JUNK_BYTES:
                raise programs.unavailable("its command prints something else than a worker would")
            if not (chunk := await stream.receive_some()):
                return None
            received += chunk
        if found[0] != protocol.greeting():
            theirs, ours = (_release(each) for each in (found[0], protocol.greeting()))
            raise Refusal(
                "version-mismatch",
                f"The Machine {programs.name} has BotHarness {theirs}, and the host has {ours}. "
                "Install the same on both.",
            )
        return received[found.end() :]
    raise programs.unavailable(f"no worker spoke within {GREETING_SECONDS} seconds")


def _release(greeting: bytes) -> str:
    _, edition, release = greeting.decode().split()
    return f"{release} (protocol {edition})"
