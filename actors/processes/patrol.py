"""The host's side of `harness.sandbox.patrolling`. No confined program writes a Grant unwatched.

Programs that can write the same folders share one patrol, which outlasts them by a minute, so that
the folders are not walked again for each command.
"""

import itertools
import pickle
import signal
import sys
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial
from pathlib import Path
from subprocess import DEVNULL, PIPE

import trio
from msgspec import structs

from actors.kernel.actor import Context, Policy, Supervisor
from actors.kernel.lending import Lender, Loan
from actors.kernel.pool import Pool
from actors.kernel.pulse import Pulse
from actors.kernel.reply import ActorGone
from actors.processes.children import Reaper
from actors.processes.environment import clean_environment
from actors.processes.workers import IDLE_SECONDS
from harness.access.records import RootKind
from harness.errors import Refusal
from harness.sandbox import survey
from harness.sandbox.records import GitFilesBefore
from harness.sandbox.settling import told_of

MOST_REPAIRS = 3  # Each leaves a moment in which the Human's Git could run something.

_PROGRAM = "import sys; sys.path = sys.argv[1:]; import harness.sandbox.patrolling as p; p.main()"
_ARMED_AGAIN = (
    "It was killed, since it kept adding Git hooks or config. Make a repository that needs them, "
    "or that has submodules, in /tmp."
)
_RAN_ON = "It was killed, since it kept running while the host paused it to check its folders."
_UNWATCHED = (
    "The host cannot watch your folders for new Git repositories, most likely since they hold too "
    "many folders. Ask for the folder of one project, or have the Human raise the sysctls "
    "`fs.inotify.max_user_watches` and `max_user_instances`."
)

_Folders = tuple[tuple[str, ...], frozenset[str]]  # The roots, and where not to go below them.


class Watched:
    """One program, as its patrol has reported on it."""

    def __init__(self, notes: list[str]) -> None:
        self.answers = 0
        self.send_pid: Callable[[int], Awaitable[None]] | None = None
        self._notes = notes
        self._repaired: set[str] = set()
        self._repairs = 0
        self._process: Reaper | None = None
        self._ended_for: str | None = None

    def started(self, process: Reaper) -> None:
        self._process = process
        if self._ended_for:
            process.send_signal(signal.SIGTERM)

    async def make_pausable(self, pid: int | None) -> None:
        if pid and self.send_pid:
            await self.send_pid(pid)

    def answered(self, *, was_killed: bool) -> None:
        self.answers += 1
        self._notes += [_RAN_ON] * was_killed

    def repaired(self, paths: list[str]) -> None:
        if not self._ended_for:
            self._notes += told_of([each for each in paths if each not in self._repaired])
        self._repairs += 1
        if self._repairs > MOST_REPAIRS or self._repaired.intersection(paths):
            self.end(_ARMED_AGAIN)
        self._repaired.update(paths)

    def end(self, why: str) -> None:
        if not self._ended_for and not (self._process and self._process.returncode is not None):
            self._ended_for = why
            self._notes.append(why)
            if self._process:
                self._process.send_signal(signal.SIGTERM)


class _Patrol:
    def __init__(self, stream: trio.abc.Stream) -> None:
        self._stream = stream
        self._sending = trio.Lock()
        self._watched: dict[int, Watched] = {}
        self._numbers = itertools.count()
        self._answered = Pulse()
        self._is_gone = False

    @asynccontextmanager
    async def watching(self, watch: GitFilesBefore, watched: Watched) -> AsyncIterator[None]:
        self._watched[number := next(self._numbers)] = watched
        watched.send_pid = lambda pid: self.send((number, pid))
        try:
            await self._ask(number, watch)
            if self._is_gone:
                raise Refusal("sandbox-failed", f"Nothing was run. {_UNWATCHED}")
            yield
        finally:
            await self._ask(number, None)
            del self._watched[number]

    async def send(self, message: object) -> None:
        """It is not cancelled, so that no message is cut."""
        pickled = pickle.dumps(message)
        with (
            trio.CancelScope(shield=True),
            suppress(trio.BrokenResourceError, trio.ClosedResourceError),
        ):
            async with self._sending:
                await self._stream.send_all(len(pickled).to_bytes(8) + pickled)

    async def listen(self) -> None:
        received = bytearray()
        try:
            with suppress(trio.BrokenResourceError):
                async for chunk in self._stream:
                    received += chunk
                    while len(received) >= (end := 8 + int.from_bytes(received[:8])):
                        self._hear(*pickle.loads(received[8:end]))
                        del received[:end]
            for each in self._watched.values():
                each.end(f"It was killed. {_UNWATCHED}")
        finally:
            self._is_gone = True
            self._answered.fire()

    def _hear(self, number: int, news: list[str] | bool) -> None:
        if isinstance(news, list):
            self._watched[number].repaired(news)
        else:
            self._watched[number].answered(was_killed=news)
            self._answered.fire()

    async def _ask(self, number: int, watch: GitFilesBefore | None) -> None:
        """It is not cancelled, so that each message has its answer."""
        watched = self._watched[number]
        answers = watched.answers
        with trio.CancelScope(shield=True):
            await self.send((number, watch))
            await self._answered.until(lambda: self._is_gone or watched.answers > answers)


class Patrols:
    def __init__(self, supervisor: Supervisor) -> None:
        policy = Policy(passivate_after=IDLE_SECONDS)
        self._pool = Pool(supervisor, "patrol", self._serve, policy)

    @asynccontextmanager
    async def watching(self, watch: GitFilesBefore, notes: list[str]) -> AsyncIterator[Watched]:
        """Scratch folders are left until the end: no editor or prompt runs Git in those."""
        roots = tuple(
            structs.replace(root, writable=root.writable and root.kind is not RootKind.SCRATCH)
            for root in watch.reach.roots
        )
        watched, returned = Watched(notes), trio.Event()
        if not (writable := sorted(root.path for root in roots if root.writable)):
            yield watched
            return
        watch = structs.replace(watch, reach=structs.replace(watch.reach, roots=roots))
        actor = self._pool.activate((tuple(writable), survey.never_entered(watch.reach)))
        try:
            try:
                patrol = await actor.ask(partial(Loan, returned))
            except ActorGone:
                raise Refusal("sandbox-failed", "Nothing was run; try again.") from None
            async with patrol.watching(watch, watched):
                yield watched
        finally:
            returned.set()

    async def _serve(self, folders: _Folders, context: Context[Loan[_Patrol]]) -> None:
        async with open_process() as process, trio.open_nursery() as nursery:
            assert process.stdio
            patrol = _Patrol(process.stdio)
            await patrol.send(folders)

            async def listen() -> None:
                await patrol.listen()
                nursery.cancel_scope.cancel()

            nursery.start_soon(listen)
            await Lender(context).lend(patrol)
            nursery.cancel_scope.cancel()


@asynccontextmanager
async def open_process() -> AsyncIterator[trio.Process]:
    """It has no reaper, which would lower its priority. It starts nothing, and ends with stdin."""
    argv = [sys.executable, "-I", "-X", f"utf8={sys.flags.utf8_mode}", "-c", _PROGRAM]
    argv += [str(Path(each).absolute()) for each in sys.path]  # noqa: ASYNC240
    process = await trio.lowlevel.open_process(
        argv,
        cwd="/",
        env=clean_environment(),
        stdin=PIPE,
        stdout=PIPE,
        stderr=DEVNULL,
        start_new_session=True,
    )
    assert process.stdio
    async with process.stdio:
        try:
            yield process
        finally:
            process.kill()
            with trio.CancelScope(shield=True):
                await process.wait()
