"""What the commands of one Session share: processes, a loopback network and RAM disks.

Each command still has mounts, limits and a reaper of its own. `keeper.py` is the other end of this.
"""

import os
import socket
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import trio

from actors.processes.children import Order, open_child
from actors.processes.forking import ForkedReaper, Forker, open_forker
from actors.processes.keeper import NAMESPACES
from actors.processes.reaper import ENTER
from harness.errors import Refusal
from harness.home import Home
from harness.sandbox import bubblewrap, lasting
from harness.sandbox.records import Confinement

_KEEPER = (sys.executable, "-I", "-S", str(Path(__file__).with_name("keeper.py")))
_ENDED = "The sandbox has ended, so nothing was run. Try again."


class Namespaces:
    def __init__(
        self, home: Home, control: socket.socket, descriptors: list[int], forker: Forker
    ) -> None:
        self.is_alive = True
        self._forker = forker
        self._store = str(home.sandbox)
        self._control = control
        self._descriptors = dict(zip(NAMESPACES, descriptors, strict=True))
        self._asking = trio.Lock()
        self._made: set[lasting.Entry] = set()

    def fits(self, plan: Confinement) -> bool:
        """Whether its RAM disks have the places that this plan mounts on."""
        return lasting.entries(plan) <= self._made

    async def make_fit(self, plan: Confinement) -> None:
        """Only while no command runs, since none of those has the new places anchored."""
        wanted = lasting.entries(plan)
        words = [
            word
            for each in sorted(wanted - self._made)
            for word in (f"{self._store}/{each.path}", each.kind, each.target)
        ]
        await self._ask("make", *words)
        self._made = lasting.merged(self._made, wanted)

    def sharing(self, plan: Confinement) -> Confinement:
        return lasting.sharing(plan, self._made, self._store)

    def entrance(self, report: int, *, network: bool) -> tuple[list[str], list[int]]:
        """The words before a program that is to run here, and the descriptors that they name.

        With `network` it stays on the host's network. `report` is as for `entering.py`.
        """
        joined = [fd for name, fd in self._descriptors.items() if name != "net" or not network]
        passed = [report, *joined]
        return [ENTER, *map(str, passed), "--"], passed

    async def fork_reaper(self, order: Order, *, output: int) -> ForkedReaper:
        try:
            return self._forker.fork(order, output)
        except OSError:
            self.is_alive = False  # The forker may hold half an order.
            raise Refusal("sandbox-failed", _ENDED) from None

    async def new_socket(self, family: int) -> trio.socket.SocketType:
        """One on the sandbox's own network. Raises `OSError` if it has none of that family."""
        _, descriptors = await self._ask("socket", str(int(family)))
        if not descriptors:
            raise OSError("the sandbox has no such network")
        return trio.socket.from_stdlib_socket(socket.socket(fileno=descriptors[0]))

    async def ports(self) -> set[int]:
        """Those that something listens on."""
        return set(map(int, (await self._ask("ports"))[0].split()[1:]))

    async def sweep(self) -> None:
        """Kill what got away from a command while that was being killed."""
        with suppress(Refusal):
            await self._ask("sweep")

    async def _ask(self, *words: str) -> tuple[bytes, list[int]]:
        with trio.CancelScope(shield=True):  # Or the next request would get this one's answer.
            async with self._asking:
                with suppress(OSError):
                    self._control.send(os.fsencode("\0".join(words)))
                    if (answer := await _receive(self._control))[0]:
                        return answer
        self.is_alive = False
        raise Refusal("sandbox-failed", _ENDED)


@asynccontextmanager
async def open_namespaces(
    home: Home, program: str, ram_disk_mb: int, complaints: int
) -> AsyncIterator[Namespaces]:
    """`program` is bubblewrap. Nothing that has entered them outlasts the block."""
    home.sandbox.mkdir(mode=0o700, exist_ok=True)
    control, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    options = bubblewrap.keeper_options(str(home.sandbox), lasting.DISKS, ram_disk_mb)
    argv = [program, *options, *_KEEPER, str(theirs.fileno())]
    with control, theirs:
        async with (
            open_forker() as forker,
            open_child(home, argv, env={}, stderr=complaints, pass_fds=[theirs.fileno()]),
        ):
            theirs.close()
            greeting, descriptors = await _receive(control)
            if not greeting:
                raise Refusal("sandbox-failed", "The sandbox did not start, so nothing was run.")
            try:
                yield Namespaces(home, control, descriptors, forker)
            finally:
                for each in descriptors:
                    os.close(each)


async def _receive(control: socket.socket) -> tuple[bytes, list[int]]:
    await trio.lowlevel.wait_readable(control)
    answer, descriptors, *_ = socket.recv_fds(control, 2**19, len(NAMESPACES))
    for each in descriptors:
        os.set_inheritable(each, False)
    return answer, descriptors
