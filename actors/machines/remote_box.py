"""Commands on a Machine. Their proxy stays on the host, with the rules and the secrets."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from math import inf

import trio

from actors.machines import protocol
from actors.machines.connection import Connection
from actors.machines.link import Channel, Violation
from actors.machines.protocol import Accept, Began, Calling, Ended, Printed
from actors.machines.way_out import WayOut
from actors.sandboxes.box import MOST_LINGERING, Listener
from actors.sandboxes.command import Command
from actors.sandboxes.proxy import MOST_CONNECTIONS
from harness.errors import Refusal
from harness.sandbox.limits import Limits

_Event = Printed | Calling | Ended

_SPARE_SECONDS = 600  # Past a command's timeout, to kill it and take over its changes to Git.
_MOST_LINGERING = 2 * MOST_LINGERING  # The worker knows sooner than the host that one has ended.
_PACE_SECONDS = 0.002  # So that a flood slows only its worker.


class RemoteBox:
    def __init__(self, connection: Connection, channel: Channel, *, has_ram_disks: bool) -> None:
        self.has_ram_disks = has_ram_disks
        self._connection = connection
        self._channel = channel
        self._lingering: set[Channel] = set()  # Each keeps a proxy, and its sockets, on the host.

    @property
    def is_alive(self) -> bool:
        return not self._channel.is_parted

    async def run(
        self, command: Command, serve: Callable[[Listener], None], lingers: Callable[[], None]
    ) -> None:
        request = protocol.RunCommand(self._channel.number, command.terms, command.given)
        async with (
            self._connection.asking(request, changes=True, seconds=inf) as channel,
            trio.open_nursery() as nursery,
        ):
            way_out = WayOut(self._connection, Accept(channel.number), nursery, MOST_CONNECTIONS)
            unserved = [] if command.terms.network else [way_out]

            def on_call() -> None:
                if not unserved:
                    raise Violation
                serve(unserved.pop())

            try:
                if await _follow(self._connection, channel, command, on_call):
                    if len(self._lingering) >= _MOST_LINGERING:
                        raise Violation
                    self._lingering.add(channel)
                    lingers()
                    with suppress(trio.BrokenResourceError, EOFError, Refusal):
                        while await protocol.receive(channel, Calling):
                            on_call()
            finally:
                self._lingering.discard(channel)
                way_out.close()
                nursery.cancel_scope.cancel()

    async def ports(self) -> set[int]:
        request = protocol.ListPorts(self._channel.number)
        found: set[int] = await self._connection.ask(request, protocol.Ports)
        return found

    async def connect(self, port: int) -> Channel | None:
        return await self._connection.stream(protocol.Connect(self._channel.number, port))


@asynccontextmanager
async def open_remote_box(connection: Connection, limits: Limits) -> AsyncIterator[RemoteBox]:
    async with connection.asking(protocol.OpenBox(limits), seconds=inf) as channel:
        with connection.patience():
            has_ram_disks = await protocol.receive(channel, bool)
        yield RemoteBox(connection, channel, has_ram_disks=has_ram_disks)


async def run_unconfined(connection: Connection, command: Command) -> None:
    request = protocol.RunCommand(None, command.terms, command.given)
    async with connection.asking(request, changes=True, seconds=inf) as channel:
        await _follow(connection, channel, command, lambda: None)


async def _follow(
    connection: Connection, channel: Channel, command: Command, on_call: Callable[[], None]
) -> bool:
    """Until its outcome is whole. Returns whether it has left processes."""
    with connection.patience(_SPARE_SECONDS):
        command.proxy_port = (await protocol.receive(channel, Began)).proxy_port
    command.on_started()
    tail = ""
    command.tail = lambda: tail
    with connection.patience(command.terms.seconds + _SPARE_SECONDS):
        while not isinstance(event := await protocol.receive(channel, _Event), Ended):
            if isinstance(event, Printed):
                tail = event.tail
            else:
                on_call()
            await trio.sleep(_PACE_SECONDS)
    command.outcome = event.outcome
    return bool(event.lingers)
