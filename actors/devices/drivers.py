"""The drivers of one device: an actor for each, from its first call until it has long idled.

An actor owns the processes and lends its driver out, so calls act in their own tasks. It ends with
them. The next call starts another, and no action is ever repeated.
"""

from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Generic, TypeVar

import trio

from actors.kernel.actor import Context, Policy, Supervisor
from actors.kernel.lending import Lender, Loan
from actors.kernel.pool import Pool
from actors.kernel.reply import ActorGone
from harness.audiences.records import Audience
from harness.devices.records import Device
from harness.errors import Refusal
from harness.files import remove_tree

K = TypeVar("K")
D = TypeVar("D")

IDLE_SECONDS = 900

_POLICY = Policy(passivate_after=IDLE_SECONDS, grace=5)


@dataclass(eq=False)
class Use(Generic[K]):
    audience: Audience
    key: K
    scope: trio.CancelScope
    why: tuple[str, str]


class Drivers(Generic[K, D]):
    def __init__(
        self,
        device: Device,
        processes: Supervisor,
        open_driver: Callable[[K, Supervisor], AbstractAsyncContextManager[D]],
        changed: Callable[[K], None],
    ) -> None:
        """The block of `open_driver` is left early if its processes end."""
        self.running: dict[K, D] = {}
        self._device = device
        self._open_driver = open_driver
        self._changed = changed
        self._pool = Pool(processes, device.name, self._serve, _POLICY)
        self._uses: set[Use[K]] = set()
        self._erasing = trio.Lock()

    @contextmanager
    def interruptible(self, audience: Audience, key: K) -> Iterator[None]:
        use = Use(audience, key, trio.CancelScope(), self._device.stopped)
        self._uses.add(use)
        try:
            with use.scope:
                yield
        finally:
            self._uses.remove(use)
        if use.scope.cancel_called:
            code, message = use.why
            raise Refusal(code, f"{message} This call was cut short, and may have had its effect.")

    def interrupt(self, chosen: Callable[[Use[K]], bool], why: tuple[str, str]) -> None:
        for use in filter(chosen, self._uses):
            use.why = why
            use.scope.cancel()

    @asynccontextmanager
    async def borrow(self, key: K) -> AsyncIterator[D]:
        returned, name = trio.Event(), self._device.name
        try:
            async with self._erasing:
                reply = await self._pool.activate(key).submit(partial(Loan, returned))
            yield await reply.wait()
        except ActorGone:
            raise Refusal(f"{name}-gone", f"The {name} was closing. Try again.") from None
        finally:
            returned.set()

    async def stop(self, key: K, erase: Path | None = None) -> None:
        async with self._erasing:
            self.interrupt(
                lambda use: use.key == key and not use.scope.cancel_called, self._device.stopped
            )
            if actor := self._pool.find(key):
                await actor.stop()
            if erase and await trio.Path(erase).exists():
                await trio.to_thread.run_sync(remove_tree, erase)

    async def _serve(self, key: K, context: Context[Loan[D]]) -> None:
        lender = Lender(context)
        try:
            async with self._open_driver(key, context) as driver:
                self.running[key] = driver
                self._changed(key)
                try:
                    await lender.lend(driver)
                finally:
                    del self.running[key]
                    self._changed(key)
        except Refusal as refusal:
            lender.refuse(refusal)
