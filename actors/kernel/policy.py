"""How one actor is supervised."""

from math import inf

from msgspec import Struct


class Policy(Struct, frozen=True, kw_only=True):
    capacity: int = 64  # Messages in the mailbox before senders wait.
    passivate_after: float = inf  # Seconds without work before its messages end.
    grace: float = 0  # Seconds to finish its queue when stopped, before it is cancelled.
    restart_limit: int = 5  # One crash more than this within `restart_window` parks it.
    restart_window: float = 300
    first_backoff: float = 0.1
    longest_backoff: float = 30

    def backoff(self, recent_crashes: int) -> float:
        return min(self.first_backoff * 2.0 ** min(recent_crashes - 1, 32), self.longest_backoff)
