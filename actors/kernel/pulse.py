"""Waiting for a condition that someone else makes true."""

from collections.abc import Callable

import trio


class Pulse:
    """Carries no data, so nothing can be missed: waiters look for themselves at each pulse."""

    __slots__ = ("_lot",)

    def __init__(self) -> None:
        self._lot = trio.lowlevel.ParkingLot()

    def fire(self, *_: object) -> None:
        """Never waits. Ignores its arguments, so that it can serve as any listener."""
        if self._lot:
            self._lot.unpark_all()

    async def next(self) -> None:
        """Wait for the next pulse. Look first, with no checkpoint between."""
        await self._lot.park()

    async def until(self, condition: Callable[[], object]) -> None:
        """Return when `condition` holds, with no checkpoint after it was seen to.

        That also means no checkpoint at all if it holds from the start.
        """
        while not condition():
            await self._lot.park()
