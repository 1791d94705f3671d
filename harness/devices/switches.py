"""The Human's two switches on a bot's device: access, and Pause."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from msgspec.structs import replace

from harness.bots import registry as bots
from harness.devices import audit, waiting
from harness.devices.records import Device, DeviceAccess
from harness.errors import Refusal
from harness.ids import BotId
from harness.store.transaction import Db, Tx

A = TypeVar("A", bound=DeviceAccess)


@dataclass(frozen=True)
class Switches(Generic[A]):
    """Each command audits what it changes, and returns the access before and after."""

    device: Device
    get: Callable[[Db, BotId], A]
    put: Callable[[Tx, A], None]
    terms: Callable[[A], str]  # What access was given for, as the audit trail has it.

    def of(self, db: Db, bot: str) -> A:
        return self.get(db, bots.get(db, bot).bot_id)

    def set_access(self, tx: Tx, bot: str, change: Callable[[A], A]) -> tuple[A, A]:
        if (new := change(old := self.of(tx, bot))).enabled:
            return self._store(tx, old, new, "on", self.terms(new))
        return self._store(tx, old, replace(new, paused=False), "off")

    def pause(self, tx: Tx, bot: str) -> tuple[A, A]:
        if not (old := self.of(tx, bot)).enabled:
            raise Refusal(*self.device.off)
        return self._store(tx, old, replace(old, paused=True), "pause")

    def resume(self, tx: Tx, bot: str, *, wake: bool | None = True) -> tuple[A, A]:
        """Whoever waits for the device stops waiting, unless `wake` is None."""
        old = self.of(tx, bot)
        if wake is not None:
            waiting.release(tx, self.device, old.bot_id, wake=wake)
        return self._store(tx, old, replace(old, paused=False), "resume")

    def _store(self, tx: Tx, old: A, new: A, action: str, detail: str = "") -> tuple[A, A]:
        if new != old:
            self.put(tx, new)
            audit.add(tx, self.device, new.bot_id, None, action, detail)
        return old, self.get(tx, new.bot_id)
