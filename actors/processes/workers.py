"""Work that holds the GIL runs in worker processes, which start on demand and exit when idle."""

import pickle
import sys
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from subprocess import PIPE
from typing import TypeVar, TypeVarTuple

import trio

from actors.kernel.actor import Context, Policy, Supervisor
from actors.kernel.pool import Pool
from actors.kernel.reply import ActorGone, Reply
from actors.processes import children
from actors.processes.children import open_child
from harness.audiences.records import Audience
from harness.errors import Refusal
from harness.home import Home

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

MAX_WORKERS = 4
IDLE_SECONDS = 60

_WORKER = str(Path(__file__).with_name("worker.py"))


@dataclass(frozen=True, slots=True)
class _Request:
    pickled: bytes
    reply: Reply[bytearray]


class Workers:
    def __init__(self, home: Home, supervisor: Supervisor, kind: str = "worker") -> None:
        self.home = home
        self._pool = Pool(supervisor, kind, self._serve, Policy(passivate_after=IDLE_SECONDS))
        self._vacancies = trio.Semaphore(MAX_WORKERS)
        self._free = set(range(MAX_WORKERS))
        self._for_visitors = trio.Semaphore(MAX_WORKERS // 2)

    async def run(self, function: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
        """Call a module-level function in a worker. What it returns or raises comes back.

        If this is cancelled, the worker is dead by the time that the cancellation comes out.
        """
        request = children.request(function, *arguments)
        async with self._vacancies:
            # Always the lowest, so that one worker stays warm and the others fall idle.
            self._free.remove(number := min(self._free))
            try:
                answer = await self._ask(number, request)
            finally:
                self._free.add(number)
        result: T
        result, error = pickle.loads(answer)
        if error is not None:
            raise error
        return result

    async def run_for(
        self, audience: Audience, function: Callable[[*Arguments], T], *arguments: *Arguments
    ) -> T:
        """`run`, for work whose length a guest or a member can choose. They get half of them."""
        async with nullcontext() if audience.is_home else self._for_visitors:
            return await self.run(function, *arguments)

    async def stop(self) -> None:
        """End the processes now, and not once they have been idle."""
        for worker in filter(None, map(self._pool.find, range(MAX_WORKERS))):
            await worker.stop()

    async def _ask(self, number: int, request: bytes) -> bytearray:
        worker = self._pool.activate(number)
        try:
            return await worker.ask(partial(_Request, request))
        except BaseException as error:
            with trio.CancelScope(shield=True):
                await worker.stop()
            if not isinstance(error, ActorGone):
                raise
        raise Refusal(
            "worker-failed",
            "The process doing this ended before it was done, perhaps for lack of memory. "
            "Check what it changed, then try again with less.",
        )

    async def _serve(self, number: int, context: Context[_Request]) -> None:
        argv = [sys.executable, "-I", "-X", f"utf8={sys.flags.utf8_mode}", _WORKER]
        async with (
            open_child(self.home, argv, stdin=PIPE, stdout=PIPE) as process,
            trio.open_nursery() as nursery,
        ):
            nursery.start_soon(_cancel_at_exit, process, nursery.cancel_scope)
            assert process.stdio
            try:
                await process.stdio.send_all(children.greeting())
                async for request in context:
                    request.reply.set(await _exchange(process.stdio, request.pickled))
            except (trio.BrokenResourceError, EOFError):
                pass  # Ending the behaviour fails the unanswered request.
            nursery.cancel_scope.cancel()


async def _cancel_at_exit(process: trio.Process, scope: trio.CancelScope) -> None:
    await process.wait()
    scope.cancel()


async def _exchange(stream: trio.abc.Stream, request: bytes) -> bytearray:
    await stream.send_all(request)
    answer = bytearray()
    while len(answer) < 8 + int.from_bytes(answer[:8]):
        if not (chunk := await stream.receive_some()):
            raise EOFError
        answer += chunk
    del answer[:8]
    return answer
