from enum import StrEnum
from typing import Self

from msgspec import Struct, structs

from harness.sessions.events import Usage


class Spending(Struct, frozen=True):
    """Sums of what servers reported. What they did not report is counted apart, never as zero."""

    calls: int = 0
    input_tokens: int = 0  # Cache reads and writes included.
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    output_tokens: int = 0
    cache_known_tokens: int = 0  # The input of the calls that said how much was cached.
    unreported_calls: int = 0
    estimated_tokens: int = 0  # The host's guess for those.
    failed_calls: int = 0  # Attempts that gave no answer. The others count those that were billed.

    @classmethod
    def of_call(cls, usage: Usage | None, estimate: int = 0) -> Self:
        if usage is None or not usage.input_tokens:
            return cls(calls=1, unreported_calls=1, estimated_tokens=estimate)
        read = _sane(usage.input_tokens)
        return cls(
            calls=1,
            input_tokens=read,
            cache_read_tokens=min(_sane(usage.cache_read_tokens), read),
            cache_write_tokens=_sane(usage.cache_write_tokens),
            output_tokens=_sane(usage.output_tokens),
            cache_known_tokens=0 if usage.cache_read_tokens is None else read,
        )

    @classmethod
    def of_unfinished(cls, usage: Usage | None, input_estimate: int, characters: int) -> Self:
        """An attempt that was cut off after `characters`. Output is reported only at the end."""
        spent = cls.of_call(usage, input_estimate)
        return spent + cls(estimated_tokens=max(characters // 4 - spent.output_tokens, 0))

    def __add__(self, other: Self) -> Self:
        return type(self)(*map(int.__add__, structs.astuple(self), structs.astuple(other)))

    @property
    def counted(self) -> int:
        """What goes against a budget, where a cache read counts a tenth."""
        uncached = self.input_tokens - self.cache_read_tokens
        return uncached + self.cache_read_tokens // 10 + self.output_tokens + self.estimated_tokens

    @property
    def cache_share(self) -> float | None:
        return self.cache_read_tokens / self.cache_known_tokens if self.cache_known_tokens else None


class Dimension(StrEnum):
    DAY = "day"
    BOT = "bot_id"
    AUDIENCE = "audience_id"
    ROLE = "role"
    PROVIDER = "provider"
    MODEL = "model"


class UsageRow(Struct, frozen=True):
    key: dict[Dimension, str]
    spending: Spending
    cache_share: float | None  # Null where no call said.


class UsageReport(Struct, frozen=True):
    since: str
    until: str
    rows: list[UsageRow]
    truncated: bool
    total: UsageRow


def _sane(reported: int | None) -> int:
    return min(max(reported or 0, 0), 10**9)
