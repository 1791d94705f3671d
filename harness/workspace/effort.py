"""Most reads and edits are too small to be worth a process. Each finds out for itself."""

from enum import Enum, auto


class Heavy(Exception):
    """This would hold the GIL for too long. Nothing was changed: do it again in a worker."""


class Effort(Enum):
    LIGHT = auto()  # On a thread of the host.
    FULL = auto()

    def allow(self, amount: int, light: int) -> None:
        if self is Effort.LIGHT and amount > light:
            raise Heavy
